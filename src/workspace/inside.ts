import { realpathSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { isFile } from './text-file.ts';

/** Finds a file that an agent names. Links are followed, and must end inside `dir` too. */
export function fileInside(dir: string, given: string): { file: string; path: string } | { problem: string } {
  const outside = { problem: 'it is outside the workspace' };
  const root = realpathSync(dir);
  const named = resolve(dir, given.replaceAll('\\', '/'));
  // What lies outside is refused alike whether it exists or not.
  if (within(dir, named) === undefined && within(root, named) === undefined) return outside;
  if (!isFile(named)) return { problem: 'there is no such file' };
  const file = realpathSync(named);
  const path = within(root, file);
  if (path === undefined) return outside;
  return /(?:^|\/)\.(?:git|cairn)(?:\/|$)/i.test(path) ? { problem: "it is git's or Cairn's own" } : { file, path };
}

function within(dir: string, file: string): string | undefined {
  const parts = relative(dir, file).split(sep);
  return parts[0] === '..' || isAbsolute(parts.join(sep)) ? undefined : parts.join('/');
}
