import type { Task } from '../../engine/task.ts';
import { runCommand } from '../../executors/local.ts';
import { checkSetup } from '../../executors/setup.ts';
import { siteOf } from '../process-options.ts';

/** It is no step: what it makes is ignored by git, and so must be made again whenever the worktree is. */
export async function runSetup(task: Task, command: string, cwd: string): Promise<void> {
  const { env, root } = task.pass.project;
  const output = await runCommand(
    { argv: ['sh', '-c', command] },
    siteOf(task, {}, cwd, { ...env, CAIRN_PROJECT: root }),
  );
  checkSetup(command, output, task.pass.secrets);
}
