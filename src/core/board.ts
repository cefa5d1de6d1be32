import { hash } from 'node:crypto';
import type { Json } from './json.ts';

/** Two of these with the same scope, topic, kind and key, and different values, are in conflict. */
const CONTEXT_KINDS = ['fact', 'constraint', 'assumption', 'question', 'decision'] as const;
const WORK_KINDS = ['task', 'issue', 'epic', 'review', 'handoff'] as const;
export const KINDS = ['message', ...CONTEXT_KINDS, 'artifact', 'memory', ...WORK_KINDS] as const;
export const SCOPES = ['run', 'project'] as const;

export type EntryKind = (typeof KINDS)[number];

export const FIRST_STATUS: Partial<Record<EntryKind, string>> = {
  task: 'open',
  issue: 'open',
  epic: 'open',
  review: 'pending',
  handoff: 'open',
};

/** What an update can change. Every kind may have each of these. */
interface Content {
  title?: string;
  text?: string;
  /** Any JSON: a fact's value, or whatever else belongs to the entry. */
  value?: Json;
  /** Any word, kept in lower case. A review begins as `pending`, and other work as `open`. */
  status?: string;
  /** A finer kind of your own, such as `prd` for an artifact. */
  type?: string;
  /** What it belongs to or judges: the id of an entry, or any other name. */
  about?: string;
  assignee?: string;
  priority?: string;
  /** A file or folder of the workspace, which must exist and is hashed, or a URL, which is not. */
  path?: string;
}

export interface NewEntry extends Content {
  kind: EntryKind;
  /** The default is that of the entry it replies to or chooses, or else `general`. */
  topic?: string;
  /** The default is the run, and for a memory the project. */
  scope?: (typeof SCOPES)[number];
  /** The default is the workflow's name, or the user's. */
  author?: string;
  /** A name to find it by. */
  key?: string;
  /** The id of an entry. */
  replyTo?: string;
  /** The ids of the entries that it replaces. */
  supersedes?: string[];
  /** For a decision: the id of the entry that holds. Those in conflict with it are superseded. */
  chooses?: string;
}

/** `null` takes a field away. */
export type EntryChanges = { [Name in keyof Content]?: Content[Name] | null } & { author?: string };

export interface Entry extends NewEntry {
  id: string;
  topic: string;
  scope: (typeof SCOPES)[number];
  author: string;
  /** The id of the run that it was written in or for. */
  run?: string;
  /** The SHA-256 of what is at `path`, or of the text of an artifact that has none. */
  hash?: string;
  simulated?: true;
  /** The ids of the entries that it is in conflict with. */
  conflicts?: string[];
  supersededBy?: string;
  /** As ISO times. */
  createdAt: string;
  updatedAt?: string;
  updatedBy?: string;
  /** The journal event that made this version. */
  seq: number;
}

type OneOrMore<T> = T | readonly T[];

/** An entry must fit every field that is given, and any one item of a list. */
export interface BoardQuery {
  id?: OneOrMore<string>;
  kind?: OneOrMore<EntryKind>;
  topic?: OneOrMore<string>;
  key?: OneOrMore<string>;
  status?: OneOrMore<string>;
  type?: OneOrMore<string>;
  about?: OneOrMore<string>;
  replyTo?: OneOrMore<string>;
  author?: OneOrMore<string>;
  assignee?: OneOrMore<string>;
  /** Without it, a run sees its own entries and the project's. */
  scope?: (typeof SCOPES)[number];
  /** Any text. Entries with any of its words match, the best first. A blank text matches all. */
  search?: string;
  /** Only entries that are in conflict. */
  conflicting?: boolean;
  /** Only the newest entry of its kind about each thing, such as the review that counts. */
  latest?: boolean;
  /** Superseded entries too. One that is asked for by id is always given. */
  superseded?: boolean;
  /** The board as it stood after this journal event. */
  asOf?: number;
  /** The newest this many (default 100), after leaving out the newest `offset`. They come oldest first. */
  limit?: number;
  offset?: number;
}

/** What a role may do. For each verb: everything, nothing, or only entries of these kinds. */
export interface BoardRights {
  /** The default is `true`, and for the others `false`. */
  read?: boolean | readonly EntryKind[];
  write?: boolean | readonly EntryKind[];
  /** Superseding an entry, or choosing one over it, counts as updating it. */
  update?: boolean | readonly EntryKind[];
  /** Holds all three to these topics. */
  topics?: readonly string[];
}

/** The stored format. An entry is its first change with the later ones laid over it. */
export type Change = { [Name in keyof Entry]?: Entry[Name] | null };

export function applyChange(entry: Entry | undefined, change: Change): Entry {
  const fields = Object.entries({ ...entry, ...change }).filter(([name, value]) => value !== null || name === 'value');
  const next = Object.fromEntries(fields) as unknown as Entry;
  if (next.kind === 'artifact' && next.path === undefined)
    next.hash = hash('sha256', next.text ?? JSON.stringify(next.value ?? null));
  return next;
}

/** Whether the entry says what a key's value is, and so can be in conflict. */
export function makesClaim({ kind, key, supersededBy }: Entry): boolean {
  return CONTEXT_KINDS.some((each) => each === kind) && key !== undefined && supersededBy === undefined;
}
