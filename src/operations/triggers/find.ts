import { CairnError, type ErrorData } from '../../core/errors.ts';
import type { RunStatus } from '../../core/events.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { Journal } from '../../journal/journal.ts';
import { type Firing, type Trigger, type TriggerKind, TriggerTable } from '../../journal/triggers.ts';
import { TriggerFiles } from '../../triggers/files.ts';
import type { Store } from '../context.ts';
import { briefSummaryOf } from '../find.ts';

export interface FiringView {
  /** The schedule or routine. */
  id: string;
  /** The time of the tick, or the id of the delivery. */
  key: string;
  at: string;
  outcome: Firing['status'];
  runId: string | null;
  /** Of the run, as it is now. */
  status: RunStatus | null;
  note: string | null;
  error: ErrorData | null;
}

export async function tableIfAny<Data>(kind: TriggerKind, store: Store): Promise<TriggerTable<Data> | undefined> {
  const journal = await store.journalIfAny();
  return journal && new TriggerTable(journal.database, kind);
}

export async function findTrigger<Data>(kind: TriggerKind, name: string, store: Store) {
  const table = await tableIfAny<Data>(kind, store);
  const trigger = named(kind, table, name);
  return { table: table!, trigger };
}

/** Changes a trigger as it is under the store's lock, since a daemon may be at it too. */
export async function changeTrigger<Data, Result>(
  kind: TriggerKind,
  name: string,
  store: Store,
  change: (trigger: Trigger<Data>, table: TriggerTable<Data>) => Result,
): Promise<Result> {
  const { table } = await findTrigger<Data>(kind, name, store);
  return table.database.transaction(() => change(named(kind, table, name), table));
}

function named<Data>(kind: TriggerKind, table: TriggerTable<Data> | undefined, name: string): Trigger<Data> {
  const trigger = table?.named(name);
  if (trigger) return trigger;
  const lister = kind === 'schedule' ? '`cairn schedule list`' : '`cairn routine list`';
  throw new CairnError(`UNKNOWN_${kind.toUpperCase()}`, `There is no ${kind} "${name}".`, {
    hint: `${didYouMean(name, table?.all().map((each) => each.name) ?? [])}${lister} shows them.`,
  });
}

/** Inside a transaction. */
export function addTrigger<Data>(table: TriggerTable<Data>, name: string, dueAt: number | null, data: Data) {
  if (!table.named(name)) return table.add(name, dueAt, data);
  throw new CairnError('TRIGGER_EXISTS', `There is a ${table.kind} "${name}" already.`, {
    hint: 'Choose another --id, or delete that one first.',
  });
}

export async function remove(kind: TriggerKind, name: string, store: Store): Promise<{ deleted: string }> {
  const number = await changeTrigger(kind, name, store, (trigger, table) => {
    table.remove(trigger);
    return trigger.number;
  });
  new TriggerFiles(store.stateDir).forgetSecret(number);
  return { deleted: name };
}

export async function history(kind: TriggerKind, name: string | undefined, limit = 50, store: Store) {
  const table = await tableIfAny(kind, store);
  const triggers = name === undefined ? (table?.all() ?? []) : [named(kind, table, name)];
  const journal = await store.journalIfAny();
  return triggers
    .flatMap((trigger) => table!.firings(trigger, limit).map((firing) => ({ id: trigger.name, firing })))
    .sort((a, b) => b.firing.at - a.firing.at)
    .slice(0, limit)
    .map(({ id, firing }) => viewFiring(id, firing, journal!));
}

export function viewFiring(id: string, firing: Firing, journal: Journal): FiringView {
  const { key, at, status: outcome, runId = null, note = null, error = null } = firing;
  const run = runId === null ? undefined : journal.run(runId);
  const status = run ? briefSummaryOf({ journal, run }).status : null;
  return { id, key, at: new Date(at).toISOString(), outcome, runId, status, note, error };
}
