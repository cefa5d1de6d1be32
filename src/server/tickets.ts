import { randomUUID } from 'node:crypto';
import { CairnError } from '../core/errors.ts';

const LIFE_MS = 60_000;

/** A browser is opened through a command line, which other users can read. So it gets a ticket, good for one use. */
export class Tickets {
  readonly #tokens = new Map<unknown, string>();

  issue(token: string): string {
    const ticket = randomUUID();
    this.#tokens.set(ticket, token);
    setTimeout(() => this.#tokens.delete(ticket), LIFE_MS).unref();
    return ticket;
  }

  redeem(ticket: unknown): string {
    const token = this.#tokens.get(ticket);
    this.#tokens.delete(ticket);
    if (token !== undefined) return token;
    throw new CairnError('UNAUTHORIZED', 'That ticket is unknown, used or over a minute old.', {
      hint: 'Open the address that `cairn ui` printed.',
    });
  }
}
