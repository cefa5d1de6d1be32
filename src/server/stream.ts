import type { Found } from '../operations/find.ts';
import { pageOfEvents } from '../operations/serve/events.ts';

const POLL_MS = 10;
/** How often a reader with no news looks whether it is still wanted, and still allowed. */
const CHECK_MS = 1_000;
const HEARTBEAT_MS = 15_000;
const KEPT_PAGES = 32;

interface Page {
  frames: Uint8Array;
  next: number;
}

export interface Reader {
  since: number;
  includeLogs: boolean;
  isAllowed(): boolean;
}

/**
 * The events of runs as SSE. A reader is only a position in the journal and takes a page when its socket has room, so
 * a slow one costs no memory and holds up nobody. Readers at the same position share the reading and the encoding.
 */
export class Streams {
  readonly #feeds = new Map<number, Feed>();
  #isClosing = false;

  async *read(found: Found, { since, includeLogs, isAllowed }: Reader): AsyncGenerator<Uint8Array> {
    const feed = this.#feeds.get(found.run.number) ?? new Feed(found);
    this.#feeds.set(found.run.number, feed);
    feed.readers += 1;
    try {
      // A first byte, so that the headers go out.
      yield Buffer.from(': open\n\n');
      for (let position = since, checkedAt = Date.now(), beatAt = Date.now(); ;) {
        if (Date.now() - checkedAt >= CHECK_MS) {
          if (!isAllowed()) return;
          checkedAt = Date.now();
        }
        if (Date.now() - beatAt >= HEARTBEAT_MS) {
          beatAt = Date.now();
          yield Buffer.from(`event: heartbeat\ndata: {"occurredAt":"${new Date().toISOString()}"}\n\n`);
        }
        const page = feed.pageAfter(position, includeLogs);
        if (page) {
          position = page.next;
          yield page.frames;
        } else if (feed.isOver || this.#isClosing) return;
        else await feed.news();
      }
    } finally {
      feed.readers -= 1;
      if (feed.readers === 0) {
        feed.stop();
        this.#feeds.delete(found.run.number);
      }
    }
  }

  /** Each stream ends once it has sent all that there is. */
  close(): void {
    this.#isClosing = true;
    for (const feed of this.#feeds.values()) feed.poll(true);
  }
}

/** Whether nothing more will happen in a run unless someone resumes it. */
export function hasEnded({ journal, run }: Found): boolean {
  const last = journal.lastEvent(run);
  return !last || (last.type === 'pass.ended' && last.status !== 'waiting' && last.status !== 'interrupted');
}

/** Watches one run for all of its readers. */
class Feed {
  readers = 0;
  isOver = false;
  readonly #found: Found;
  readonly #pages = new Map<string, Page>();
  readonly #timer = setInterval(() => this.poll(), POLL_MS).unref();
  #waiting: (() => void)[] = [];
  #lastSeq = -1;
  #wokenAt = 0;
  /** A position that had nothing after it at the last poll. */
  #end: number | undefined;

  constructor(found: Found) {
    this.#found = found;
  }

  pageAfter(since: number, includeLogs: boolean): Page | undefined {
    const key = `${since} ${includeLogs}`;
    if (this.#pages.has(key) || since === this.#end) return this.#pages.get(key);
    // Asked before reading, so that the read has all that led up to the end.
    this.isOver = hasEnded(this.#found);
    const { items, nextSequence: next } = pageOfEvents(this.#found, { since, includeLogs });
    this.#end = next === since ? since : undefined;
    if (next === since) return undefined;
    const text = items.map((item) => `event: ${item.type}\nid: ${item.sequence}\ndata: ${JSON.stringify(item)}\n\n`);
    if (this.#pages.size === KEPT_PAGES) this.#pages.delete(this.#pages.keys().next().value!);
    return this.#pages.set(key, { frames: Buffer.from(text.join('')), next }).get(key);
  }

  news(): Promise<void> {
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  poll(isForced = false): void {
    try {
      const lastSeq = this.#found.journal.lastSeq(this.#found.run);
      if (!isForced && lastSeq === this.#lastSeq && Date.now() - this.#wokenAt < CHECK_MS) return;
      this.#lastSeq = lastSeq;
    } catch {
      // Each reader meets the store's error itself, and that ends its stream.
    }
    this.#wokenAt = Date.now();
    this.#end = undefined;
    for (const wake of this.#waiting.splice(0)) wake();
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
