import { type Exchange, refOf } from './exchange.ts';
import type { Envelope } from './protocol.ts';

/** Git lists every ref at each push, so those that are spent go once there are this many. */
const TIDY_EVERY = 50;

/** The refs that one pass has on the remote, and the attempts that still need each. */
export class RemoteRefs {
  readonly #exchange: Exchange;
  readonly #needed: () => Set<string>;
  readonly #refs = new Map<string, { pushed?: Promise<void>; users: string[] }>();
  #tidyAt = TIDY_EVERY;

  /** `needed` gives the ids of the attempts whose ending is not in the journal yet. */
  constructor(exchange: Exchange, needed: () => Set<string>) {
    this.#exchange = exchange;
    this.#needed = needed;
  }

  /** Attempts on the same files share a ref. */
  send(id: string, envelope: Envelope): Promise<void> {
    return (this.#use(id, envelope).pushed ??= this.#exchange.push(envelope));
  }

  async receive(id: string, envelope: Envelope): Promise<string> {
    if (envelope.commit) {
      this.#use(id, envelope);
      await this.#exchange.fetch(envelope);
    }
    return this.#exchange.textOf(envelope);
  }

  #use(id: string, envelope: Envelope) {
    const entry = this.#refs.get(refOf(envelope)) ?? { users: [] };
    this.#refs.set(refOf(envelope), entry);
    entry.users.push(id);
    if (this.#refs.size >= this.#tidyAt) this.#tidy();
    return entry;
  }

  #tidy(): void {
    const needed = this.#needed();
    const spent = [...this.#refs].filter(([, { users }]) => !users.some((id) => needed.has(id))).map(([ref]) => ref);
    for (const ref of spent) this.#refs.delete(ref);
    this.#tidyAt = this.#refs.size + TIDY_EVERY;
    // What stays is swept up when the pass ends.
    this.#exchange.remove(spent).catch(() => {});
  }
}
