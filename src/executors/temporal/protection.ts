import { join, relative } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import type { Project } from '../../core/project.ts';
import { realPath } from '../../process/sandbox/mounts.ts';
import { isWithin } from '../../process/sandbox/paths.ts';
import { covers } from '../../process/sandbox/profile.ts';
import { PROTECTED_NAMES } from '../../process/sandbox/protected.ts';
import type { Repository } from '../../workspace/repository.ts';
import { inspectRepository } from '../repository.ts';
import { changesIn } from './changes.ts';
import type { Edits } from './protocol.ts';

/**
 * What a confined step may not write in a checkout of the coordinator's. A worker cannot work that out: its root is its
 * own clone, and its git has other settings and hooks.
 */
export async function protectedIn(top: string, workspace: string, project: Project): Promise<string[]> {
  const { root, stateDir, env } = project;
  const { protect } = await inspectRepository(workspace, stateDir, env);
  const named = [workspace, root].flatMap((dir) => PROTECTED_NAMES.map((name) => join(dir, name)));
  const paths = [...named, stateDir, ...protect];
  const targets = paths
    .flatMap((path) => realPath(path) ?? [])
    .map((path) => join(top, relative(realPath(top)!, path)));
  return [...new Set([...paths, ...targets])].filter(
    (path) => isWithin(path, top) && !isWithin(workspace, path) && !isWithin(path, join(top, '.git')),
  );
}

/** The sandbox guards a copy's files, but edits can also be made in its index. */
export async function refuseTrespass(
  repository: Repository,
  { base, commit }: Edits,
  guarded: string[],
): Promise<void> {
  const changes = await changesIn(repository, ['diff-tree', base.commit, commit]);
  for (const { path, blob, isNew } of changes.filter((each) => covers(guarded, join(base.top, each.path)))) {
    // An agent's own sandbox makes empty stand-ins.
    if (isNew && (await repository.read(['cat-file', '-s', blob], { accept: [0, 128] })) === '0') continue;
    throw new CairnError('SANDBOX_REFUSED', `Its edits change ${path}, which is protected, and none was applied.`, {
      hint: "A step that is meant to change it needs `sandbox: 'none'`.",
    });
  }
}
