import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { pausedRuns, wasFired } from '../../journal/queries.ts';
import type { Context, Store } from '../context.ts';
import { continueRun } from '../continue.ts';
import { briefSummaryOf, findRun, type Found } from '../find.ts';

const TICK_MS = 500;

/** Notes that a server set a run going, so that the next server takes it up if it was cut off. */
export async function markServed(id: string, store: Store): Promise<void> {
  const found = await findRun(store, id);
  mkdirSync(found.journal.dirOf(found.run), { recursive: true, mode: 0o700 });
  writeFileSync(markOf(found), String(found.journal.lastSeq(found.run)));
}

/** Until the signal, continues each run whose timer is due. First it takes up those that a server was driving. */
export async function keepRunsGoing(context: Context, signal: AbortSignal, report: (error: unknown) => void) {
  const journal = await context.store.journal();
  /** Each state of a run is read once and continued once, so one that cannot go on is not tried for ever. */
  let plans = new Map<string, number>();
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    try {
      const earlier = plans;
      plans = new Map();
      for (const run of pausedRuns(journal)) {
        const state = `${run.number} ${journal.lastSeq(run)}`;
        const dueAt = earlier.get(state) ?? whenDue({ journal, run }, isFirst);
        const isDue = dueAt <= Date.now() && !signal.aborted;
        plans.set(state, isDue ? Infinity : dueAt);
        if (isDue) await continueRun(run.id, context).catch(report);
      }
    } catch (error) {
      report(error);
    }
    await pause(TICK_MS, undefined, { signal }).catch(() => {});
  }
}

function whenDue(found: Found, isStarting: boolean): number {
  const { status, waits, error } = briefSummaryOf(found);
  // An interruption with an error, such as a call of process.exit, would only come again.
  const isCutOff = status === 'interrupted' && !error;
  const isOwed = () => isCutOff || (status === 'waiting' && endsWithDecision(found));
  if (isStarting && isOwed() && wasServed(found)) return 0;
  if (!isCutOff && status !== 'waiting') return Infinity;
  return waits.reduce((soonest, { until = Infinity }) => Math.min(soonest, until), Infinity);
}

/** A server can die between recording a decision and continuing the run. */
function endsWithDecision({ journal, run }: Found): boolean {
  const last = journal.lastEvent(run);
  return last?.type === 'wait.settled' || last?.type === 'signal.sent';
}

/** A run that a person has resumed since is theirs. */
function wasServed(found: Found): boolean {
  const { journal, run } = found;
  const isMarked = existsSync(markOf(found));
  if (!isMarked && !wasFired(journal, run)) return false;
  const since = [...journal.events(run, isMarked ? Number(readFileSync(markOf(found), 'utf8')) : 0)];
  return !since.some((event) => event.type === 'pass.started' && event.reason === 'resume');
}

function markOf({ journal, run }: Found): string {
  return join(journal.dirOf(run), 'served');
}
