import { setTimeout as pause } from 'node:timers/promises';
import { fromErrorData, toErrorData } from '../../core/errors.ts';
import { type Firing, TriggerTable } from '../../journal/triggers.ts';
import { Secrets } from '../../process/secrets.ts';
import { TriggerFiles } from '../../triggers/files.ts';
import { valueAt } from '../../triggers/job.ts';
import { type Delivery, mismatch, type Routine, type Routines, takeDelivery } from '../../triggers/routine.ts';
import { type Schedules, takeTick } from '../../triggers/schedule.ts';
import { payloadText, readWebhook, type WebhookRequest } from '../../triggers/webhook.ts';
import type { Context, Store } from '../context.ts';
import { briefSummaryOf } from '../find.ts';
import { refusePrograms } from '../remote.ts';
import { asOwner, startAbandoned, startRun } from './start.ts';

const POLL_MS = 250;
const STARTS_AT_ONCE = 4;

export interface Receipt {
  routine: string;
  delivery: string;
  status: 'started' | 'duplicate' | 'ignored';
  runId: string | null;
  /** Why it was ignored. */
  reason: string | null;
}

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

/**
 * Takes a request to `/hooks/NAME`, which its signature alone admits. It is refused, with nothing changed, as
 * `BAD_SIGNATURE`, `BAD_PAYLOAD`, `PAYLOAD_TOO_LARGE` or `TOO_MANY_EVENTS`.
 */
export async function receiveWebhook(request: WebhookRequest & { name: string }, { store }: Context): Promise<Receipt> {
  const journal = await store.journalIfAny();
  const table: Routines | undefined = journal && new TriggerTable(journal.database, 'routine');
  const routine = table?.named(request.name);
  const secret = routine && new TriggerFiles(store.stateDir).secret(routine.number);
  const delivery = readWebhook(request, routine?.data.kind ?? 'api', secret);
  return deliver(table!, routine!, delivery, store);
}

/** Starts a routine's run for an event, once, if it matches. Throws what kept the run from starting. */
export async function deliver(table: Routines, routine: Routine, delivery: Delivery, store: Store): Promise<Receipt> {
  const json = payloadText(delivery.payload);
  const receipt = { routine: routine.name, delivery: delivery.id, runId: null, reason: null };
  const reason = mismatch(routine.data, delivery);
  if (reason) return { ...receipt, status: 'ignored', reason };
  const { payload: _whole, ...mapped } = routine.data.job.fromEvent ?? {};
  refusePrograms(Object.values(mapped).map((path) => valueAt(delivery.payload, path)));

  const SIGNING_SECRET = new TriggerFiles(store.stateDir).secret(routine.number);
  const payload = new Secrets({ ...store.env, SIGNING_SECRET }).maskJson(json);
  return asOwner(async (owner) => {
    const firing = await table.database.transaction(() => takeDelivery(table, routine, delivery.id, payload, owner));
    if (firing.owner !== owner) return { ...receipt, status: 'duplicate', runId: firing.runId! };
    const { error } = await startRun(table, routine, firing, store);
    if (error) throw fromErrorData(error);
    return { ...receipt, status: 'started', runId: firing.runId! };
  });
}
