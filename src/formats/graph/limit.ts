import { Branch } from '../../engine/branch.ts';
import { Slots } from '../../engine/slots.ts';

/** Lets only so many functions run at once. Only results free a place, so a replay lets them in in the same order. */
export class Limit {
  readonly #slots: Slots;
  #entered = 0;

  constructor(size: number) {
    this.#slots = new Slots(size);
  }

  get isFull(): boolean {
    return this.#entered >= this.#slots.limit;
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    const branch = Branch.current('A graph');
    this.#entered += 1;
    // A branch that stands in line is not busy, and does not keep a run from waiting.
    branch.beginAwaiting();
    const release = await this.#slots.acquire(new AbortController().signal);
    branch.endAwaiting();
    try {
      return await work();
    } finally {
      this.#entered -= 1;
      release();
    }
  }
}
