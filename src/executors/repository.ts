import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Environment } from '../core/project.ts';
import { homeOf, inHome, isWithin } from '../process/sandbox/paths.ts';
import { git, withoutLocation } from '../workspace/git.ts';

/** What a sandbox must know of the repository around a workspace. */
export interface Repository {
  top?: string;
  /** What git reads, for a step that may read the workspace. */
  reads: string[];
  /** What `git add` and `git commit` write, in a worktree of Cairn's. */
  writes: string[];
  /** Whatever can make git run a program. */
  protect: string[];
}

export async function inspectRepository(workspace: string, stateDir: string, env: Environment): Promise<Repository> {
  const userConfig = [join(homeOf(env), '.gitconfig'), inHome('.config/git', env)];
  // Where there is no git, there is nothing for it to run.
  const ask = (...args: string[]) =>
    git(args, { cwd: workspace, env: withoutLocation(env) }).then(
      ({ stdout }) => stdout,
      () => '',
    );
  const [places, listing] = await Promise.all([
    ask('rev-parse', '--show-toplevel', '--git-dir', '--git-common-dir'),
    ask('config', '--list', '--show-origin', '--null'),
  ]);
  if (!places) return { reads: [], writes: [], protect: userConfig };

  const [top, own, common] = places.split('\n').map((path) => resolve(workspace, path)) as [string, string, string];
  const named = pathsInSettings(listing, top, env);
  const protect = [
    ...[...userConfig, join(top, '.git'), ...named.configs],
    // A hook may be a link to a script in the workspace.
    ...[join(common, 'hooks'), ...named.hookFolders].flatMap((folder) => [folder, ...hooksIn(folder)]),
    ...submodules(top).map((path) => join(top, path, '.git')),
  ];
  if (!isWithin(top, stateDir)) return { top, reads: [own, common], writes: [], protect: [...protect, own, common] };

  writeFileSync(join(own, 'config.worktree'), '', { flag: 'a' });
  return {
    top,
    reads: [join(top, '.git'), common, ...borrowedObjects(common)],
    writes: [own, join(common, 'objects'), join(common, 'lfs')].filter((path) => existsSync(path)),
    protect: [
      ...protect,
      ...['commondir', 'gitdir', 'config.worktree', 'modules'].map((name) => join(own, name)),
      ...['info', 'pack'].map((name) => join(common, 'objects', name)),
    ],
  };
}

/** Each file that git took settings from, and the paths that those name, whether or not they exist yet. */
function pathsInSettings(listing: string, top: string, env: Environment) {
  const settings = [...listing.matchAll(/file:([^\0]*)\0([^\0\n]*)\n?([^\0]*)/g)].map(([, origin, key, value]) => ({
    file: resolve(top, origin!),
    key: key!,
    path: value!.replace(/^~(?=\/)/, homeOf(env)),
  }));
  const includes = settings.filter(({ key }) => /^include(if\..*)?\.path$/.test(key));
  return {
    configs: [...settings.map(({ file }) => file), ...includes.map(({ file, path }) => resolve(dirname(file), path))],
    hookFolders: settings
      .filter(({ key, path }) => key === 'core.hookspath' && path)
      .map(({ path }) => resolve(top, path)),
  };
}

function borrowedObjects(gitDir: string): string[] {
  const file = join(gitDir, 'objects/info/alternates');
  const lines = (existsSync(file) && readFileSync(file, 'utf8').match(/^[^#\n].*/gm)) || [];
  return lines.map((line) => resolve(gitDir, 'objects', line));
}

function hooksIn(folder: string): string[] {
  const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
  return names.filter((name) => !name.endsWith('.sample')).map((name) => join(folder, name));
}

function submodules(top: string): string[] {
  const file = join(top, '.gitmodules');
  return (existsSync(file) && readFileSync(file, 'utf8').match(/(?<=^\s*path\s*=\s*)\S.*/gm)) || [];
}
