import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, toErrorData } from '../core/errors.ts';
import { Database } from '../journal/database.ts';
import { Journal, type Run } from '../journal/journal.ts';
import { FORMAT_VERSION } from '../journal/migrations.ts';
import { operation } from './operation.ts';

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
