import type { ErrorData } from '../core/errors.ts';
import type { Database, Parameter } from './database.ts';
import { isAlive, type Owner } from './owner.ts';

export type TriggerKind = 'schedule' | 'routine';

/** A schedule or a routine: something that starts runs. */
export interface Trigger<Data = unknown> {
  /** Never used again, unlike its name. */
  number: number;
  name: string;
  /** When it is next due. Only a schedule that is active has such a time. */
  dueAt: number | null;
  data: Data;
}

/** What came of one tick or one event. */
export interface Firing {
  trigger: number;
  /** The tick's time, or the delivery's id. A trigger has one firing for each. */
  key: string;
  at: number;
  status: 'starting' | 'started' | 'failed' | 'skipped' | 'missed' | 'completed';
  runId?: string;
  note?: string;
  error?: ErrorData;
  /** While it is starting: the process that starts it, and the event as JSON. */
  owner?: Owner;
  payload?: string;
}

/** Methods that write belong inside `database.transaction`. */
export class TriggerTable<Data> {
  readonly database: Database;
  readonly kind: TriggerKind;

  constructor(database: Database, kind: TriggerKind) {
    this.database = database;
    this.kind = kind;
  }

  all(): Trigger<Data>[] {
    return this.#select('ORDER BY name');
  }

  named(name: string): Trigger<Data> | undefined {
    return this.#select('AND name = ?', name)[0];
  }

  numbered(number: number): Trigger<Data> | undefined {
    return this.#select('AND number = ?', number)[0];
  }

  due(now: number): Trigger<Data>[] {
    return this.#select('AND due_at <= ? ORDER BY due_at', now);
  }

  add(name: string, dueAt: number | null, data: Data): Trigger<Data> {
    const sql = 'INSERT INTO triggers (kind, name, due_at, data) VALUES (?, ?, ?, ?)';
    return { number: this.database.run(sql, this.kind, name, dueAt, JSON.stringify(data)), name, dueAt, data };
  }

  update({ number, dueAt, data }: Trigger<Data>): void {
    this.database.run('UPDATE triggers SET due_at = ?, data = ? WHERE number = ?', dueAt, JSON.stringify(data), number);
  }

  remove({ number }: Trigger): void {
    this.database.run('DELETE FROM firings WHERE trigger = ?', number);
    this.database.run('DELETE FROM triggers WHERE number = ?', number);
  }

  /** Replaces an earlier firing of the same key. */
  record(firing: Firing): Firing {
    const sql = `INSERT INTO firings (trigger, key, at, status, data) SELECT number, ?2, ?3, ?4, ?5 FROM triggers
                 WHERE number = ?1 ON CONFLICT DO UPDATE SET at = ?3, status = ?4, data = ?5`;
    this.database.run(sql, firing.trigger, firing.key, firing.at, firing.status, JSON.stringify(firing));
    return firing;
  }

  firing({ number }: Trigger, key: string): Firing | undefined {
    return this.#firings('trigger = ? AND key = ?', number, key)[0];
  }

  /** Newest first. */
  firings({ number }: Trigger, limit: number): Firing[] {
    return this.#firings('trigger = ? ORDER BY at DESC, rowid DESC LIMIT ?', number, limit);
  }

  /** The latest firings that have a run, or are about to. */
  starts({ number }: Trigger, limit: number): Firing[] {
    return this.#firings("trigger = ? AND status IN ('starting', 'started') ORDER BY at DESC LIMIT ?", number, limit);
  }

  /** The firings of either kind whose process died before it saw their run begin. */
  abandoned(): Firing[] {
    return this.#firings("status = 'starting'").filter(({ owner, at }) => !isAlive(owner!, at));
  }

  /** Forgets all but the latest `count` of the ticks that started nothing. */
  trim({ number }: Trigger, count: number): void {
    const sql = `DELETE FROM firings WHERE rowid IN (SELECT rowid FROM firings
                 WHERE trigger = ? AND status IN ('skipped', 'missed') ORDER BY at DESC LIMIT -1 OFFSET ?)`;
    this.database.run(sql, number, count);
  }

  #select(clauses: string, ...parameters: Parameter[]): Trigger<Data>[] {
    const sql = `SELECT number, name, due_at AS dueAt, data FROM triggers WHERE kind = ? ${clauses}`;
    const rows = this.database.all<Trigger<string>>(sql, this.kind, ...parameters);
    return rows.map((row) => ({ ...row, data: JSON.parse(row.data) }));
  }

  #firings(clauses: string, ...parameters: Parameter[]): Firing[] {
    const rows = this.database.all<{ data: string }>(`SELECT data FROM firings WHERE ${clauses}`, ...parameters);
    return rows.map(({ data }) => JSON.parse(data));
  }
}
