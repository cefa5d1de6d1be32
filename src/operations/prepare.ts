import { join, resolve } from 'node:path';
import { plural } from '../core/text.ts';
import type { Workspace } from '../engine/effect.ts';
import type { Pass } from '../engine/pass.ts';
import type { Snapshots } from '../workspace/snapshots.ts';

export const PROJECT = '';
const FILES_NAMED = 5;

/** Gives a pass the project as its workspace, and says first what a person should know. */
export async function prepare(pass: Pass, notices: string[], isDedicated = false): Promise<Workspace> {
  const { project, history, scratchDir } = pass;
  const fork = history.fork && (await (await import('../steps/worktree/fork.ts')).openFork(pass, history.fork));
  const dir = fork?.dir ?? resolve(project.root, history.options.cwd ?? '.');
  // Else the workflow's own code would read and write the project.
  if (fork && isDedicated && !pass.preview) process.chdir(dir);
  let opening: Promise<Snapshots> | undefined;
  const snapshots = () =>
    (opening ??= import('../workspace/snapshots.ts').then(
      ({ Snapshots }) => new Snapshots({ dir, env: project.env, objectDir: join(pass.dir, 'objects'), scratchDir }),
    ));

  for (const notice of notices) pass.notice(notice);
  const lastTree = history.trees.get(PROJECT);
  const isHostAtWork = [...history.steps.values()].some(({ wait, result }) => wait?.kind === 'host' && !result);
  if (lastTree && !pass.preview && !isHostAtWork) {
    const sources = Object.keys(JSON.parse(pass.journal.value(history.sources.get('')!.seq) ?? '{}'));
    const changed = (await (await snapshots()).changedSince(lastTree)).filter((file) => !sources.includes(file));
    if (changed.length > 0) pass.notice(describeEdits(changed));
  }
  const snapshot = async () => (await snapshots()).state();
  let firstLook: Promise<void> | undefined;
  return {
    name: PROJECT,
    dir,
    snapshot,
    async ready(task) {
      await fork?.ready?.(task);
      const { external, simulated, files } = task.effect;
      if (!external || simulated) return;
      // A step that may write looks anyway. Without this, a pass of readers would leave a fork no files to start from.
      await (firstLook ??= files!.readOnly
        ? snapshot().then((saw) => void (saw && task.note({ saw })))
        : Promise.resolve());
    },
  };
}

function describeEdits(files: string[]): string {
  const named = files.slice(0, FILES_NAMED).join(', ') + (files.length > FILES_NAMED ? ', …' : '');
  return `${plural(files.length, 'file')} changed since the run last looked (${named}). Recorded results stand; --redo runs a step again.`;
}
