import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { CairnError } from '../../core/errors.ts';

const FILES_NAMED = 5;

/** Tells the files that came back from workers, which may go out again, from a person's uncommitted work. */
export class Consent {
  readonly #file: string;
  readonly #returned: Set<string>;

  constructor(file: string) {
    this.#file = file;
    this.#returned = new Set(existsSync(file) ? readFileSync(file, 'utf8').split('\0') : []);
  }

  allow(paths: string[]): void {
    const added = paths.filter((path) => !this.#returned.has(path));
    for (const path of added) this.#returned.add(path);
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    appendFileSync(this.#file, added.map((path) => `\0${path}\0`).join(''));
  }

  check(uncommitted: string[]): void {
    refuseUncommitted(uncommitted.filter((path) => !this.#returned.has(path)));
  }
}

export function refuseUncommitted(paths: string[]): void {
  if (paths.length === 0) return;
  const named = paths.slice(0, FILES_NAMED).join(', ') + (paths.length > FILES_NAMED ? ', …' : '');
  throw new CairnError('UNCOMMITTED_WORK', `Workers would need uncommitted work pushed to the git remote: ${named}.`, {
    hint: 'Commit it, have git ignore it, or allow that with --push-uncommitted.',
  });
}
