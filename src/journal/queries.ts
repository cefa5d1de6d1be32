import type { StoredEvent } from '../core/events.ts';
import type { Journal, Run } from './journal.ts';

/** Up to `limit` events of a run, after its first `count`. */
export function eventsFrom(journal: Journal, run: Run, count: number, limit: number): StoredEvent[] {
  const sql = 'SELECT seq FROM events WHERE run = ? ORDER BY seq LIMIT 1 OFFSET ?';
  const first = journal.database.get<{ seq: number }>(sql, run.number, count);
  const events: StoredEvent[] = [];
  for (const event of first ? journal.events(run, first.seq - 1) : []) if (events.push(event) === limit) break;
  return events;
}

/**
 * Newest first. Going by number keeps pages apart while runs come and go. A run with no summary cannot be told from
 * the index, and so passes any filter.
 */
export function* runsBefore(journal: Journal, number: number, { status = '', search = '' }): Generator<Run> {
  // SQLite lowers the case of ASCII alone.
  const [words = ''] = /[ -~]+/.exec(search) ?? [];
  const sql = `SELECT id FROM runs WHERE number < ?1 AND (summary IS NULL OR ?2 IN ('', summary ->> 'status')
               AND instr(lower(id || ' ' || (summary ->> 'workflow')), ?3)) ORDER BY number DESC LIMIT 1`;
  for (let run: Run | undefined, before = number; ; before = run.number) {
    const row = journal.database.get<{ id: string }>(sql, before, status, words);
    if (!(run = row && journal.run(row.id))) return;
    yield run;
  }
}

/** Newest first. */
export function runsThatMayWait(journal: Journal): Run[] {
  return runs(journal, `summary IS NULL OR instr(summary, '"waits":[{') ORDER BY number DESC`);
}

/** The runs that no process drives, and that are not known to have ended. */
export function pausedRuns(journal: Journal): Run[] {
  const isPaused = "summary IS NULL OR summary ->> 'status' IN ('waiting', 'interrupted')";
  return runs(journal, isPaused).filter(({ owner }) => !owner);
}

/** Whether a schedule or a routine started the run. */
export function wasFired({ database }: Journal, run: Run): boolean {
  return database.get("SELECT 1 FROM firings WHERE data ->> 'runId' = ?", run.id) !== undefined;
}

function runs(journal: Journal, clauses: string, ...parameters: number[]): Run[] {
  const rows = journal.database.all<{ id: string }>(`SELECT id FROM runs WHERE ${clauses}`, ...parameters);
  return rows.flatMap(({ id }) => journal.run(id) ?? []);
}
