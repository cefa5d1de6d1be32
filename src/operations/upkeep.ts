import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, toErrorData } from '../core/errors.ts';
import { alreadyRunning } from '../engine/claim.ts';
import { Database } from '../journal/database.ts';
import { Journal, type Run } from '../journal/journal.ts';
import { FORMAT_VERSION } from '../journal/migrations.ts';
import { clearAway } from './changes.ts';
import { typedDuration } from './duration.ts';
import { briefSummaryOf, findRun, RUN_FIELD } from './find.ts';
import { operation } from './operation.ts';
import { freshTallies } from './stats.ts';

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
    const removed: string[] = [];
    for (const run of chosen) {
      if (journal.run(run.id)?.activeAt !== run.activeAt) continue;
      keptRefs.push(...(await clearAway({ journal, run }, store)));
      if (await journal.remove(run)) removed.push(run.id);
    }
    await journal.database.shrink();
    return { removed, keptRefs, dryRun };
  },
});

export const stateCheck = operation({
  summary: 'Check that the journal is whole, and try its migrations on a copy.',
  fields: {},
  async handle(_input, { store: { stateDir } }) {
    const file = Database.fileIn(stateDir);
    const report = {
      ok: true,
      file,
      format: null as number | null,
      latestFormat: FORMAT_VERSION,
      runs: 0,
      problems: [] as string[],
    };
    if (!existsSync(file)) return report;

    const database = new Database(file);
    let copyDir: string | undefined;
    try {
      database.refuseNewer();
      report.format = database.version;
      const findings = database.all<{ integrity_check: string }>('PRAGMA integrity_check');
      report.problems = findings.map((row) => row.integrity_check).filter((finding) => finding !== 'ok');
      if (report.format < FORMAT_VERSION) {
        copyDir = mkdtempSync(join(stateDir, 'journal.db-check-'));
        database.run('VACUUM INTO ?', Database.fileIn(copyDir));
      }
      const journal = await Journal.open(copyDir ?? stateDir);
      const runs = journal.runs();
      report.runs = runs.length;
      report.problems.push(...runs.flatMap((run) => problemsOf(journal, run)));
      journal.close();
    } catch (error) {
      if (hasCode(error, 'STORE_TOO_NEW')) throw error;
      report.problems.push(toErrorData(error).message);
    } finally {
      database.close();
      if (copyDir) rmSync(copyDir, { recursive: true });
    }
    return { ...report, ok: report.problems.length === 0 };
  },
});

function problemsOf(journal: Journal, run: Run): string[] {
  try {
    journal.history(run);
    return journal.damagedValues(run).map((seq) => `Run ${run.id}: the value of event ${seq} is not JSON.`);
  } catch (error) {
    return [`Run ${run.id}: its events cannot be read (${toErrorData(error).message}).`];
  }
}
