import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Clone, Copy } from './copy.ts';
import type { Files } from './protocol.ts';

/** Keeps a worker's copies between attempts, with what was installed and built in them. */
export class Copies {
  readonly #clone: Clone;
  readonly #dir: string;
  readonly #maxIdle: number;
  /** From the one that has been idle longest. */
  readonly #idle = new Map<Copy, string>();
  #made = 0;

  constructor(clone: Clone, dir: string, maxIdle: number) {
    this.#clone = clone;
    this.#dir = dir;
    this.#maxIdle = maxIdle;
  }

  /** Copies with the same `key` are alike. Of those, `wanted` is taken if it is free. */
  async take(key: string, files: Files, wanted?: string): Promise<{ copy: Copy; isNew: boolean }> {
    const alike = [...this.#idle].filter(([, other]) => other === key).map(([copy]) => copy);
    const copy = alike.find(({ id }) => id === wanted) ?? alike[0];
    if (!copy)
      return { copy: await Copy.create(this.#clone, join(this.#dir, String(++this.#made)), files), isNew: true };
    this.#idle.delete(copy);
    return { copy, isNew: false };
  }

  putBack(key: string, copy: Copy): void {
    this.#idle.set(copy, key);
    const [oldest] = this.#idle.keys();
    if (this.#idle.size > this.#maxIdle) this.discard(oldest!);
  }

  discard(copy: Copy): void {
    this.#idle.delete(copy);
    // What cannot be removed now goes when the worker next starts.
    copy.pool
      .close()
      .then(() => rm(copy.dir, { recursive: true, force: true }))
      .catch(() => {});
  }

  /** Ends the agents that are kept warm in them. */
  async close(): Promise<void> {
    await Promise.all([...this.#idle.keys()].map(({ pool }) => pool.close()));
  }
}
