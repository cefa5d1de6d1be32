/** A limit on how many may go at once. First in, first out. */
export class Slots {
  #limit: number;
  #held = 0;
  #queue: (() => void)[] = [];
  #served = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get limit(): number {
    return this.#limit;
  }

  set limit(limit: number) {
    this.#limit = limit;
    this.#serve();
  }

  /** Gives the function that frees the slot. */
  acquire(signal: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const giveUp = () => reject(signal.reason);
      signal.addEventListener('abort', giveUp, { once: true });
      this.#queue.push(() => {
        if (signal.aborted) return;
        signal.removeEventListener('abort', giveUp);
        this.#held += 1;
        resolve(this.#release);
      });
      this.#serve();
    });
  }

  readonly #release = (): void => {
    this.#held -= 1;
    this.#serve();
  };

  #serve(): void {
    while (this.#held < this.#limit && this.#served < this.#queue.length) this.#queue[this.#served++]!();
    if (this.#served * 2 < this.#queue.length) return;
    this.#queue = this.#queue.slice(this.#served);
    this.#served = 0;
  }
}
