import { blamedSteps, CairnError } from '../../core/errors.ts';
import type { Branch } from '../../engine/branch.ts';
import { perPass } from '../../engine/pass.ts';
import { inTheWay } from '../../workspace/merge.ts';
import { restsOnSimulation } from '../simulation.ts';
import type { Start } from '../worktree/run.ts';
import { runCheck, type Verdict } from './check.ts';
import { type Merged, mergeStep, moveStep, type Parcel } from './git-steps.ts';
import type { Landed, LandOptions } from './index.ts';

/** A branch that others move this often while a check runs is not one to land on. */
const MAX_MERGES = 20;
const BUILT_ON = 'The change builds on that work. Commit it, then resume the run.';

type Passed = Extract<Verdict, { passed: true }>;

export interface Ticket extends Pick<LandOptions, 'check' | 'batch'> {
  branch: Branch;
  parcel: Parcel;
  /** Stop after the check, since a person has yet to say yes. */
  onlyCheck: boolean;
  /** The check that has passed already, and the state that it passed on. */
  proof?: { on: string; verdict: Passed };
}

export type Outcome =
  | ({ kind: 'landed' } & Landed)
  | { kind: 'checked'; proof: Ticket['proof']; merged: Merged }
  /** With `start`, an agent could mend it from there. */
  | { kind: 'refused'; error: CairnError; start?: Start; conflicts?: string[] };

interface Entry extends Ticket {
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

const queuesOf = perPass(() => new Map<string, Entry[]>());

/** Takes a parcel through its branch's queue. Its order follows from the order of results, and so replays the same. */
export function enqueue(into: string, ticket: Ticket): Promise<Outcome> {
  const { branch } = ticket;
  const queues = queuesOf(branch.pass);
  branch.beginAwaiting();
  return new Promise<Outcome>((resolve, reject) => {
    const queue = queues.get(into) ?? [];
    queue.push({ ...ticket, resolve, reject });
    if (queues.has(into)) return;
    queues.set(into, queue);
    void serve(into, queues);
  }).finally(() => branch.endAwaiting());
}

async function serve(into: string, queues: Map<string, Entry[]>): Promise<void> {
  const queue = queues.get(into)!;
  while (queue.length > 0) {
    const first = queue[0]!;
    const batch = isBatchable(first) ? queue.filter(isBatchable) : [first];
    const joined = new Set(batch);
    queue.splice(0, queue.length, ...queue.filter((entry) => !joined.has(entry)));
    // An entry that has its outcome takes no notice of this.
    await process(into, batch).catch((error: unknown) => batch.forEach((entry) => entry.reject(error)));
  }
  queues.delete(into);
}

function isBatchable({ batch, check, onlyCheck }: Entry): boolean {
  return batch === true && check !== 'unverified' && !onlyCheck;
}

async function process(into: string, batch: Entry[]): Promise<void> {
  for (let merges = 0, entries = batch; merges < MAX_MERGES; merges++) {
    const leader = entries[0]!;
    const merged = await mergeStep(
      leader.branch,
      into,
      entries.map(({ parcel }) => parcel),
    );
    const landing = sortOut(entries, merged, into);
    entries = landing.map(({ entry }) => entry);
    if (entries.length === 0) return;

    const verdict = await verify(entries, merged.start);
    if (verdict && !verdict.passed) {
      if (entries.length === 1)
        return entries[0]!.resolve({ kind: 'refused', error: retryFrom(merged, verdict.error), start: merged.start });
      const half = Math.ceil(entries.length / 2);
      await process(into, entries.slice(0, half));
      return process(into, entries.slice(half));
    }
    if (leader.onlyCheck)
      return leader.resolve({ kind: 'checked', merged, proof: verdict && { on: merged.start.base, verdict } });

    const parcels = landing.map(({ entry, tree }) => ({ parcel: entry.parcel, tree }));
    const simulated = restsOnSimulation(leader.branch.pass);
    const commits = await moveStep(entries[0]!.branch, into, merged.head, parcels, {
      check: verdict?.title,
      simulated,
    });
    if (commits)
      return entries.forEach(({ resolve }, index) =>
        resolve({ kind: 'landed', commit: commits[index]!, verified: verdict !== undefined && !simulated }),
      );
  }
  throw new CairnError('BRANCH_BUSY', `${into} moved during each of ${MAX_MERGES} checks.`, {
    hint: 'Land on a quieter branch with `into`.',
  });
}

/** Answers those that the merge has settled, and gives the rest. */
function sortOut(entries: Entry[], merged: Merged, into: string): { entry: Entry; tree: string }[] {
  return entries.flatMap((entry, index) => {
    const part = merged.parts[index]!;
    if (part.outcome === 'merged') return [{ entry, tree: part.tree }];
    if (part.outcome === 'later') queuesOf(entry.branch.pass).get(into)!.push(alone(entry));
    else if (part.outcome === 'present')
      entry.resolve({ kind: 'landed', commit: part.commit, verified: part.verified });
    else if (part.outcome === 'blocked')
      entry.resolve({ kind: 'refused', error: retryFrom(merged, inTheWay(part.paths, BUILT_ON)) });
    else {
      const error = new CairnError('CONFLICT', `It conflicts with ${into} in ${part.paths.slice(0, 10).join(', ')}.`);
      entry.resolve({ kind: 'refused', error: retryFrom(merged, error), start: part.start, conflicts: part.paths });
    }
    return [];
  });
}

/** The entry moves to a place of its own in the queue, where nothing that befalls its batch reaches it. */
function alone(entry: Entry): Entry {
  const moved = { ...entry, batch: false };
  entry.reject = () => {};
  return moved;
}

async function verify(entries: Entry[], start: Start): Promise<Verdict | undefined> {
  const checks = [...new Set(entries.map(({ check }) => check))].filter((check) => check !== 'unverified');
  if (checks.length === 0) return undefined;
  const { branch, proof } = entries[0]!;
  return entries.length === 1 && proof?.on === start.base ? proof.verdict : runCheck(branch, start, checks);
}

/** A resume must merge again, onto the head as it is by then, as well as try the failed check. */
function retryFrom({ key }: Merged, cause: CairnError): CairnError {
  const [failedStep = key] = blamedSteps(cause);
  const remerge = new CairnError(cause.code, cause.message, { stepKey: key, cause });
  return new CairnError(cause.code, cause.message, { hint: cause.hint, stepKey: failedStep, cause: remerge });
}
