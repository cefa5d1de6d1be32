import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import type { FileChange } from './changes.ts';

const FILES_NAMED = 5;

/**
 * Tells what came back from workers, which may go out again, from a person's uncommitted work. It goes by content,
 * since the person may edit the same file.
 */
export class Consent {
  readonly #file: string;
  readonly #returned: Set<string>;

  constructor(file: string) {
    this.#file = file;
    this.#returned = new Set(existsSync(file) ? readFileSync(file, 'utf8').split('\0') : []);
  }

  allow(changes: FileChange[]): void {
    const added = changes.map(toEntry);
    for (const entry of added) this.#returned.add(entry);
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    appendFileSync(this.#file, added.map((entry) => `\0${entry}\0`).join(''));
  }

  /** The paths of those that no worker made. */
  lackingFor(uncommitted: FileChange[]): string[] {
    return uncommitted.filter((change) => !this.#returned.has(toEntry(change))).map(({ path }) => path);
  }
}

export function refuseUncommitted(paths: string[]): void {
  if (paths.length === 0) return;
  const named = paths.slice(0, FILES_NAMED).join(', ') + (paths.length > FILES_NAMED ? ', …' : '');
  throw new CairnError('UNCOMMITTED_WORK', `Workers would need uncommitted work pushed to the git remote: ${named}.`, {
    hint: 'Commit it, have git ignore it, or allow that with --push-uncommitted.',
  });
}

function toEntry({ blob, path }: FileChange): string {
  return `${blob} ${path}`;
}
