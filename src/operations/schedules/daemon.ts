import { setTimeout as pause } from 'node:timers/promises';
import { toErrorData } from '../../core/errors.ts';
import { type Firing, TriggerTable } from '../../journal/triggers.ts';
import { type Schedules, takeTick } from '../../triggers/schedule.ts';
import type { Context, Store } from '../context.ts';
import { briefSummaryOf } from '../find.ts';
import { asOwner, startAbandoned, startRun } from '../triggers/start.ts';

const POLL_MS = 250;
const STARTS_AT_ONCE = 4;

/** Fires schedules as they come due, until `signal` aborts. Trouble goes to `onLine`, and never ends the loop. */
export async function runSchedules(context: Context, signal: AbortSignal, onLine = (_line: string) => {}) {
  const rounds = new Set<Promise<unknown>>();
  let lastTrouble: string | undefined;
  const complain = (error: unknown) => {
    const { message } = toErrorData(error);
    if (message !== lastTrouble) onLine((lastTrouble = message));
  };
  while (!signal.aborted) {
    // Rounds overlap, so that a workflow that is slow to load holds up no other schedule.
    if (rounds.size < STARTS_AT_ONCE) {
      const round = fireDue(context.store, (name, firing) => onLine(describeFiring(name, firing)), signal)
        .catch(complain)
        .finally(() => rounds.delete(round));
      rounds.add(round);
    }
    await pause(POLL_MS, undefined, { signal }).catch(() => {});
  }
  await Promise.all(rounds);
}

/** Deals with every tick that is due now. */
export async function fireDue(store: Store, onFiring: (name: string, firing: Firing) => void, signal?: AbortSignal) {
  const journal = await store.journalIfAny();
  if (!journal) return;
  await startAbandoned(store, onFiring);
  const table: Schedules = new TriggerTable(journal.database, 'schedule');
  const isUnfinished = (id: string) => {
    const run = journal.run(id);
    return run !== undefined && ['running', 'waiting'].includes(briefSummaryOf({ journal, run }).status);
  };
  const began = Date.now();
  while (!signal?.aborted && table.due(began).length > 0) {
    await asOwner(async (owner) => {
      const taken = await journal.database.transaction(() => {
        const [schedule] = table.due(began);
        return schedule && { schedule, firing: takeTick(table, schedule, { now: Date.now(), owner, isUnfinished }) };
      });
      if (!taken) return;
      const { schedule, firing } = taken;
      onFiring(schedule.name, firing.status === 'starting' ? await startRun(table, schedule, firing, store) : firing);
    });
  }
}

function describeFiring(name: string, { status, runId, note, error }: Firing): string {
  return [`${name}: ${status}${runId ? ` run ${runId}` : ''}.`, note, error?.message].filter(Boolean).join(' ');
}
