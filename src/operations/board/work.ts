import { userInfo } from 'node:os';
import type { BoardQuery, Entry, NewEntry } from '../../core/board.ts';
import { checkChanges, checkEntry, checkQuery } from '../../core/board-input.ts';
import { type ErrorData, toErrorData } from '../../core/errors.ts';
import type { RunStatus } from '../../core/events.ts';
import { BoardReader, type BoardSummary, type View } from '../../journal/board-reader.ts';
import { runsToContinue } from '../../journal/board-waits.ts';
import { BoardWriter } from '../../journal/board-writer.ts';
import type { Journal } from '../../journal/journal.ts';
import { Secrets } from '../../process/secrets.ts';
import { withHash } from '../../workspace/artifact.ts';
import type { Context, Store } from '../context.ts';
import { continueRun } from '../continue.ts';
import { briefSummaryOf, findRun } from '../find.ts';

export interface Written extends Entry {
  /** The runs that were waiting for this, and what became of them. */
  continued?: { runId: string; status: RunStatus; error?: ErrorData }[];
}

type Reading = BoardQuery & { run?: string; simulated?: boolean };

interface Writing {
  run?: string;
  author?: string;
  continue?: boolean;
}

export async function read(input: Reading, store: Store): Promise<Entry[]> {
  const { reader, query } = await openReader(input, store);
  return reader?.read(query) ?? [];
}

export async function summarize(input: Reading, store: Store): Promise<BoardSummary> {
  const { reader, query } = await openReader(input, store);
  return reader?.summarize(query) ?? { entries: 0, topics: [], statuses: {}, conflicts: [], decisions: [] };
}

export async function write(
  { run, continue: continues, ...given }: Writing & Omit<NewEntry, 'value'>,
  context: Context,
): Promise<Written> {
  const guard = await actingRole(context.store);
  const entry = toStored(checkEntry(guard ? await guard.write(given) : given), context.store);
  const about = entry.chooses ?? entry.replyTo ?? entry.supersedes?.[0];
  return change({ run, about, continues }, (writer) => writer.write(entry), context);
}

export async function update(
  { id, run, continue: continues, unset = [], ...given }: Writing & { id: string; unset?: string[] },
  context: Context,
): Promise<Written> {
  const guard = await actingRole(context.store);
  const signed = guard ? await guard.update(id, given) : given;
  const cleared = Object.fromEntries(unset.map((field) => [field, null]));
  const changes = toStored(checkChanges({ ...signed, ...cleared }), context.store);
  return change({ run, about: id, continues }, (writer) => writer.update(id, changes), context);
}

async function actingRole(store: Store) {
  return store.env.CAIRN_STEP ? (await import('./acting-role.ts')).guardOfStep(store) : undefined;
}

async function openReader({ run, simulated, id, ...given }: Reading, store: Store) {
  const asked = checkQuery(id === undefined ? given : { id, ...given });
  const guard = await actingRole(store);
  const query = guard ? await guard.read(asked) : asked;
  const view = await viewOf(run, store);
  const journal = await store.journalIfAny();
  const reader = journal && new BoardReader(journal.database, { ...view, simulated: simulated ?? view?.simulated });
  return { reader, query };
}

async function change(
  { run, about, continues = true }: { run?: string; about?: string; continues?: boolean },
  action: (writer: BoardWriter) => Entry,
  context: Context,
): Promise<Written> {
  const { store } = context;
  const named = await viewOf(run, store);
  const journal = await store.journal();
  const author = (!store.env.CAIRN_RUN || !named ? store.env.USER : named.workflow) ?? userInfo().username;
  const entry = await journal.database.transaction(() =>
    action(new BoardWriter(journal.database, { ...(named ?? homeOf(about, journal)), author })),
  );
  const continued: Written['continued'] = [];
  for (const runId of continues ? runsToContinue(journal) : []) {
    const outcome = await continueRun(runId, context).then(
      ({ status }) => ({ status }),
      (error: unknown) => ({ status: 'waiting' as const, error: toErrorData(error) }),
    );
    continued.push({ runId, ...outcome });
  }
  return continued.length > 0 ? { ...entry, continued } : entry;
}

/** A step's own processes act as a part of its run, so that what a simulation starts stays simulated. */
async function viewOf(reference: string | undefined, store: Store): Promise<(View & { workflow: string }) | undefined> {
  const { CAIRN_RUN: own } = store.env;
  const named = reference ?? (own && (await store.journalIfAny())?.run(own)?.id);
  if (!named && reference === undefined) return undefined;
  const found = await findRun(store, named!);
  const { simulated, workflow } = briefSummaryOf(found);
  return { run: found.run, simulated, workflow };
}

/** Whoever changes or answers an entry of some run need not name that run. */
function homeOf(id: string | undefined, journal: Journal): View {
  if (id === undefined) return {};
  const { run, layer, data } = new BoardReader(journal.database, { simulated: true }).get(id);
  return run || layer ? { run: journal.run(JSON.parse(data).run), simulated: layer !== 0 } : {};
}

function toStored<T extends { path?: string | null }>(given: T, { cwd, root, env }: Store): T {
  return new Secrets(env).maskData(withHash(given, cwd, root));
}
