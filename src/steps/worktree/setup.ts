import { CairnError } from '../../core/errors.ts';
import type { Task } from '../../engine/task.ts';
import { runCommand } from '../../executors/local.ts';
import { siteOf } from '../process-options.ts';

const OUTPUT_IN_MESSAGE = 2_000;

/** It is no step: what it makes is ignored by git, and so must be made again whenever the worktree is. */
export async function runSetup(task: Task, command: string, cwd: string): Promise<void> {
  const { env, root } = task.pass.project;
  const { exitCode, stdout, stderr } = await runCommand(
    { argv: ['sh', '-c', command] },
    siteOf(task, {}, cwd, { ...env, CAIRN_PROJECT: root }),
  );
  if (exitCode === 0) return;
  const output = task.pass.secrets.mask(`${stdout}${stderr}`).trim().slice(-OUTPUT_IN_MESSAGE);
  throw new CairnError(
    'SETUP_FAILED',
    `The worktree's set-up, \`${command}\`, exited with code ${exitCode}.\n${output}`.trimEnd(),
    {
      hint: 'Mend `worktreeSetup` in cairn.config.json, or the `setup` option.',
    },
  );
}
