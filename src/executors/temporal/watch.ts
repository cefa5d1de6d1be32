import { setTimeout as pause } from 'node:timers/promises';
import type { Progress } from './protocol.ts';
import { type Ending, type Server, STOP_MS } from './server.ts';

const LOOK_EVERY_MS = 1_000;
/** However many attempts there are, the server is asked about this many a second. */
const LOOKS_PER_SECOND = 100;
/** A worker with room asks its queue at least once a minute. */
const POLLED_WITHIN_MS = 75_000;
const ASK_EVERY_MS = 10_000;

interface Watched {
  id: string;
  queue: string;
  /** Has the activity cancelled. */
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

/** Follows a pass's activities to their ends, and says if nobody takes them. */
export class Watch {
  readonly #server: Server;
  readonly #notice: (text: string) => void;
  readonly #begun = new Set<Watched>();
  readonly #askedAt = new Map<string, number>();
  #count = 0;

  constructor(server: Server, notice: (text: string) => void) {
    this.#server = server;
    this.#notice = notice;
  }

  /** Once `signal` aborts, it waits only a short while for the worker's last report. */
  async untilEnded(watched: Watched): Promise<Ending> {
    const { id, signal } = watched;
    const over = new AbortController();
    let patience: NodeJS.Timeout | undefined;
    const cancel = () => {
      patience = setTimeout(() => over.abort(signal.reason), STOP_MS);
      void this.#server.cancel(id, over.signal);
    };
    if (signal.aborted) cancel();
    else signal.addEventListener('abort', cancel);
    this.#count += 1;
    // Whatever is wrong with the server shows in the wait for the ending.
    this.#follow(watched, over.signal).catch(() => {});
    try {
      return await this.#server.ending(id, over.signal);
    } finally {
      this.#count -= 1;
      this.#begun.delete(watched);
      signal.removeEventListener('abort', cancel);
      clearTimeout(patience);
      over.abort();
    }
  }

  async #follow(watched: Watched, signal: AbortSignal): Promise<never> {
    for (;;) {
      const everyMs = Math.max(LOOK_EVERY_MS, (this.#count * 1000) / LOOKS_PER_SECOND);
      await pause(everyMs * (0.5 + Math.random()), undefined, { signal });
      const { progress, isQueued } = await this.#server.look(watched.id, signal);
      signal.throwIfAborted();
      if (progress) watched.onProgress(progress);
      if (progress && !isQueued) this.#begun.add(watched);
      else this.#begun.delete(watched);
      // Temporal lists a dead worker among the pollers for minutes.
      if (progress && isQueued)
        this.#notice(
          `${progress.worker} has dropped a step, which waits for a worker on the queue "${watched.queue}".`,
        );
      await this.#mentionIfUnserved(watched.queue).catch(() => {});
    }
  }

  async #mentionIfUnserved(queue: string): Promise<void> {
    if (Date.now() - (this.#askedAt.get(queue) ?? 0) < ASK_EVERY_MS) return;
    this.#askedAt.set(queue, Date.now());
    const pollers = await this.#server.pollers(queue);
    // A worker that is full does not ask.
    const isBusy = [...this.#begun].some((other) => other.queue === queue);
    if (isBusy || pollers.some(({ agoMs }) => agoMs < POLLED_WITHIN_MS)) return;
    const command = `cairn worker --temporal ${this.#server.where.address} --queue ${queue}`;
    this.#notice(`No worker is taking steps from the queue "${queue}", so they wait. Start one: \`${command}\`.`);
  }
}
