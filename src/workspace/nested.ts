import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { git, type GitOptions } from './git.ts';

/** The folders that the index holds as a commit of another repository. */
export async function nestedRepositories(repository: GitOptions): Promise<string[]> {
  const { stdout } = await git(['ls-files', '--stage', '-z'], repository);
  const paths = [...stdout.matchAll(/(?:^|\0)160000 [^\t]+\t([^\0]+)/g)].map(([, path]) => path!);
  // Such a name could not be left out by a pathspec.
  if (paths.some((path) => path.includes('\ufffd')))
    throw new Error('A nested repository has a name that is not UTF-8.');
  return paths;
}

/** The repositories that `git init` or `git clone` made here. A submodule has a file in place of a `.git` folder. */
export async function embeddedRepositories(repository: GitOptions): Promise<string[]> {
  const { stdout } = await git(['ls-files', '--others', '--exclude-standard', '-z'], repository);
  const unborn = stdout.split('\0').flatMap((path) => (path.endsWith('/') ? path.slice(0, -1) : []));
  return [...(await nestedRepositories(repository)), ...unborn].filter((path) =>
    existsSync(join(repository.cwd, path, '.git', 'HEAD')),
  );
}

/** Told by the files' times, since git would obey a config in there that a confined step may have written. */
export async function editedSubmodules(repository: GitOptions, since: number): Promise<string[]> {
  const { globSync } = await import('tinyglobby');
  return (await nestedRepositories(repository)).filter((path) =>
    globSync('**', {
      cwd: join(repository.cwd, path),
      ignore: ['**/.git'],
      dot: true,
      absolute: true,
      followSymbolicLinks: false,
    }).some((file) => Math.floor(lstatSync(file).ctimeMs) > since),
  );
}

/** Has the next `git add` take the files of these repositories, as it does in any folder that the index has a file in. */
export async function openUp(repository: GitOptions, folders: string[]): Promise<void> {
  const { stdout: empty } = await git(['hash-object', '--stdin'], { ...repository, stdin: '' });
  const stdin = folders.map((path) => `100644 ${empty}\t${path}/.cairn-stand-in\0`).join('');
  await git(['update-index', '--replace', '-z', '--index-info'], { ...repository, stdin });
}
