import TinyQueue from 'tinyqueue';

/**
 * Hands results to the workflow in journal order, one per turn of the event loop, and starts new work only when none
 * is left. Old and new results take this same path, so a replay meets them in the order of the first time.
 */
export class Turns {
  readonly #results = new TinyQueue<{ seq: number; handBack(): void }>([], (a, b) => a.seq - b.seq);
  #work: (() => void)[] = [];
  #scheduled = false;
  #closed = false;
  /** Grows with every turn, so that a watcher can see that nothing has moved. */
  taken = 0;

  handBack(seq: number, handBack: () => void): void {
    this.#results.push({ seq, handBack });
    this.#schedule();
  }

  start(work: () => void): void {
    this.#work.push(work);
    this.#schedule();
  }

  close(): void {
    this.#closed = true;
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(this.#take);
  }

  readonly #take = (): void => {
    this.#scheduled = false;
    if (this.#closed) return;
    this.taken += 1;
    const result = this.#results.pop();
    if (result) {
      this.#schedule();
      return result.handBack();
    }
    const work = this.#work;
    this.#work = [];
    for (const start of work) start();
  };
}
