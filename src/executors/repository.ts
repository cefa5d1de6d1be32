import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type Environment, homeOf, inHome, isWithin } from '../process/sandbox/paths.ts';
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
  const [places, settings] = await Promise.all([
    ask('rev-parse', '--show-toplevel', '--git-dir', '--git-common-dir', '--git-path', 'hooks'),
    ask('config', '--list', '--show-origin', '--null'),
  ]);
  if (!places) return { reads: [], writes: [], protect: userConfig };

  const [top, own, common, hooks] = places.split('\n').map((path) => resolve(workspace, path)) as [
    string,
    string,
    string,
    string,
  ];
  const protect = [
    ...[...userConfig, join(top, '.git'), hooks],
    ...configFiles(settings, top, env),
    // A hook may be a link to a script in the workspace.
    ...(existsSync(hooks)
      ? readdirSync(hooks)
          .map((name) => join(hooks, name))
          .filter((path) => !path.endsWith('.sample'))
      : []),
    ...submodules(top).map((path) => join(top, path, '.git')),
  ];
  if (!isWithin(top, stateDir)) return { top, reads: [own, common], writes: [], protect: [...protect, own, common] };

  writeFileSync(join(own, 'config.worktree'), '', { flag: 'a' });
  return {
    top,
    reads: [join(top, '.git'), common],
    writes: [own, join(common, 'objects'), join(common, 'lfs')].filter((path) => existsSync(path)),
    protect: [
      ...protect,
      ...['commondir', 'gitdir', 'config.worktree', 'modules'].map((name) => join(own, name)),
      ...['info', 'pack'].map((name) => join(common, 'objects', name)),
    ],
  };
}

/** Each file that git took settings from, and each that those include, whether or not it exists yet. */
function configFiles(listing: string, top: string, env: Environment): string[] {
  return [...listing.matchAll(/file:([^\0]*)\0([^\0\n]*)\n?([^\0]*)/g)].flatMap(([, origin, key, value]) => {
    const file = resolve(top, origin!);
    if (!/^include(if\..*)?\.path$/.test(key!)) return file;
    return [file, resolve(dirname(file), value!.replace(/^~(?=\/)/, homeOf(env)))];
  });
}

function submodules(top: string): string[] {
  const file = join(top, '.gitmodules');
  return (existsSync(file) && readFileSync(file, 'utf8').match(/(?<=^\s*path\s*=\s*)\S.*/gm)) || [];
}
