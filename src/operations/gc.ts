import { alreadyRunning } from '../engine/claim.ts';
import type { Run } from '../journal/journal.ts';
import { typedDuration } from './duration.ts';
import { briefSummaryOf, findRun, RUN_FIELD } from './find.ts';
import { operation } from './operation.ts';
import { freshTallies } from './stats.ts';
import { addressOf } from './temporal/address.ts';

export const gc = operation({
  summary: 'Remove old runs that succeeded or were cancelled, with their logs.',
  fields: {
    run: { ...RUN_FIELD, description: 'Remove this run, whatever its age and status.' },
    olderThan: { type: 'string', description: 'Only runs untouched for this long (default 30d).' },
    all: { type: 'boolean', description: 'Also runs that failed, wait or were interrupted.' },
    dryRun: { type: 'boolean', description: 'List them, and remove nothing.' },
  },
  positional: ['run'],
  async handle({ run: reference, olderThan = '30d', all, dryRun = false }, { store }) {
    const cutoff = Date.now() - typedDuration(olderThan, '--older-than');
    const named = reference === undefined ? undefined : (await findRun(store, reference)).run;
    if (named?.owner) throw alreadyRunning(named);
    const journal = await store.journalIfAny();
    const keptRefs: string[] = [];
    if (!journal) return { removed: [], keptRefs, dryRun };

    const isDone = (run: Run) => ['succeeded', 'cancelled'].includes(briefSummaryOf({ journal, run }).status);
    const chosen = named
      ? [named]
      : journal.runs().filter((run) => !run.owner && run.activeAt <= cutoff && (all || isDone(run)));
    if (dryRun) return { removed: chosen.map(({ id }) => id), keptRefs, dryRun };
    // Failures are kept longer than successes, so a success rate must not depend on what is left.
    await freshTallies(store);
    const { clearAway } = await import('./changes/clear-away.ts');
    const removed: string[] = [];
    for (const run of chosen) {
      if (journal.run(run.id)?.activeAt !== run.activeAt) continue;
      const address = addressOf(journal.history(run).options, {});
      if (address) await (await import('./temporal/clear-up.ts')).tryToWithdraw({ journal, run }, address, store);
      keptRefs.push(...(await clearAway({ journal, run }, store)));
      if (await journal.remove(run)) removed.push(run.id);
    }
    await journal.database.shrink();
    return { removed, keptRefs, dryRun };
  },
});
