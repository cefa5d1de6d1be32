import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { escapePath, globSync } from 'tinyglobby';
import { digest } from '../core/key.ts';
import { fingerprintOf } from './fingerprints.ts';
import { pathWithin, portablePath } from './paths.ts';

export interface FileSet {
  /** Covers the files' paths and bytes. */
  content: string;
  /** Also differs if one of them was written and then put back. */
  stamp: string;
  /** The globs that match no file. */
  unmatched: string[];
}

/** The files that globs name, as they are now. Those that begin with `!` leave files out. */
export function readFileSet(cwd: string, globs: readonly string[], stateDir: string): FileSet {
  const excluded = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const state = pathWithin(cwd, stateDir);
  const ignore = [...excluded, '**/.git', '**/.cairn', ...(state === undefined ? [] : [`${escapePath(state)}/runs`])];
  const match = (glob: string) => {
    // A path such as app/[id]/page.tsx means itself.
    const found = statSync(resolve(cwd, glob), { throwIfNoEntry: false });
    if (found?.isFile()) return [portablePath(cwd, resolve(cwd, glob))];
    const modules = glob.includes('node_modules') ? [] : ['**/node_modules'];
    return globSync(found ? escapePath(glob) : glob, { cwd, dot: true, ignore: [...ignore, ...modules] });
  };
  const included = globs.filter((glob) => !glob.startsWith('!'));
  const matches = included.map(match);
  const paths = [...new Set(matches.flat())].sort();
  const prints = paths.map((path) => fingerprintOf(resolve(cwd, path)));
  return {
    content: digest(JSON.stringify([paths, prints.map((print) => print?.hash)])),
    stamp: digest(prints.map((print) => print?.stamp).join()),
    unmatched: included.filter((_, index) => matches[index]!.length === 0),
  };
}
