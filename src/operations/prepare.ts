import { join, resolve } from 'node:path';
import { plural } from '../core/text.ts';
import type { Workspace } from '../engine/effect.ts';
import type { Pass } from '../engine/pass.ts';
import type { Snapshots } from '../workspace/snapshots.ts';

const PROJECT = '';
const FILES_NAMED = 5;

/** Gives a pass the project as its workspace, and says first what a person should know. */
export async function prepare(pass: Pass, notices: string[]): Promise<Workspace> {
  const { project, history, scratchDir } = pass;
  const dir = resolve(project.root, history.options.cwd ?? '.');
  let opening: Promise<Snapshots> | undefined;
  const snapshots = () =>
    (opening ??= import('../workspace/snapshots.ts').then(
      ({ Snapshots }) => new Snapshots({ dir, env: project.env, objectDir: join(pass.dir, 'objects'), scratchDir }),
    ));

  for (const notice of notices) pass.notice(notice);
  const lastTree = history.trees.get(PROJECT);
  if (lastTree && !pass.preview) {
    const sources = Object.keys(JSON.parse(pass.journal.value(history.sources.get('')!.seq) ?? '{}'));
    const changed = (await (await snapshots()).changedSince(lastTree)).filter((file) => !sources.includes(file));
    if (changed.length > 0) pass.notice(describeEdits(changed));
  }
  return { name: PROJECT, dir, snapshot: async () => (await snapshots()).take() };
}

function describeEdits(files: string[]): string {
  const named = files.slice(0, FILES_NAMED).join(', ') + (files.length > FILES_NAMED ? ', …' : '');
  return `${plural(files.length, 'file')} changed since the run last looked (${named}). Recorded results stand; --redo runs a step again.`;
}
