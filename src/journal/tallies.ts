import { setImmediate as nextTurn } from 'node:timers/promises';
import { digest } from '../core/key.ts';
import { Tallier, type Tally } from '../core/tally.ts';
import type { Journal, Run } from './journal.ts';

/** How long tallying may keep a server from its other requests. */
const SLICE_MS = 100;

/** `reporter` is the name of the token that it came with, or `null` for a run of this store. */
export type KeptTally = Tally & { reporter: string | null };

/** A row for each run: those of this store, also once they are removed, and those that others have reported. */
export class Tallies {
  readonly #journal: Journal;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  /** Names a run among those of all stores, and tells nothing about it. */
  idOf({ id, createdAt }: Run): string {
    const { salt } = this.#journal.database.get<{ salt: string }>('SELECT salt FROM store')!;
    return digest(`${salt} ${createdAt} ${id}`);
  }

  /** Reads only the runs in which something has happened since they were last tallied. */
  async refresh(): Promise<void> {
    const { database } = this.#journal;
    const sql = `SELECT runs.id FROM runs LEFT JOIN tallies ON tallies.run = runs.number
                 WHERE running OR revision IS NOT (SELECT max(seq) FROM events WHERE run = runs.number)`;
    for (const due = database.all<{ id: string }>(sql); due.length > 0; await nextTurn()) {
      const fresh: [Run, Tally][] = [];
      for (const until = performance.now() + SLICE_MS; due.length > 0 && performance.now() < until;) {
        const run = this.#journal.run(due.pop()!.id);
        const tally = run && this.tally(run);
        if (tally) fresh.push([run, tally]);
      }
      await database.transaction(() => fresh.forEach(([run, tally]) => this.#keep(tally, run.number, null)));
    }
  }

  /** Oldest first. */
  since(time: number): KeptTally[] {
    const sql = `SELECT '[' || coalesce(group_concat(data), '') || ']' AS list
                 FROM (SELECT data FROM tallies WHERE started_at >= ? ORDER BY started_at)`;
    return JSON.parse(this.#journal.database.get<{ list: string }>(sql, time)!.list);
  }

  receive(tally: Tally, reporter: string): Promise<void> {
    return this.#journal.database.transaction(() => this.#keep(tally, null, reporter));
  }

  /** Gives how many runs it had reported. */
  forget(reporter: string): Promise<number> {
    const { database } = this.#journal;
    const sql = "DELETE FROM tallies WHERE data ->> 'reporter' = ? RETURNING id";
    return database.transaction(() => database.all(sql, reporter).length);
  }

  tally(run: Run): Tally | undefined {
    try {
      const tally = new Tallier(this.#journal.events(run)).tally(this.idOf(run));
      const isOrphan = tally.status === 'running' && !this.#journal.run(run.id)?.owner;
      return isOrphan ? { ...tally, status: 'interrupted' } : tally;
    } catch {
      // It was removed meanwhile, or is damaged, which `state check` tells. The other runs still count.
      return undefined;
    }
  }

  /** An older tally never replaces a newer one, nor a report the store's own. */
  #keep(tally: Tally, run: number | null, reporter: string | null): void {
    const sql = `INSERT INTO tallies (id, run, revision, running, started_at, data) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                 ON CONFLICT (id) DO UPDATE SET run = ?2, revision = ?3, running = ?4, data = ?6
                 WHERE ?3 >= revision AND (?2 IS NOT NULL OR run IS NULL)`;
    const { id, revision, status, startedAt } = tally;
    const data = JSON.stringify({ ...tally, reporter });
    this.#journal.database.run(sql, id, run, revision, Number(status === 'running'), startedAt, data);
  }
}
