import { type BoardQuery, type EntryChanges, KINDS, type NewEntry, SCOPES } from './board.ts';
import { CairnError, describeValue } from './errors.ts';
import { isRecord } from './json.ts';
import { toJsonText } from './result.ts';
import { didYouMean } from './suggest.ts';
import { excerpt } from './text.ts';

const MAX_ENTRY_LENGTH = 256 * 1024;
const MAX_NAME_LENGTH = 1000;
const MAX_LIST_LENGTH = 1000;
const MAX_LIMIT = 10_000;

interface Rule {
  expected: string;
  fits(value: unknown): boolean;
}

const text: Rule = { expected: 'a text', fits: (value) => typeof value === 'string' };
const flag: Rule = { expected: 'true or false', fits: (value) => typeof value === 'boolean' };
const name: Rule = {
  expected: `one line of 1 to ${MAX_NAME_LENGTH} characters`,
  fits: (value) => typeof value === 'string' && value.length <= MAX_NAME_LENGTH && /^\P{Cc}+$/u.test(value),
};
const choice = (choices: readonly unknown[]): Rule => ({
  expected: `one of ${choices.join(', ')}`,
  fits: (value) => choices.includes(value),
});
const count = (most = Infinity): Rule => ({
  expected: `a whole number from 0 ${most === Infinity ? 'up' : `to ${most}`}`,
  fits: (value) => Number.isSafeInteger(value) && Number(value) >= 0 && Number(value) <= most,
});
const some = ({ expected, fits }: Rule): Rule => ({
  expected: `${expected}, or a list of up to ${MAX_LIST_LENGTH} of those`,
  fits: (value) => (Array.isArray(value) ? value.length <= MAX_LIST_LENGTH && value.every(fits) : fits(value)),
});

const CHANGES: Record<keyof EntryChanges, Rule> = {
  title: text,
  text,
  value: { expected: 'JSON', fits: () => true },
  status: name,
  type: name,
  about: name,
  assignee: name,
  priority: name,
  path: name,
  author: name,
};
const ENTRY: Record<keyof NewEntry, Rule> = {
  kind: choice(KINDS),
  ...CHANGES,
  topic: name,
  scope: choice(SCOPES),
  key: name,
  replyTo: name,
  supersedes: some(name),
  chooses: name,
};
const names = some(name);
const QUERY: Record<keyof BoardQuery, Rule> = {
  id: names,
  kind: some(ENTRY.kind),
  topic: names,
  key: names,
  status: names,
  type: names,
  about: names,
  replyTo: names,
  author: names,
  assignee: names,
  scope: ENTRY.scope,
  search: text,
  conflicting: flag,
  latest: flag,
  superseded: flag,
  asOf: count(),
  limit: count(MAX_LIMIT),
  offset: count(),
};

export function checkEntry(given: unknown): NewEntry {
  const entry = check<NewEntry>('entry', given, ENTRY, (field) => field === 'value');
  if (entry.kind === undefined) throw invalid('The entry has no kind.', `Give ${ENTRY.kind.expected}.`);
  if (entry.chooses !== undefined && entry.kind !== 'decision')
    throw invalid(`A ${entry.kind} cannot choose between entries.`, 'Make it a decision.');
  if (
    [entry.title, entry.text, entry.value, entry.path, entry.key, entry.about, entry.chooses].every(
      (field) => field === undefined,
    )
  )
    throw invalid(`The ${entry.kind} is empty.`, 'Give it a title, a text, a value or a path.');
  return { ...entry, supersedes: entry.supersedes && [entry.supersedes].flat() };
}

export function checkChanges(given: unknown): EntryChanges {
  const changes = check<EntryChanges>('update', given, CHANGES, (field) => field !== 'author');
  if (Object.keys(changes).some((field) => field !== 'author')) return changes;
  throw invalid('The update changes nothing.', 'Give what is new, such as a status.');
}

export function checkQuery(given: unknown): BoardQuery {
  // An id that a typing error left undefined would otherwise match every entry.
  if (isRecord(given) && 'id' in given && given.id === undefined)
    throw invalid("The query's id is undefined.", 'Give an id, or leave the field out.');
  return check('query', given, QUERY, () => false);
}

export function checkSize(json: string): string {
  if (json.length <= MAX_ENTRY_LENGTH) return json;
  throw new CairnError('TOO_LARGE', `The entry is over the limit of ${MAX_ENTRY_LENGTH / 1024} KB.`, {
    hint: 'Write it to a file, and give that as the `path` of an artifact.',
  });
}

function check<T>(
  subject: string,
  given: unknown,
  rules: Record<string, Rule>,
  keepsNull: (field: string) => boolean,
): T {
  if (!isRecord(given)) throw invalid(`The ${subject} must be an object, but got ${show(given)}.`);
  const checked: Record<string, unknown> = {};
  for (const [field, value] of Object.entries(JSON.parse(toJsonText(given, subject, { exact: true })!))) {
    const known = Object.keys(rules);
    if (!known.includes(field))
      throw invalid(
        `The ${subject} has no field "${field}".`,
        `${didYouMean(field, known)}It takes ${known.join(', ')}.`,
      );
    // Dropping it from a query would match everything.
    if (value === null && subject !== 'query') {
      if (keepsNull(field)) checked[field] = null;
    } else if (rules[field]!.fits(value)) checked[field] = field === 'status' ? toLowerCase(value) : value;
    else throw invalid(`The ${subject}'s ${field} must be ${rules[field]!.expected}, but got ${show(value)}.`);
  }
  return checked as T;
}

function toLowerCase(value: unknown): unknown {
  return Array.isArray(value) ? value.map(toLowerCase) : String(value).toLowerCase();
}

function show(value: unknown): string {
  return typeof value === 'string' ? JSON.stringify(value.slice(0, 80)) : excerpt(describeValue(value), 200);
}

function invalid(message: string, hint?: string): CairnError {
  return new CairnError('INVALID_ENTRY', message, { hint });
}
