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

  /** A new key each time: identical steps are separate executions, told apart by their lineage and then by count. */
  nextKey(content: string, lineage?: string): string {
    const hash = digest(`${this.#id} ${content}`);
    const name = lineage === undefined ? hash : `${hash}.${lineage}`;
    const before = this.#occurrences.get(name) ?? 0;
    this.#occurrences.set(name, before + 1);
    return before === 0 ? name : `${name}-${before}`;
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
