import type { Repository } from '../../workspace/repository.ts';

/** What became of one file. */
export interface FileChange {
  path: string;
  /** The id of its new content, which is all zeros if it was removed. */
  blob: string;
  isNew: boolean;
}

/** `command` is a git command that compares trees or lists commits, with its arguments. */
export async function changesIn(repository: Repository, [command, ...args]: string[]): Promise<FileChange[]> {
  const listing = await repository.read([command!, '-r', '-z', '--raw', '--no-abbrev', '--no-renames', ...args]);
  const entries = listing.matchAll(/:\d+ \d+ \w+ (\w+) (\w)\0([^\0]+)\0/g);
  return [...entries].map(([, blob = '', status, path = '']) => ({ path, blob, isNew: status === 'A' }));
}
