import { userInfo } from 'node:os';
import { checkChanges, checkEntry, checkQuery } from '../core/board-input.ts';
import { type BoardQuery, type Entry, KINDS, SCOPES } from '../core/board.ts';
import { type ErrorData, toErrorData } from '../core/errors.ts';
import type { RunStatus } from '../core/events.ts';
import { BoardReader, type BoardSummary, type View } from '../journal/board-reader.ts';
import { runsToContinue } from '../journal/board-waits.ts';
import { BoardWriter } from '../journal/board-writer.ts';
import type { Journal } from '../journal/journal.ts';
import { Secrets } from '../process/secrets.ts';
import { withHash } from '../workspace/artifact.ts';
import type { Context, Store } from './context.ts';
import { continueRun } from './continue.ts';
import { briefSummaryOf, findRun } from './find.ts';
import { operation } from './operation.ts';

const text = (description: string) => ({ type: 'string', description }) as const;
const texts = (description: string) => ({ type: 'array', items: { type: 'string' }, description }) as const;

const VIEW_FIELDS = {
  run: text("Only what this run sees: its own entries and the project's."),
  scope: { type: 'string', enum: SCOPES, description: 'Only entries of this scope.' },
  topic: text('Only entries of this topic.'),
  asOf: { type: 'integer', minimum: 0, description: 'The board as it stood after the event with this seq.' },
  simulated: { type: 'boolean', description: 'Also what simulated runs wrote.' },
} as const;

const CONTENT_FIELDS = {
  title: text('A short name for people.'),
  text: text('What it says.'),
  value: { description: "Any JSON, such as a fact's value." },
  status: text('Any word, such as done or approved.'),
  type: text('A finer kind of your own.'),
  about: text('What it belongs to or judges: an id, or any other name.'),
  assignee: text('Who is to do it.'),
  priority: text('Any word, such as high.'),
  path: text('A file or folder, which is hashed, or a URL.'),
  author: text('Who writes this (default: your user name).'),
  run: text('Write as a part of this run.'),
  continue: { type: 'boolean', description: 'Continue the runs that wait for this (the default).' },
} as const;

export interface Written extends Entry {
  /** The runs that were waiting for this, and what became of them. */
  continued?: { runId: string; status: RunStatus; error?: ErrorData }[];
}

export const boardRead = operation({
  summary: 'List or search the entries that steps, runs and people share.',
  needs: 'read',
  fields: {
    search: text('Words to look for. The best matches come first.'),
    id: text('Only this entry, in full.'),
    kind: { type: 'string', enum: KINDS, description: 'Only entries of this kind.' },
    key: text('Only entries with this key.'),
    status: text('Only entries with this status.'),
    type: text('Only entries of this type.'),
    about: text('Only entries about this.'),
    replyTo: text('Only replies to this entry.'),
    author: text('Only entries by this author.'),
    assignee: text('Only entries with this assignee.'),
    conflicting: { type: 'boolean', description: 'Only entries that are in conflict.' },
    superseded: { type: 'boolean', description: 'Also entries that were superseded.' },
    limit: { type: 'integer', minimum: 0, description: 'Give the newest this many (default 100).' },
    offset: { type: 'integer', minimum: 0, description: 'Leave out the newest this many.' },
    ...VIEW_FIELDS,
  },
  async handle(input, { store }): Promise<Entry[]> {
    const { reader, query } = await openReader(input, store);
    return reader?.read(query) ?? [];
  },
});

export const boardSummary = operation({
  summary: "Count the board's entries by topic and status, and show its conflicts and latest decisions.",
  needs: 'read',
  fields: VIEW_FIELDS,
  async handle(input, { store }): Promise<BoardSummary> {
    const { reader, query } = await openReader(input, store);
    return reader?.summarize(query) ?? { entries: 0, topics: [], statuses: {}, conflicts: [], decisions: [] };
  },
});

export const boardWrite = operation({
  summary: 'Add an entry to the board.',
  needs: 'run',
  fields: {
    kind: { type: 'string', enum: KINDS, description: `One of ${KINDS.join(', ')}.` },
    topic: text('What it is filed under (default general).'),
    key: text('A name to find it by. Two values for the key of a fact are a conflict.'),
    scope: { type: 'string', enum: SCOPES, description: 'Who sees it (default: the run, if one is named).' },
    replyTo: text('The id of the entry that it answers.'),
    supersedes: texts('The id of an entry that it replaces.'),
    chooses: text('For a decision: the id of the entry that holds, among those in conflict.'),
    ...CONTENT_FIELDS,
  },
  positional: ['kind', 'text'],
  required: ['kind'],
  async handle({ run, continue: continues, ...given }, context) {
    const entry = toStored(checkEntry((await (await actingRole(context.store))?.write(given)) ?? given), context.store);
    const about = entry.chooses ?? entry.replyTo ?? entry.supersedes?.[0];
    return change({ run, about, continues }, (writer) => writer.write(entry), context);
  },
});

export const boardUpdate = operation({
  summary: 'Change an entry of the board, such as the status of a task.',
  needs: 'run',
  fields: { id: text('The id of the entry.'), ...CONTENT_FIELDS, unset: texts('A field to take away.') },
  positional: ['id'],
  required: ['id'],
  async handle({ id, run, continue: continues, unset = [], ...given }, context) {
    const signed = (await (await actingRole(context.store))?.update(id, given)) ?? given;
    const cleared = Object.fromEntries(unset.map((field) => [field, null]));
    const changes = toStored(checkChanges({ ...signed, ...cleared }), context.store);
    return change({ run, about: id, continues }, (writer) => writer.update(id, changes), context);
  },
});

async function actingRole(store: Store) {
  return store.env.CAIRN_STEP ? (await import('./acting-role.ts')).guardOfStep(store) : undefined;
}

async function openReader(
  { run, simulated, id, ...given }: BoardQuery & { run?: string; simulated?: boolean },
  store: Store,
) {
  const asked = checkQuery(id === undefined ? given : { id, ...given });
  const query = (await (await actingRole(store))?.read(asked)) ?? asked;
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
