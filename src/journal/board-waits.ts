import type { BoardQuery } from '../core/board.ts';
import type { Wait } from '../core/events.ts';
import { summarize } from '../core/summary.ts';
import { BoardReader } from './board-reader.ts';
import type { Journal, Run } from './journal.ts';

/** The proposal of a wait of the kind `board`. */
type Awaiting = BoardQuery & { simulated?: true };

/** The ids of the runs that have no process, and wait for something that the board now has. */
export function runsToContinue(journal: Journal): string[] {
  // A run with an owner looks for itself, a last time in the transaction that lets it go.
  const sql = `SELECT id FROM runs WHERE owner IS NULL AND (summary IS NULL OR instr(summary, '"kind":"board"'))`;
  const runs = journal.database.all<{ id: string }>(sql).flatMap(({ id }) => journal.run(id) ?? []);
  const isDue = (run: Run) => {
    const { status, waits } = run.summary ?? summarize(run.id, journal.history(run));
    return status === 'waiting' && waits.some((wait) => wait.kind === 'board' && isMet(journal, run, wait));
  };
  return runs.filter(isDue).map(({ id }) => id);
}

function isMet({ database }: Journal, run: Run, { proposal }: Wait): boolean {
  const { simulated, ...query } = proposal as Awaiting;
  return new BoardReader(database, { run, simulated }).versions({ ...query, limit: 1 }).length > 0;
}
