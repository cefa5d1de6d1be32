import { randomUUID } from 'node:crypto';
import { checkSize } from '../core/board-input.ts';
import {
  applyChange,
  type Change,
  type Entry,
  type EntryChanges,
  FIRST_STATUS,
  makesClaim,
  type NewEntry,
} from '../core/board.ts';
import { CairnError } from '../core/errors.ts';
import { canonical, digest } from '../core/key.ts';
import { BoardReader, FILTERS, type Version, type View } from './board-reader.ts';
import type { Database } from './database.ts';

const ID_DIGITS = 14;

export interface Origin extends View {
  /** Of entries and updates that name none. */
  author: string;
  /** `life` is the same in every attempt at the step, and changes once it has succeeded. */
  step?: { key: string; life: number };
}

interface ChangeRow {
  seq: number;
  id: string;
  run: number;
  layer: number;
  data: string;
}

type Touched = Pick<ChangeRow, 'id' | 'layer'>;

/**
 * Changes the board, inside a transaction. `board_changes` has what each writer did, and `board` every version of every
 * entry that those add up to. A step's changes can be withdrawn and restored, which makes new versions too.
 */
export class BoardWriter {
  readonly #database: Database;
  readonly #origin: Origin;
  readonly #reader: BoardReader;
  readonly #run: number;
  readonly #layer: number;
  #event: number | undefined;

  constructor(database: Database, origin: Origin) {
    this.#database = database;
    this.#origin = origin;
    this.#reader = new BoardReader(database, origin);
    this.#run = origin.run?.number ?? 0;
    this.#layer = origin.simulated ? this.#run : 0;
  }

