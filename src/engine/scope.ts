import { digest } from '../core/key.ts';

/** A namespace for step keys. Steps in different scopes can never claim each other's records. */
export class Scope {
  readonly #id: string;
  readonly #slot: string;
  readonly #occurrences = new Map<string, number>();
  #children: Map<string, Scope> | undefined;
  #asked = 0;

  constructor(id = '', slot = '') {
    this.#id = id;
    this.#slot = slot;
  }

  /** A new key each time: identical steps are separate executions, told apart by how many came before. */
  nextKey(content: string): string {
    const hash = digest(`${this.#id} ${content}`);
    const before = this.#occurrences.get(hash) ?? 0;
    this.#occurrences.set(hash, before + 1);
    return before === 0 ? hash : `${hash}-${before}`;
  }

  nextSlot(): string {
    return `${this.#slot}${this.#asked++}`;
  }

  /** The same scope for the same content. */
  child(content: string): Scope {
    const id = digest(`${this.#id} ${content}`);
    let child = (this.#children ??= new Map()).get(id);
    if (!child) this.#children.set(id, (child = new Scope(id, `${this.nextSlot()}.`)));
    return child;
  }
}
