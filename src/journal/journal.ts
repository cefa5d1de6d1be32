import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { RunEvent, StoredEvent } from '../core/events.ts';
import { History } from '../core/history.ts';
import type { Summary } from '../core/summary.ts';
import { Database } from './database.ts';
import { isAlive, type Owner } from './owner.ts';

/** The index entry of a run. Everything else about it is in its events. */
export interface Run {
  number: number;
  id: string;
  createdAt: number;
  activeAt: number;
  /** Absent when no living process drives it. */
  owner: Owner | undefined;
  /** What its events add up to, less the output. Kept only while nothing has happened since its last pass. */
  summary: Summary | undefined;
}

interface RunRow {
  number: number;
  id: string;
  created_at: number;
  active_at: number;
  owner: string | null;
  summary: string | null;
}

export interface Entry {
  event: RunEvent;
  /** The JSON text that lies beside it. */
  value?: string;
}

const PAGE_SIZE = 2000;
const ROWS_PER_INSERT = 50;
const inserts: string[] = [];
/** What a run has on the board: the entries in its scope, and all that it simulated. */
const OF_RUN = 'FROM board WHERE max(run, layer) > 0 AND max(run, layer) = ?1';
const REMOVE_ENTRIES = [
  `DELETE FROM board_changes WHERE id IN (SELECT id ${OF_RUN}) AND max(run, layer) = ?1`,
  `DELETE FROM board_text WHERE rowid IN (SELECT number ${OF_RUN})`,
  `DELETE ${OF_RUN}`,
];

/** The append-only events of all runs. Methods that write belong inside `database.transaction`. */
export class Journal {
  readonly database: Database;
  readonly #stateDir: string;

  static exists(stateDir: string): boolean {
    return existsSync(Database.fileIn(stateDir));
  }

  static async open(stateDir: string): Promise<Journal> {
    return new Journal(await Database.open(stateDir), stateDir);
  }

  private constructor(database: Database, stateDir: string) {
    this.database = database;
    this.#stateDir = stateDir;
  }

  run(id: string): Run | undefined {
    return this.#runs('WHERE id = ?', id)[0];
  }

  /** Newest first. */
  runs({ prefix = '', limit = -1 }: { prefix?: string; limit?: number } = {}): Run[] {
    return this.#runs('WHERE substr(id, 1, length(?1)) = ?1 ORDER BY number DESC LIMIT ?2', prefix, limit);
  }