  write(given: NewEntry): Entry {
    const { run, step } = this.#origin;
    const seed = step ? canonical([run!.number, run!.id, step.key]) : randomUUID();
    const id = `${given.kind}-${digest(seed).slice(0, ID_DIGITS)}`;
    return this.#once(id, () => {
      const entry = this.#complete(id, given);
      if (entry.scope === 'run' && !run) {
        throw new CairnError('INVALID_ENTRY', 'The entry is scoped to a run, but none is named.', {
          hint: 'Name one with `--run`.',
        });
      }
      const replaced = (entry.supersedes ?? []).map((old) => this.#reader.get(old));
      this.#record(id, entry.scope === 'run' ? this.#run : 0, entry);
      this.#rebuild([{ id, layer: this.#layer }]);
      for (const old of replaced) this.#change(old, { supersededBy: id }, entry.author);
    });
  }

  update(id: string, { author = this.#origin.author, ...changes }: EntryChanges): Entry {
    return this.#once(id, () => this.#change(this.#reader.get(id), changes, author));
  }

  /** Takes what these steps of the run did off the board, or puts it back. */
  setWithdrawn(keys: readonly string[], withdrawn: boolean): void {
    const sql =
      'UPDATE board_changes SET withdrawn = ?1 WHERE writer = ?2 AND step = ?3 AND withdrawn != ?1 RETURNING id, layer';
    const touched = keys.flatMap((key) => this.#database.all<Touched>(sql, Number(withdrawn), this.#run, key));
    this.#rebuild([...new Map(touched.map((each) => [`${each.layer} ${each.id}`, each])).values()]);
  }

  #complete(id: string, { kind, ...given }: NewEntry): Omit<Entry, 'seq'> {
    const { run, author } = this.#origin;
    const [parent, chosen] = [given.replyTo, given.chooses].map((each) =>
      each === undefined ? undefined : this.#reader.get(each),
    );
    const related: Partial<Entry> = JSON.parse((chosen ?? parent)?.data ?? '{}');
    if (chosen && related.supersededBy) throw alreadySettled(related);
    const supersedes = new Set([...(given.supersedes ?? []), ...(chosen ? this.#reader.rivalsOf(chosen) : [])]);
    return {
      id,
      kind,
      topic: related.topic ?? 'general',
      scope: related.scope ?? (run && kind !== 'memory' ? 'run' : 'project'),
      run: run?.id,
      author,
      status: FIRST_STATUS[kind],
      ...given,
      supersedes: supersedes.size > 0 ? [...supersedes] : undefined,
      createdAt: new Date().toISOString(),
    };
  }

  /** An attempt that finds the work of an earlier one leaves it at that, and a new life replaces the work of the old. */
  #once(id: string, work: () => void): Entry {
    const { step } = this.#origin;
    const ofStep = 'FROM board_changes WHERE writer = ? AND step = ?';
    const earlier = step && this.#database.get<{ life: number }>(`SELECT life ${ofStep}`, this.#run, step.key);
    const isDone = step && earlier?.life === step.life;
    if (isDone) this.setWithdrawn([step.key], false);
    else if (earlier) this.#rebuild(this.#database.all(`DELETE ${ofStep} RETURNING id, layer`, this.#run, step.key));
    if (!isDone) work();
    return this.#reader.describe([this.#reader.get(id)])[0]!;
  }

  #change({ id, run }: Version, fields: Change, author: string): void {
    const layer = this.#layer;
    const change = this.#record(id, run, { ...fields, updatedAt: new Date().toISOString(), updatedBy: author });
    const standing = this.#database.all<Version>('SELECT * FROM board WHERE id = ? AND ended IS NULL', id);
    // A real change shows in the copies that simulations have, and a simulated one only in its own.
    const real = standing.find((each) => each.layer === 0);
    const own = standing.find((each) => each.layer === layer) ?? { ...real!, layer };
    this.#end(id, layer);
    for (const version of layer === 0 ? standing : [own])
      this.#publish(version, applyChange(JSON.parse(version.data), change));
  }

  /** Gives the change as it is stored. */
  #record(id: string, run: number, change: Change): Change {
    const { key = null, life = null } = this.#origin.step ?? {};
    const data = checkSize(JSON.stringify(change));
    const sql =
      'INSERT INTO board_changes (seq, id, run, layer, writer, step, life, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?)';
    this.#database.run(sql, this.#seq(), id, run, this.#layer, this.#run, key, life, data);
    return JSON.parse(data);
  }

  /** Makes new versions from all the changes that still count. */
  #rebuild(touched: Touched[]): void {
    for (const { id, layer: touchedLayer } of touched) {
      this.#end(id, touchedLayer);
      const sql = "SELECT * FROM board_changes WHERE id = ? AND NOT withdrawn ORDER BY data ->> 'id' IS NULL, seq";
      const changes = this.#database.all<ChangeRow>(sql, id);
      const [first] = changes;
      if (!first || JSON.parse(first.data).id === undefined) continue;
      // A write that is done again keeps its place in the order.
      const { born } = this.#database.get<Version>('SELECT born FROM board WHERE id = ? LIMIT 1', id) ?? {
        born: first.seq,
      };
      for (const layer of new Set(changes.map((change) => change.layer))) {
        if (touchedLayer !== 0 && touchedLayer !== layer) continue;
        const seen = changes.filter((change) => change.layer === 0 || change.layer === layer);
        const entry = seen.reduce<Entry | undefined>((sum, { data }) => applyChange(sum, JSON.parse(data)), undefined);
        this.#publish({ run: first.run, layer, born }, entry!);
      }
    }
  }

  #end(id: string, layer: number): void {
    const sql = 'UPDATE board SET ended = ? WHERE id = ? AND ended IS NULL AND ? IN (0, layer)';
    this.#database.run(sql, this.#seq(), id, layer);
  }

  #publish({ run, layer, born }: Pick<Version, 'run' | 'layer' | 'born'>, entry: Entry): void {
    const { title, text, value, key, path, supersededBy } = entry;
    const seq = this.#seq();
    const number = this.#database.run(
      `INSERT INTO board (seq, born, run, layer, superseded, claim, data, ${FILTERS}) VALUES (?, ?, ?, ?, ?, ?, ?, ${FILTERS.map(() => '?')})`,
      seq,
      born,
      run,
      layer,
      Number(supersededBy !== undefined),
      makesClaim(entry) ? digest(canonical(value === undefined ? (text ?? title) : value)) : null,
      checkSize(JSON.stringify({ ...entry, simulated: layer ? true : undefined, seq })),
      ...FILTERS.map((field) => entry[field] ?? null),
    );
    const words = [key, title, text, path, ...wordsIn(value)].join(' ').replaceAll('\0', ' ');
    this.#database.run('INSERT INTO board_text (rowid, words) VALUES (?, ?)', number, words);
  }

  /** Takes a number from the journal's own sequence, so that any event names a state of the board. */
  #seq(): number {
    if (this.#event !== undefined) return this.#event;
    this.#event = this.#database.run(`INSERT INTO events (run, at, data) VALUES (0, ?, '{}')`, Date.now());
    // The last one stays, or its number could be given out again.
    this.#database.run('DELETE FROM events WHERE run = 0 AND seq < ?', this.#event);
    return this.#event;
  }
}

function wordsIn(value: unknown): unknown[] {
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(wordsIn) : [value];
}

function alreadySettled({ id, supersededBy }: Partial<Entry>): CairnError {
  return new CairnError('DECISION_CONFLICT', `${id} cannot be chosen: ${supersededBy} has superseded it.`, {
    hint: 'Write its value again, and choose that entry.',
  });
}
