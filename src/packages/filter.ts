import { join } from 'node:path';
import ignore from 'ignore';
import { pathWithin } from '../workspace/paths.ts';
import { isFile, readText } from '../workspace/text-file.ts';

/** Whether to leave out a file or folder. It is given the path on disk, and for a folder a final slash. */
export type Filter = (file: string) => boolean;

/** What the ignore files from `root` down, and the `files` of package.json, leave out of `dir`. */
export function authorsFilter(dir: string, root: string, files: string[] | undefined): Filter {
  if (files) return listFilter(dir, files);
  const read = new Map<string, ReturnType<typeof ignore>>();
  const rulesIn = (folder: string) => {
    if (!read.has(folder)) {
      const lists = ['.gitignore', '.npmignore'].map((name) => join(folder, name)).filter(isFile);
      read.set(folder, ignore().add(lists.map((list) => readText(list)).join('\n')));
    }
    return read.get(folder)!;
  };
  const isIgnored = (top: string, file: string) => {
    const parts = pathWithin(top, file)!.split('/');
    const slash = file.endsWith('/') ? '/' : '';
    const verdicts = parts.map((_, at) =>
      rulesIn(join(top, ...parts.slice(0, at))).test(parts.slice(at).join('/') + slash),
    );
    return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored === true;
  };
  // A folder that the project ignores as a whole is no part of it.
  const top = pathWithin(root, dir) && !isIgnored(root, `${dir}/`) ? root : dir;
  return (file) => /(?:^|\/)\./.test(pathWithin(dir, file)!) || isIgnored(top, file);
}

function listFilter(dir: string, files: string[]): Filter {
  const anchored = (pattern: string) => pattern.replace(/^!?(?:\.?\/)?/, '/');
  const patterns = files.filter((pattern) => !pattern.startsWith('!')).map(anchored);
  const wanted = ignore().add(['/readme*', '/license*', '/changelog*', '/SKILL.md', ...patterns]);
  const excepted = ignore().add(files.filter((pattern) => pattern.startsWith('!')).map(anchored));
  const tops = ignore().add(patterns.map((pattern) => `/${pattern.split('/')[1]}`));
  return (file) => {
    const path = pathWithin(dir, file)!;
    return file.endsWith('/') ? !tops.ignores(path) : !wanted.ignores(path) || excepted.ignores(path);
  };
}
