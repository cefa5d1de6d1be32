import { Branch } from '../../engine/branch.ts';
import { checkOptions, expect } from '../../engine/options.ts';
import { perPass } from '../../engine/pass.ts';
import type { AgentOptions } from '../agent/options.ts';
import type { Change } from '../worktree/index.ts';

export type Check = (merged: { path: string }) => unknown;

export interface LandOptions {
  /**
   * Runs in a worktree of the merged tree. It fails by throwing, or by giving `false` or a non-zero `exitCode`.
   * With `'unverified'` nothing is checked, and the commit says so.
   */
  check: Check | 'unverified';
  /** Ask a person, who is shown the diff and the check. */
  approve?: boolean;
  /** Send a conflict or a failed check to an agent, for `rounds` (2) at most. */
  repair?: boolean | (Omit<AgentOptions, 'schema'> & { rounds?: number });
  /** Check it together with other changes that are ready. A command that their checks share runs once. */
  batch?: boolean;
  into?: string;
  message?: string;
}

export interface Landed {
  /** The change's own commit on the branch. If it had nothing to add, the head that it found. */
  commit: string;
  /** Whether a check passed on it. */
  verified: boolean;
}

const machineryOf = perPass((pass) => pass.holdFor(import('./landing.ts')));

/** Merges a change onto its branch's head, checks that exact tree, and only then moves the branch. */
export function land(change: Change, options: LandOptions): Promise<Landed> {
  return landAs([], change, options);
}

/** `--confirm` passes its gate by any of the `aliases`. */
export async function landAs(aliases: readonly string[], change: Change, options: LandOptions): Promise<Landed> {
  const branch = Branch.current('land()');
  const isChange = [change?.commit, change?.base].every((id) => /^[\da-f]{40,64}$/.test(String(id)));
  expect(isChange, 'The first argument of land()', 'what worktree() gave', change);
  const usage =
    "Write `land(change, { check: () => exec`npm test` })`, or ask for none by name with `check: 'unverified'`.";
  expect(
    typeof options?.check === 'function' || options?.check === 'unverified',
    'check',
    'a function',
    options?.check,
    usage,
  );
  checkOptions('land()', options as object, ['check', 'approve', 'repair', 'batch', 'into', 'message']);
  const into = options.into ?? change.branch;
  expect(
    typeof into === 'string',
    'into',
    'the name of a branch',
    into,
    'No branch was checked out when the worktree started, so name one.',
  );
  expect(typeof (options.message ?? '') === 'string', 'message', 'a text', options.message);
  const { rounds = 0 } = Object(options.repair);
  expect(Number.isInteger(rounds) && rounds >= 0, 'repair.rounds', 'a whole number', rounds);
  return (await machineryOf(branch.pass)).landChange(branch, change, { ...options, into: into! }, aliases);
}
