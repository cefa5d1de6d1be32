import { resolve } from 'node:path';
import { CairnError } from '../core/errors.ts';
import { hashFiles } from './fingerprints.ts';
import { pathWithin } from './paths.ts';

/** Gives an entry's `path` its `hash`, and makes it relative to `root`. */
export function withHash<T extends { path?: string | null }>(entry: T, dir: string, root = dir): T {
  const { path } = entry;
  if (path === undefined) return entry;
  if (path === null || /^[a-z][a-z\d+.-]+:\/\//i.test(path)) return { ...entry, hash: null };
  const file = resolve(dir, path);
  const hash = hashFiles(dir, [file])[file];
  if (!hash) {
    throw new CairnError('INVALID_ENTRY', `There is no file or folder ${file}.`, {
      hint: "Write it first, or give its content as the entry's text.",
    });
  }
  const inside = pathWithin(root, file);
  return { ...entry, path: inside === undefined ? file : inside || '.', hash };
}
