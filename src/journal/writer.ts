import { CairnError } from '../core/errors.ts';
import type { RunEvent, StoredEvent } from '../core/events.ts';
import type { Entry, Journal, Run } from './journal.ts';
import type { Owner } from './owner.ts';

const LARGE_BATCH = 200;

interface Batch {
  entries: Entry[];
  committed: Promise<void>;
}

export interface WriterListener {
  onCommitted(event: StoredEvent): void;
  /** Called once, and nothing is committed afterwards. */
  onBroken(error: unknown): void;
}

/** Appends an owner's events in order. Those that are ready in the same turn of the event loop share a commit. */
export class Writer {
  readonly #journal: Journal;
  readonly #run: Run;
  readonly #owner: Owner | undefined;
  readonly #listener: WriterListener;
  #open: Batch | undefined;
  #broken = false;

  /** With no `owner` it stores nothing, which is how a dry run sees what would happen. */
  constructor(journal: Journal, run: Run, owner: Owner | undefined, listener: WriterListener) {
    this.#journal = journal;
    this.#run = run;
    this.#owner = owner;
    this.#listener = listener;
  }

  append(event: RunEvent, value?: string): void {
    if (!this.#broken) this.#batch().entries.push({ event, value });
  }

  /** Resolves once all that was appended is on disk, or the listener knows that it never will be. */
  committed(): Promise<void> | undefined {
    return this.#open?.committed;
  }

  /** For what a step stores beside the events. It too is refused once the run has another owner. */
  transaction<T>(write: () => T): Promise<T> {
    return this.#owned(write, Infinity);
  }

  heartbeat(): void {
    // A missed beat does no harm, and a broken store is reported by the next commit.
    this.#owned(() => this.#journal.setOwner(this.#run, this.#owner), 0).catch(() => {});
  }

  /** For a process that is exiting and gets no further turn. */
  commitNow(): void {
    this.#journal.database.transactionNow(() => this.#store()).forEach((event) => this.#listener.onCommitted(event));
  }

  #batch(): Batch {
    return (this.#open ??= {
      entries: [],
      committed: new Promise((resolve) => setImmediate(() => resolve(this.#commit()))),
    });
  }

  async #commit(): Promise<void> {
    let stored: StoredEvent[];
    try {
      // The batch stays open while the store is locked, however long: it may hold results that were paid for.
      stored = this.#owner ? await this.#owned(() => this.#store(), Infinity) : this.#pretend();
    } catch (error) {
      this.#broken = true;
      this.#open = undefined;
      return this.#listener.onBroken(error);
    }
    for (const event of stored) this.#listener.onCommitted(event);
  }

  #owned<T>(write: () => T, patienceMs: number): Promise<T> {
    return this.#journal.database.transaction(() => {
      if (this.#owner && this.#journal.isOwnedBy(this.#run, this.#owner)) return write();
      throw new CairnError('RUN_TAKEN_OVER', `Another process has taken over run ${this.#run.id}.`, {
        hint: `See \`cairn status ${this.#run.id}\`.`,
      });
    }, patienceMs);
  }

  #store(): StoredEvent[] {
    if (this.#open && this.#open.entries.length > LARGE_BATCH) this.#journal.database.allowLongLog();
    return this.#journal.appendAll(this.#run, this.#take());
  }

  #pretend(): StoredEvent[] {
    return this.#take().map(({ event }) => ({ ...event, seq: 0, at: Date.now() }));
  }

  #take(): Entry[] {
    const entries = this.#open?.entries ?? [];
    this.#open = undefined;
    return entries;
  }
}
