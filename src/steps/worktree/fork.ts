import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import type { Fork } from '../../core/events.ts';
import type { Pass } from '../../engine/pass.ts';
import type { Task } from '../../engine/task.ts';
import { Checkout, partsOf } from '../../workspace/checkout.ts';
import { Repository } from '../../workspace/repository.ts';
import { runSetup } from './setup.ts';

export const FORK_FOLDER = 'fork';

/** The worktree that stands in for the project in a fork. It is there from when its `marker` is until `cairn gc`. */
export function forkPaths(runDir: string, { prefix }: Pick<Fork, 'prefix'>) {
  const top = join(runDir, 'worktrees', FORK_FOLDER);
  return { top, dir: resolve(top, prefix), marker: `${top}.whole` };
}

/** Gives the folder that a fork's steps work in, and what makes it ready for the first of them. */
export async function openFork(pass: Pass, fork: Fork) {
  const { project, history } = pass;
  const { top, dir, marker } = forkPaths(pass.dir, fork);
  if (pass.preview) return { dir };

  const repository = await Repository.find(resolve(project.root, history.options.cwd ?? '.'), project.env);
  const checkout = new Checkout(repository, top, pass.scratchDir);
  if (existsSync(marker) && !existsSync(top)) throw folderGone(top, fork);
  if (existsSync(marker)) await checkout.reopen();
  else {
    await checkout.create(partsOf(fork.start).head);
    await checkout.restore(fork.start);
    await checkout.attach(fork.branch);
    mkdirSync(dir, { recursive: true });
    writeFileSync(marker, '');
    for (const warning of fork.warnings) pass.notice(warning);
  }
  if (history.reason !== 'continue')
    pass.notice(`This fork of ${fork.run} works in ${dir}, and lands only on its own branch, ${fork.branch}.`);

  const command = project.config.worktreeSetup;
  const setUpMarker = `${top}.set-up`;
  let settingUp: Promise<void> | undefined;
  const ready = async (task: Task) => {
    if (!command || !task.effect.external || existsSync(setUpMarker)) return;
    await (settingUp ??= runSetup(task, command, dir)
      .then(() => writeFileSync(setUpMarker, ''))
      .finally(() => (settingUp = undefined)));
  };
  return { dir, ready };
}

function folderGone(top: string, { run, stepKey }: Fork): CairnError {
  return new CairnError('FILE_MISSING', `The fork's worktree, ${top}, is gone, and with it the edits of its steps.`, {
    hint: `Put it back, or fork anew with \`cairn fork ${run} --from ${stepKey}\`.`,
  });
}