  /** For logs and whatever else of a run is not an event. */
  dirOf(run: Run): string {
    return join(this.#stateDir, 'runs', String(run.number));
  }

  *events(run: Run, afterSeq = 0): Generator<StoredEvent> {
    // Joining a page in SQL and parsing it once is three times as fast as fetching its rows.
    const sql = `SELECT '[' || group_concat('{"seq":' || seq || ',"at":' || at || ',' || substr(data, 2)) || ']' AS page
                 FROM (SELECT seq, at, data FROM events WHERE run = ? AND seq > ? ORDER BY seq LIMIT ${PAGE_SIZE})`;
    for (let after = afterSeq; ;) {
      const { page } = this.database.get<{ page: string | null }>(sql, run.number, after)!;
      if (page === null) return;
      const events: StoredEvent[] = JSON.parse(page);
      after = events.at(-1)!.seq;
      yield* events;
    }
  }

  /** The decisions, signals and claims after `afterSeq`, without reading the rest. */
  outsideEvents(run: Run, afterSeq: number): StoredEvent[] {
    const sql = `SELECT seq, at, data FROM events WHERE run = ? AND seq > ?
                 AND (data GLOB '{"type":"wait.settled"*' OR data GLOB '{"type":"signal.sent"*'
                      OR data GLOB '{"type":"step.claimed"*') ORDER BY seq`;
    const rows = this.database.all<{ seq: number; at: number; data: string }>(sql, run.number, afterSeq);
    return rows.map(({ seq, at, data }) => ({ ...JSON.parse(data), seq, at }));
  }

  history(run: Run): History {
    return new History(this.events(run));
  }

  /** Applies what has been journaled since `history` was read. */
  catchUp(run: Run, history: History): void {
    for (const event of this.events(run, history.lastSeq)) history.apply(event);
  }

  /** The JSON text that lies beside an event. */
  value(seq: number): string | undefined {
    return (
      this.database.get<{ value: string | null }>('SELECT value FROM events WHERE seq = ?', seq)?.value ?? undefined
    );
  }

  lastOutput(run: Run): string | undefined {
    const sql = "SELECT value FROM events WHERE run = ? AND data ->> 'type' = 'pass.ended' ORDER BY seq DESC LIMIT 1";
    return this.database.get<{ value: string | null }>(sql, run.number)?.value ?? undefined;
  }

  lastSeq(run: Run): number {
    return (
      this.database.get<{ seq: number | null }>('SELECT max(seq) AS seq FROM events WHERE run = ?', run.number)!.seq ??
      0
    );
  }

  lastEvent(run: Run): StoredEvent | undefined {
    const [last] = this.events(run, this.lastSeq(run) - 1);
    return last;
  }

  createRun(id: string): Run {
    this.database.run('INSERT INTO runs (id, created_at, active_at) VALUES (?1, ?2, ?2)', id, Date.now());
    return this.run(id)!;
  }

  append(run: Run, event: RunEvent, value?: string): StoredEvent {
    return this.appendAll(run, [{ event, value }])[0]!;
  }

  appendAll(run: Run, entries: Entry[]): StoredEvent[] {
    const at = Date.now();
    const stored = entries.map(({ event }) => event as StoredEvent);
    for (let first = 0; first < entries.length; first += ROWS_PER_INSERT) {
      const rows = entries.slice(first, first + ROWS_PER_INSERT);
      const texts: (string | null)[] = [];
      for (const { event, value } of rows) texts.push(JSON.stringify(event), value ?? null);
      const lastSeq = this.database.run(insertOf(rows.length), run.number, at, ...texts);
      for (let row = 0; row < rows.length; row++) {
        stored[first + row]!.seq = lastSeq - rows.length + 1 + row;
        stored[first + row]!.at = at;
      }
    }
    return stored;
  }

  /** Setting the same owner again is its heartbeat. */
  setOwner(run: Run, owner: Owner | undefined): void {
    const sql = 'UPDATE runs SET owner = ?, active_at = ?, summary = NULL WHERE number = ?';
    this.database.run(sql, owner ? JSON.stringify(owner) : null, Date.now(), run.number);
  }

  isOwnedBy(run: Run, owner: Owner): boolean {
    return (
      this.database.get("SELECT 1 FROM runs WHERE number = ? AND owner ->> 'token' = ?", run.number, owner.token) !==
      undefined
    );
  }

  keepSummary(run: Run, summary: Summary | undefined): void {
    const json = summary ? JSON.stringify({ ...summary, output: null }) : null;
    this.database.run('UPDATE runs SET summary = ? WHERE number = ?', json, run.number);
  }

  damagedValues(run: Run): number[] {
    const sql = 'SELECT seq FROM events WHERE run = ? AND value IS NOT NULL AND NOT json_valid(value)';
    return this.database.all<{ seq: number }>(sql, run.number).map(({ seq }) => seq);
  }

  /** Has a transaction of its own, and spares a run that was taken up since it was read. */
  async remove(run: Run): Promise<boolean> {
    const isRemoved = await this.database.transaction(() => {
      if (this.run(run.id)?.activeAt !== run.activeAt) return false;
      this.database.run('DELETE FROM events WHERE run = ?', run.number);
      this.database.run('DELETE FROM notifications WHERE run = ?', run.number);
      this.database.run('DELETE FROM outbox WHERE run = ?', run.number);
      for (const sql of REMOVE_ENTRIES) this.database.run(sql, run.number);
      this.database.run('DELETE FROM runs WHERE number = ?', run.number);
      return true;
    });
    if (isRemoved) rmSync(this.dirOf(run), { recursive: true, force: true });
    return isRemoved;
  }

  close(): void {
    this.database.close();
  }

  #runs(clauses: string, ...parameters: (string | number)[]): Run[] {
    return this.database.all<RunRow>(`SELECT * FROM runs ${clauses}`, ...parameters).map((row) => {
      const owner: Owner | null = JSON.parse(row.owner ?? 'null');
      return {
        number: row.number,
        id: row.id,
        createdAt: row.created_at,
        activeAt: row.active_at,
        owner: owner && isAlive(owner, row.active_at) ? owner : undefined,
        summary: row.summary === null ? undefined : JSON.parse(row.summary),
      };
    });
  }
}

function insertOf(rows: number): string {
  return (inserts[rows] ??= `INSERT INTO events (run, at, data, value) VALUES ${Array(rows).fill('(?1, ?2, ?, ?)')}`);
}
