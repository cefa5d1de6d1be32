import { excerpt } from '../../core/text.ts';
import { Branch } from '../../engine/branch.ts';
import { checkOptions, expect } from '../../engine/options.ts';
import { perPass } from '../../engine/pass.ts';

/** The work of a worktree, kept as a commit. */
export interface Change<Value = unknown> {
  name: string;
  /** What the function returned. */
  value: Value;
  commit: string;
  /** The paths that differ between `base` and `commit`, from the top of the repository. */
  files: string[];
  /** What it started from, uncommitted work included. */
  base: string;
  /** Where it is kept. A change of no files has none. */
  ref: string | null;
  /** The branch that was checked out when it started, and where it lands unless told otherwise. */
  branch: string | null;
}

export interface WorktreeOptions {
  /** In place of `worktreeSetup` in the configuration. The empty text means none. */
  setup?: string;
}

const machineryOf = perPass((pass) => pass.holdFor(import('./run.ts')));

/** Runs `fn` with a git worktree as the workspace of every step inside it. */
export async function worktree<Value>(
  name: string,
  fn: (worktree: { path: string }) => Value,
  options: WorktreeOptions = {},
): Promise<Change<Awaited<Value>>> {
  const branch = Branch.current('worktree()');
  expect(
    typeof name === 'string' && name !== '',
    "A worktree's name",
    'a text',
    name,
    "Write `worktree('name', () => agent(...))`.",
  );
  expect(typeof fn === 'function', 'The second argument of worktree()', 'a function', fn);
  checkOptions('worktree()', options as object, ['setup']);
  expect(typeof (options.setup ?? '') === 'string', 'setup', 'a shell command', options.setup);
  return (await machineryOf(branch.pass)).runWorktree(branch, name, fn, options);
}

/** For the `isolation` option of scripts, which know of no change and get only the answer. */
export async function isolated<Value>(
  prompt: string,
  label: string | undefined,
  ask: () => Value,
): Promise<Awaited<Value>> {
  const branch = Branch.current('agent()');
  const { pass } = branch;
  const name = pass.toLabel(label ?? excerpt(pass.secrets.mask(String(prompt))));
  const { value, ref } = await (await machineryOf(pass)).runWorktree(branch, name, () => ask(), {}, prompt);
  if (ref) pass.notice(`The work of "${name}" is on ${ref}. See it with \`cairn diff ${pass.run.id}\`.`);
  return value;
}
