import { KINDS, SCOPES } from '../../core/board.ts';
import { text, texts } from '../fields.ts';
import { operation } from '../operation.ts';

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

const work = () => import('./work.ts');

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
  handle: async (input, { store }) => (await work()).read(input, store),
});

export const boardSummary = operation({
  summary: "Count the board's entries by topic and status, and show its conflicts and latest decisions.",
  needs: 'read',
  fields: VIEW_FIELDS,
  handle: async (input, { store }) => (await work()).summarize(input, store),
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
  handle: async (input, context) => (await work()).write(input, context),
});

export const boardUpdate = operation({
  summary: 'Change an entry of the board, such as the status of a task.',
  needs: 'run',
  fields: { id: text('The id of the entry.'), ...CONTENT_FIELDS, unset: texts('A field to take away.') },
  positional: ['id'],
  required: ['id'],
  handle: async (input, context) => (await work()).update(input, context),
});
