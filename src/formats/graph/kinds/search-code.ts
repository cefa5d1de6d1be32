import { resolve } from 'node:path';
import { CairnError } from '../../../core/errors.ts';
import { Branch } from '../../../engine/branch.ts';
import { perform } from '../../../engine/perform.ts';
import type { Task } from '../../../engine/task.ts';
import { siteOf, withDefaultTimeout } from '../../../steps/process-options.ts';
import { asText } from '../expressions.ts';
import { ATTEMPTS, PROCESS, text } from '../fields.ts';
import { kind } from '../kind.ts';

const MAX_MATCHES_IN_FILE = 50;
const MAX_LINE_LENGTH = 500;
const GREP = 'git grep --no-index --exclude-standard --no-color --no-column -I -n -z -P -e'.split(' ');

export const searchCode = kind({
  fields: {
    searchCode: text.describe('A regular expression. The output lists the matching lines as { path, line, text }.'),
    glob: text.optional().describe('Only files that match this, such as *.ts or src/**.'),
    cwd: PROCESS.cwd,
    ...ATTEMPTS,
  },
  async run({ searchCode: pattern, glob, cwd = '.', ...options }, { label }) {
    const branch = Branch.current('searchCode');
    const { pass, setting } = branch;
    const output = await perform(branch, {
      kind: 'exec',
      identity: ['searchCode', pattern, glob, cwd],
      title: label,
      request: { pattern, glob, cwd },
      options: withDefaultTimeout(pass, options),
      external: true,
      files: { workspace: setting.workspace, readOnly: true },
      isStale: (since) => since.files,
      admit: (task) => pass.slots.acquire(task.signal),
      run: (task) => grep(task, asText(pattern), resolve(setting.workspace.dir, cwd), glob),
    });
    return { output };
  },
});

async function grep(task: Task, pattern: string, dir: string, glob = '**') {
  const [{ runCommand }, picomatch] = await Promise.all([import('../../../executors/local.ts'), import('picomatch')]);
  const site = siteOf(task, { silence: Infinity }, dir, task.pass.project.env);
  const { stdout, stderr, exitCode } = await runCommand({ argv: [...GREP, pattern] }, site);
  // 1 means that nothing matched.
  if (exitCode !== 0 && exitCode !== 1) throw new CairnError('COMMAND_FAILED', `The search failed: ${stderr.trim()}`);

  const isWanted = picomatch.default(glob, { dot: true, basename: !glob.includes('/') });
  const counts = new Map<string, number>();
  return stdout.split('\n').flatMap((row) => {
    const [path = '', line, content] = row.split('\0');
    if (content === undefined || !isWanted(path)) return [];
    counts.set(path, (counts.get(path) ?? 0) + 1);
    const shown = task.pass.secrets.mask(content).trimEnd().slice(0, MAX_LINE_LENGTH).toWellFormed();
    return counts.get(path)! > MAX_MATCHES_IN_FILE ? [] : [{ path, line: Number(line), text: shown }];
  });
}
