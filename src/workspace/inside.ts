import { lstatSync, realpathSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { hasCode } from '../core/errors.ts';
import { pathWithin } from './paths.ts';
import { isFile } from './text-file.ts';

/** Finds a file that an agent names. Links are followed, and must end inside `dir` too. */
export function fileInside(dir: string, given: string): { file: string; path: string } | { problem: string } {
  const outside = { problem: 'it is outside the workspace' };
  const root = realpathSync.native(dir);
  const named = resolve(dir, given.replaceAll('\\', '/'));
  // What lies outside is refused alike whether it exists or not.
  const base = [dir, root].find((folder) => pathWithin(folder, named) !== undefined);
  if (base === undefined) return outside;
  if (!isFile(named)) return { problem: 'there is no such file' };
  const path = realPathWithin(base, named);
  if (path === undefined) return outside;
  return isOfGitOrCairn(path) ? { problem: "it is git's or Cairn's own" } : { file: join(root, path), path };
}

/** As `pathWithin`, with links followed. The file need not exist, but a link that leads nowhere lies in no folder. */
export function realPathWithin(dir: string, file: string): string | undefined {
  try {
    let existing = dir;
    for (const part of relative(dir, file).split(sep)) {
      if (!isEntry(join(existing, part))) break;
      existing = join(existing, part);
    }
    return pathWithin(realpathSync.native(dir), join(realpathSync.native(existing), relative(existing, file)));
  } catch {
    return undefined;
  }
}

export function isOfGitOrCairn(path: string): boolean {
  return /(?:^|\/)\.(?:git|cairn)(?:\/|$)/i.test(path);
}

/** A link that leads nowhere is one. A text that is too long to be a name is none. */
function isEntry(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ENAMETOOLONG')) return false;
    throw error;
  }
}
