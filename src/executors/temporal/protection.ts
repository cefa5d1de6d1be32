import { join, relative } from 'node:path';
import type { Project } from '../../core/project.ts';
import { realPath } from '../../process/sandbox/mounts.ts';
import { isWithin } from '../../process/sandbox/paths.ts';
import { PROTECTED_NAMES } from '../../process/sandbox/protected.ts';
import { inspectRepository } from '../repository.ts';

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
