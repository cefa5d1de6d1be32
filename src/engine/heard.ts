import type { StepInfo } from '../core/events.ts';

/**
 * The results that a branch has received since it last asked for anything: what its next steps follow. Only the first
 * of those steps lists them, so that 10,000 steps after 10,000 others store 20,000 keys.
 */
export class Heard {
  readonly #keys: string[];
  #isClosed = false;
  #listedBy: string | undefined;

  constructor(keys: string[] = []) {
    this.#keys = keys;
  }

  static all(parts: Heard[]): Heard {
    return parts.length === 1 ? parts[0]!.close() : new Heard([...new Set(parts.flatMap((part) => part.#keys))]);
  }

  get keys(): readonly string[] {
    return this.#keys;
  }

  get last(): string | undefined {
    return this.#keys.at(-1);
  }

  add(key: string): Heard {
    if (this.#isClosed) return new Heard([key]);
    this.#keys.push(key);
    return this;
  }

  merge(other: Heard): Heard {
    return other.#keys.reduce((heard: Heard, key) => heard.add(key), this);
  }

  /** Something follows these results, so the next one begins a new list. */
  close(): Heard {
    this.#isClosed = true;
    return this;
  }

  joinsOf(stepKey: string): StepInfo['joins'] {
    this.close();
    if (this.#keys.length < 2) return undefined;
    this.#listedBy ??= stepKey;
    return this.#listedBy === stepKey ? this.#keys.slice(0, -1) : this.#listedBy;
  }
}
