import type { Journal, Run } from './journal.ts';

const VALUES_AT_ONCE = 256;
const MAX_BYTES = 8 * 1024;

/** Reads a run's values. A replay wants them in order, so the small ones that follow come with the same query. */
export function readingAhead(journal: Journal, run: Run): (seq: number) => string | undefined {
  const sql = `SELECT seq, iif(octet_length(value) <= ${MAX_BYTES}, value, NULL) AS value
               FROM events WHERE run = ? AND seq >= ? ORDER BY seq LIMIT ${VALUES_AT_ONCE}`;
  const ahead = new Map<number, string | null>();
  let furthest = 0;
  return (seq) => {
    if (seq > furthest) {
      ahead.clear();
      for (const row of journal.database.all<{ seq: number; value: string | null }>(sql, run.number, seq))
        ahead.set((furthest = row.seq), row.value);
    }
    return ahead.get(seq) ?? journal.value(seq);
  };
}
