import TinyQueue from 'tinyqueue';

/** Few enough that their garbage dies young, which halves the time of a large fan-out. */
const QUICK_STARTS_PER_TURN = 250;

export interface Turn {
  /** Its result's place in the journal. */
  readonly seq: number;
  /** It runs in this process. All other work of a turn starts together, so that the budget sees it whole. */
  readonly isQuick: boolean;
  start(): void;
  handBack(): void;
}

/**
 * Hands results to the workflow in journal order, one per turn of the event loop, and starts new work only when none
 * is left. Old and new results take this same path, so a replay meets them in the order of the first time.
 */
export class Turns {
  readonly #results = new TinyQueue<Turn>([], (a, b) => a.seq - b.seq);
  /** The next to start is the last. */
  #starting: Turn[] = [];
  #asked: Turn[] = [];
  #scheduled = 0;
  #holds = 0;
  #missed = 0;
  #closed = false;
  /** Grows with every turn, so that a watcher can see that nothing has moved. */
  taken = 0;

  handBack(turn: Turn): void {
    this.#results.push(turn);
    this.#schedule();
  }

  start(turn: Turn): void {
    this.#asked.push(turn);
    if (this.#scheduled === 0) this.#schedule();
  }

  /** No result or work gets a turn until the function that this gives is called. */
  hold(): () => void {
    this.#holds += 1;
    return () => {
      if (--this.#holds === 0) for (; this.#missed > 0; this.#missed--) this.#schedule();
    };
  }

  close(): void {
    this.#closed = true;
  }

  #schedule(): void {
    this.#scheduled += 1;
    setImmediate(this.#take);
  }

  readonly #take = (): void => {
    this.#scheduled -= 1;
    if (this.#closed) return;
    if (this.#holds > 0) return void (this.#missed += 1);
    this.taken += 1;
    const result = this.#results.pop();
    if (result) result.handBack();
    else this.#startSome();
    if (this.#scheduled === 0 && this.#starting.length + this.#asked.length > 0) this.#schedule();
  };

  #startSome(): void {
    if (this.#starting.length === 0) [this.#starting, this.#asked] = [this.#asked.reverse(), []];
    for (let quick = 0; quick < QUICK_STARTS_PER_TURN && this.#starting.length > 0;) {
      const turn = this.#starting.pop()!;
      if (turn.isQuick) quick += 1;
      turn.start();
    }
  }
}
