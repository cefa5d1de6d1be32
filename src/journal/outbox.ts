import type { Journal, Run } from './journal.ts';

/** Longer than one request may take. */
const HOLD_MS = 30_000;
const LAST_SEQ = '(SELECT max(seq) FROM events WHERE run = outbox.run)';

/** How far each run has been sent to one address. What there is to send is read from the journal. */
export class Outbox {
  readonly #journal: Journal;
  readonly #url: string;

  /** Drops what was meant for any other address. */
  static keepOnly({ database }: Journal, urls: string[]): Promise<unknown> {
    const sql = 'DELETE FROM outbox WHERE url NOT IN (SELECT value FROM json_each(?))';
    return database.transaction(() => database.run(sql, JSON.stringify(urls)));
  }

  constructor(journal: Journal, url: string) {
    this.#journal = journal;
    this.#url = url;
  }

  /** What happens in the run after `seq` is to be sent. */
  add(run: Run, seq: number): Promise<unknown> {
    return this.#write('INSERT OR IGNORE INTO outbox (url, run, sent) VALUES (?1, ?2, ?3)', run, seq);
  }

  /** The runs with something to send, newest first. */
  due(): Run[] {
    const sql = `SELECT id FROM outbox JOIN runs ON number = run WHERE url = ? AND sent < ${LAST_SEQ} ORDER BY run DESC`;
    return this.#journal.database.all<{ id: string }>(sql, this.#url).flatMap(({ id }) => this.#journal.run(id) ?? []);
  }

  /** Keeps other processes from sending the same, and gives the last event sent. Gives nothing if one is at it. */
  async take(run: Run): Promise<number | undefined> {
    const sql = `UPDATE outbox SET taken_at = ?3 WHERE url = ?1 AND run = ?2 AND abs(?3 - taken_at) > ${HOLD_MS} RETURNING sent`;
    return (await this.#write<{ sent: number }>(sql, run, Date.now()))?.sent;
  }

  advance(run: Run, seq: number): Promise<unknown> {
    return this.#write('UPDATE outbox SET sent = ?3, taken_at = ?4 WHERE url = ?1 AND run = ?2', run, seq, Date.now());
  }

  /** A run that has ended, and is all sent, comes back only if it is resumed while telemetry is on. */
  async release(run: Run): Promise<void> {
    const last = this.#journal.lastEvent(run);
    const hasEnded = last?.type === 'pass.ended' && last.status !== 'waiting' && last.status !== 'interrupted';
    const remove = `DELETE FROM outbox WHERE url = ?1 AND run = ?2 AND sent >= ${LAST_SEQ} RETURNING run`;
    if (hasEnded && (await this.#write(remove, run))) return;
    await this.#write('UPDATE outbox SET taken_at = 0 WHERE url = ?1 AND run = ?2', run);
  }

  #write<Row>(sql: string, run: Run, ...parameters: number[]): Promise<Row | undefined> {
    const { database } = this.#journal;
    return database.transaction(() => database.get<Row>(sql, this.#url, run.number, ...parameters));
  }
}
