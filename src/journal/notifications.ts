import type { Journal, Run } from './journal.ts';

/** Gives those of `keys` that nobody has been told of, and marks them as told. */
export function claimNotifications({ database }: Journal, run: Run, keys: string[]): Promise<Set<string>> {
  const sql = 'INSERT OR IGNORE INTO notifications (run, key) VALUES (?, ?) RETURNING key';
  return database.transaction(() => new Set(keys.filter((key) => database.get(sql, run.number, key))));
}
