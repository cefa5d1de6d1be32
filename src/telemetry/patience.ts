const REQUEST_MS = 10_000;
const LAST_REQUEST_MS = 1_000;
const LAST_REQUESTS_MS = 5_000;

/** How long a destination is waited for. Once the run is over, a person may be waiting too. */
export class Patience {
  #hurriedAt: number | undefined;
  #shorten = () => {};

  hurry(): void {
    this.#hurriedAt = performance.now();
    this.#shorten();
  }

  /** Gives `request` a signal that ends it. */
  async wait(request: (signal: AbortSignal) => Promise<void>): Promise<void> {
    if (performance.now() - (this.#hurriedAt ?? Infinity) > LAST_REQUESTS_MS) throw new Error('did not answer in time');
    const ending = new AbortController();
    const endIn = (ms: number) => void setTimeout(() => ending.abort(), ms).unref();
    this.#shorten = () => endIn(LAST_REQUEST_MS);
    endIn(this.#hurriedAt === undefined ? REQUEST_MS : LAST_REQUEST_MS);
    await request(ending.signal).catch((error: unknown) => {
      // A second wait for the same silence would tell nothing new.
      if (ending.signal.aborted && this.#hurriedAt !== undefined) this.#hurriedAt = -Infinity;
      throw error;
    });
  }
}
