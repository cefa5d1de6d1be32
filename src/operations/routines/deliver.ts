import { valueAtDots } from '../../core/dotted-path.ts';
import { fromErrorData } from '../../core/errors.ts';
import { TriggerTable } from '../../journal/triggers.ts';
import { Secrets } from '../../process/secrets.ts';
import { TriggerFiles } from '../../triggers/files.ts';
import { type Delivery, mismatch, type Routine, type Routines, takeDelivery } from '../../triggers/routine.ts';
import { payloadText, readWebhook, type WebhookRequest } from '../../triggers/webhook.ts';
import type { Context, Store } from '../context.ts';
import { refusePrograms } from '../remote.ts';
import { asOwner, startRun } from '../triggers/start.ts';

export interface Receipt {
  routine: string;
  delivery: string;
  status: 'started' | 'duplicate' | 'ignored';
  runId: string | null;
  /** Why it was ignored. */
  reason: string | null;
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
  refusePrograms(Object.values(mapped).map((path) => valueAtDots(delivery.payload, path)));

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
