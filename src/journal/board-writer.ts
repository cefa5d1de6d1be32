import { randomUUID } from 'node:crypto';
import { checkSize } from '../core/board-input.ts';
import {
  applyChange,
  type Change,
  type Entry,
  type EntryChanges,
  isOneOf,
  type NewEntry,
  WORK_KINDS,
} from '../core/board.ts';
import { CairnError } from '../core/errors.ts';
import { canonical, digest } from '../core/key.ts';
import { BoardReader, FILTERS, makesClaim, type View } from './board-reader.ts';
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

/**
 * Changes the board, inside a transaction. `board_changes` has what each writer did, and `board` every version of every
 * entry that those add up to. A step's changes can be withdrawn and restored, which makes new versions too.
 */
export class BoardWriter {
  readonly #database: Database;
  readonly #origin: Origin;
  readonly #reader: BoardReader;
  readonly #run: number;
  #event: number | undefined;

  constructor(database: Database, origin: Origin) {
    this.#database = database;
    this.#origin = origin;
    this.#reader = new BoardReader(database, origin);
    this.#run = origin.run?.number ?? 0;
  }

  write(given: NewEntry): Entry {
    const { run, step, author } = this.#origin;
    const { kind, replyTo, chooses } = given;
    const id = `${kind}-${digest(step ? canonical([run!.number, run!.id, step.key]) : randomUUID()).slice(0, ID_DIGITS)}`;
    return this.#once(id, () => {
      const [parent, chosen] = [replyTo, chooses].map((each) =>
        each === undefined ? undefined : this.#reader.get(each),
      );
      const context = chosen ?? parent;
      const related: Entry | undefined = context && JSON.parse(context.data);
      if (chosen && related!.supersededBy) throw alreadySettled(related!);
      // A person who answers an entry of some run, without naming that run, writes in its scope.
      const home = this.#run || (context?.run ?? 0);
      const scope = given.scope ?? related?.scope ?? (home && kind !== 'memory' ? 'run' : 'project');
      if (scope === 'run' && !home)
        throw new CairnError('INVALID_ENTRY', 'The entry is scoped to a run, but none is named.', {
          hint: 'Name one with `--run`.',
        });

      const supersedes = [...new Set([...(given.supersedes ?? []), ...(chosen ? this.#reader.rivalsOf(chosen) : [])])];
      const layer = this.#layer ?? context?.layer ?? 0;
      const entry = {
        id,
        kind,
        topic: related?.topic ?? 'general',
        author,
        status: isOneOf(WORK_KINDS, kind) ? (kind === 'review' ? 'pending' : 'open') : undefined,
        ...(given as Change),
        scope,
        supersedes: supersedes.length > 0 ? supersedes : undefined,
        run: run?.id ?? (scope === 'run' ? related!.run : undefined),
        createdAt: new Date().toISOString(),
      };
      this.#record({ id, run: scope === 'run' ? home : 0, layer }, entry);
      for (const old of supersedes) this.#change(old, { supersededBy: id }, entry.author!, layer || undefined);
    });
  }

  update(id: string, { author = this.#origin.author, ...changes }: EntryChanges): Entry {
    return this.#once(id, () => this.#change(id, changes, author, this.#layer));
  }

  /** Takes what these steps of the run did off the board, or puts it back. */
  setWithdrawn(keys: readonly string[], withdrawn: boolean): void {
    const sql =
      'UPDATE board_changes SET withdrawn = ?1 WHERE writer = ?2 AND step = ?3 AND withdrawn != ?1 RETURNING id';
    this.#rebuild(keys.flatMap((key) => this.#database.all<{ id: string }>(sql, Number(withdrawn), this.#run, key)));
  }

  get #layer(): number | undefined {
    return this.#origin.simulated && this.#run ? this.#run : undefined;
  }

  /** An attempt that finds the work of an earlier one leaves it at that, and a new life replaces the work of the old. */
  #once(id: string, work: () => void): Entry {
    const { step } = this.#origin;
    const sql = 'SELECT life FROM board_changes WHERE writer = ? AND step = ?';
    const earlier = step && this.#database.get<{ life: number }>(sql, this.#run, step.key);
    if (earlier?.life === step?.life && step) this.setWithdrawn([step.key], false);
    else {
      if (earlier)
        this.#rebuild(
          this.#database.all(
            'DELETE FROM board_changes WHERE writer = ? AND step = ? RETURNING id',
            this.#run,
            step!.key,
          ),
        );
      work();
    }
    this.#reader.get(id);
    return this.#reader.read({ id }).find(({ seq }) => seq === this.#event) ?? this.#reader.read({ id })[0]!;
  }

  #change(id: string, changes: Change, author: string, layer: number | undefined): void {
    const version = this.#reader.get(id);
    this.#record(
      { id, run: version.run, layer: layer ?? version.layer },
      { ...changes, updatedAt: new Date().toISOString(), updatedBy: author },
    );
  }

  #record({ id, run, layer }: Omit<ChangeRow, 'seq' | 'data'>, change: Change): void {
    const { step } = this.#origin;
    const data = checkSize(JSON.stringify(change));
    this.#database.run(
      'INSERT INTO board_changes (seq, id, run, layer, writer, step, life, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
      this.#seq(),
      id,
      run,
      layer,
      this.#run,
      step?.key ?? null,
      step?.life ?? null,
      data,
    );
    const standing = this.#database.all<{ layer: number; born: number; data: string }>(
      'SELECT layer, born, data FROM board WHERE id = ? AND ended IS NULL',
      id,
    );
    // The usual update needs no look at the entry's past, however long that is.
    const [only] = standing;
    if (standing.length !== 1 || only!.layer !== layer) return this.#rebuild([{ id }]);
    this.#end(id);
    this.#publish({ run, layer, seq: only!.born }, applyChange(JSON.parse(only!.data), JSON.parse(data)));
  }

  #rebuild(touched: { id: string }[]): void {
    for (const id of new Set(touched.map((each) => each.id))) {
      this.#end(id);
      const sql = `SELECT seq, id, run, layer, data FROM board_changes WHERE id = ? AND NOT withdrawn ORDER BY data ->> 'id' IS NULL, seq`;
      const changes = this.#database.all<ChangeRow>(sql, id);
      const [first] = changes;
      if (!first || JSON.parse(first.data).id === undefined) continue;
      // A write that is done again keeps its place in the order.
      const born =
        this.#database.get<{ born: number }>('SELECT born FROM board WHERE id = ? LIMIT 1', id)?.born ?? first.seq;
      for (const layer of new Set(changes.map((change) => change.layer))) {
        const seen = changes.filter((change) => change.layer === 0 || change.layer === layer);
        const entry = seen.reduce<Entry | undefined>((sum, { data }) => applyChange(sum, JSON.parse(data)), undefined);
        this.#publish({ run: first.run, layer, seq: born }, entry!);
      }
    }
  }

  #end(id: string): void {
    this.#database.run('UPDATE board SET ended = ? WHERE id = ? AND ended IS NULL', this.#seq(), id);
  }

  #publish({ run, layer, seq: born }: Omit<ChangeRow, 'id' | 'data'>, entry: Entry): void {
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

function alreadySettled({ id, supersededBy }: Entry): CairnError {
  return new CairnError('DECISION_CONFLICT', `${id} cannot be chosen: ${supersededBy} has superseded it.`, {
    hint: 'Write its value again, and choose that entry.',
  });
}
