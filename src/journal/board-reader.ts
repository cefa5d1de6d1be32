import type { BoardQuery, Entry } from '../core/board.ts';
import { CairnError } from '../core/errors.ts';
import type { Database, Parameter } from './database.ts';
import type { Run } from './journal.ts';

const DEFAULT_LIMIT = 100;
const MAX_SEARCH_WORDS = 64;
const MAX_LISTED_CONFLICTS = 100;
/** The fields of a query that are columns, the most telling first. */
export const FILTERS = [
  'id',
  'key',
  'replyTo',
  'about',
  'assignee',
  'type',
  'status',
  'topic',
  'kind',
  'author',
] as const;

/** Who is looking. With no run, the entries of all runs are in sight. */
export interface View {
  run?: Run;
  /** Sees what a simulation wrote: that of its run, in place of the real versions, or else that of every run. */
  simulated?: boolean;
}

export interface Version {
  id: string;
  /** The number of the run that it is scoped to, or 0. */
  run: number;
  /** The number of the simulated run that alone sees it, or 0. */
  layer: number;
  /** The event that first wrote the entry. */
  born: number;
  /** The digest of the value that it gives its key, if it can be in conflict. */
  claim: string | null;
  data: string;
}

export interface BoardSummary {
  entries: number;
  topics: { topic: string; entries: number; kinds: Record<string, number> }[];
  /** How many entries of each kind have each status. */
  statuses: Record<string, Record<string, number>>;
  conflicts: Entry[];
  decisions: Entry[];
}

export class BoardReader {
  readonly #database: Database;
  readonly #view: View;

  constructor(database: Database, view: View) {
    this.#database = database;
    this.#view = view;
  }

  read(query: BoardQuery): Entry[] {
    return this.describe(this.versions(query), query.asOf);
  }

  /** The entries, each with its conflicts. */
  describe(versions: Version[], asOf?: number): Entry[] {
    const rivals = new Map<string, string[]>();
    return versions.map((version) => {
      const entry: Entry = JSON.parse(version.data);
      if (version.claim === null) return entry;
      const group = JSON.stringify([version.run, entry.topic, entry.kind, entry.key, version.claim]);
      if (!rivals.has(group)) rivals.set(group, this.rivalsOf(version, asOf, MAX_LISTED_CONFLICTS));
      return rivals.get(group)!.length > 0 ? { ...entry, conflicts: rivals.get(group) } : entry;
    });
  }

