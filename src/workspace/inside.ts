import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathWithin } from './paths.ts';
import { isFile } from './text-file.ts';

/** Finds a file that an agent names. Links are followed, and must end inside `dir` too. */
export function fileInside(dir: string, given: string): { file: string; path: string } | { problem: string } {
  const outside = { problem: 'it is outside the workspace' };
  const root = realpathSync(dir);
  const named = resolve(dir, given.replaceAll('\\', '/'));
  // What lies outside is refused alike whether it exists or not.
  if (pathWithin(dir, named) === undefined && pathWithin(root, named) === undefined) return outside;
  if (!isFile(named)) return { problem: 'there is no such file' };
  const file = realpathSync(named);
  const path = pathWithin(root, file);
  if (path === undefined) return outside;
  return /(?:^|\/)\.(?:git|cairn)(?:\/|$)/i.test(path) ? { problem: "it is git's or Cairn's own" } : { file, path };
}