  versions(query: BoardQuery): Version[] {
    const { limit = DEFAULT_LIMIT, offset = 0 } = query;
    const { sql, parameters, isRanked } = this.#select(query);
    const order = isRanked ? 'board_text.rank, it.born DESC' : 'it.born DESC';
    const found = this.#database.all<Version>(
      `SELECT it.id, it.run, it.layer, it.born, it.claim, it.data ${sql} ORDER BY ${order} LIMIT ? OFFSET ?`,
      ...parameters,
      limit,
      offset,
    );
    return isRanked ? found : found.reverse();
  }

  /** The real version, where both a real and a simulated one are in sight. */
  get(id: string): Version {
    const [version] = this.versions({ id }).sort((a, b) => a.layer - b.layer);
    if (version) return version;
    const { run } = this.#view;
    throw new CairnError(
      'UNKNOWN_ENTRY',
      `The board has no entry "${id}"${run ? ` that run ${run.id} can see` : ''}.`,
      {
        hint: '`cairn board read` lists the entries and their ids.',
      },
    );
  }

  /** The ids of the entries that give its key another value. */
  rivalsOf({ run, claim, data }: Version, asOf?: number, limit = -1): string[] {
    const { topic, kind, key = '' }: Entry = JSON.parse(data);
    const side = (sign: string) =>
      `SELECT id, born FROM board AS it WHERE key = ?1 AND topic = ?2 AND kind = ?3 AND run = ?4 AND claim ${sign} ?5 AND ${this.#inSight('it', asOf)}`;
    const sql = `SELECT id FROM (${side('<')} UNION ALL ${side('>')} LIMIT ?6) ORDER BY born`;
    return this.#database.all<{ id: string }>(sql, key, topic, kind, run, claim, limit).map(({ id }) => id);
  }

  summarize(query: BoardQuery): BoardSummary {
    const { sql, parameters } = this.#select(query);
    const groups = this.#database.all<{ topic: string; kind: string; status: string | null; entries: number }>(
      `SELECT it.topic, it.kind, it.status, count(*) AS entries ${sql} GROUP BY +it.topic, it.kind, it.status`,
      ...parameters,
    );
    const topics = new Map<string, BoardSummary['topics'][number]>();
    const statuses = new Map<string, Map<string, number>>();
    for (const { topic, kind, status, entries } of groups) {
      const sum = topics.get(topic) ?? { topic, entries: 0, kinds: {} };
      topics.set(topic, sum);
      sum.entries += entries;
      sum.kinds[kind] = (sum.kinds[kind] ?? 0) + entries;
      if (status === null) continue;
      const ofKind = statuses.get(kind) ?? new Map<string, number>();
      statuses.set(kind, ofKind.set(status, (ofKind.get(status) ?? 0) + entries));
    }
    return {
      entries: groups.reduce((sum, { entries }) => sum + entries, 0),
      topics: [...topics.values()],
      statuses: Object.fromEntries([...statuses].map(([kind, counts]) => [kind, Object.fromEntries(counts)])),
      conflicts: this.read({ ...query, conflicting: true }),
      decisions: this.read({ ...query, kind: 'decision', limit: 10 }),
    };
  }

  #select(query: BoardQuery): { sql: string; parameters: Parameter[]; isRanked: boolean } {
    const { search = '', scope, asOf } = query;
    const isRanked = search.trim() !== '';
    const conditions = [this.#inSight('it', asOf)];
    const parameters: Parameter[] = [];
    if (isRanked) {
      conditions.push('board_text MATCH ?');
      parameters.push(toMatch(search));
    }
    for (const field of FILTERS.filter((each) => query[each] !== undefined)) {
      const values = [query[field]!].flat();
      // SQLite has no statistics to choose an index by, and a plus sign keeps it from all but the first.
      const column = `${parameters.length > 0 ? '+' : ''}it.${field}`;
      conditions.push(values.length === 1 ? `${column} = ?` : `${column} IN (SELECT value FROM json_each(?))`);
      parameters.push(values.length === 1 ? values[0]! : JSON.stringify(values));
    }
    if (this.#view.run) {
      conditions.push('+it.run IN (0, ?)');
      parameters.push(this.#view.run.number);
    }
    if (scope) conditions.push(scope === 'run' ? '+it.run != 0' : '+it.run = 0');
    if (!query.superseded && query.id === undefined) conditions.push('NOT it.superseded');
    if (query.conflicting) {
      const has = (sign: string) =>
        `EXISTS (SELECT 1 FROM board AS rival WHERE rival.key = it.key AND rival.topic = it.topic AND rival.kind = it.kind
                 AND rival.run = it.run AND rival.claim ${sign} it.claim AND ${this.#inSight('rival', asOf)})`;
      conditions.push(`it.claim IS NOT NULL AND (${has('<')} OR ${has('>')})`);
    }
    if (query.latest) {
      conditions.push(`NOT EXISTS (SELECT 1 FROM board AS later WHERE later.about = it.about AND +later.kind = it.kind
        AND later.born > it.born AND +later.run IN (0, it.run, ${this.#view.run?.number ?? 0}) AND ${this.#inSight('later', asOf)})`);
    }
    const from = isRanked ? 'board_text CROSS JOIN board AS it ON it.number = board_text.rowid' : 'board AS it';
    return { sql: `FROM ${from} WHERE ${conditions.join(' AND ')}`, parameters, isRanked };
  }

  #inSight(table: string, asOf: number | undefined): string {
    const stands = (it: string) =>
      asOf === undefined
        ? `${it}.ended IS NULL`
        : `${it}.seq <= ${asOf} AND (${it}.ended IS NULL OR ${it}.ended > ${asOf})`;
    const { run, simulated } = this.#view;
    if (!simulated) return `${stands(table)} AND +${table}.layer = 0`;
    if (!run) return stands(table);
    const ownVersion = `SELECT 1 FROM board AS own WHERE own.id = ${table}.id AND +own.layer = ${run.number} AND ${stands('own')}`;
    return `${stands(table)} AND (+${table}.layer = ${run.number} OR (+${table}.layer = 0 AND NOT EXISTS (${ownVersion})))`;
  }
}

/** Only quoted words reach the search engine, so nothing in a text can be an operator. */
function toMatch(search: string): string {
  const words = [...new Set(search.toLowerCase().match(/[\p{L}\p{N}\p{M}]+/gu))].slice(0, MAX_SEARCH_WORDS);
  return words.map((word) => `"${word}"`).join(' OR ') || '""';
}
