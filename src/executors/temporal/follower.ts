import { StringDecoder } from 'node:string_decoder';
import { NO_USAGE, type Usage } from '../../core/usage.ts';
import type { Attempt } from '../executor.ts';
import type { StepLog } from '../step-log.ts';
import type { Progress } from './protocol.ts';

/** What the journal keeps of an attempt that is with Temporal: its id, and how much of its progress is journaled. */
export type Ticket = { id: string; worker?: string; events?: number; usage?: { [Name in keyof Usage]: Usage[Name] } };

/** Turns a worker's progress into an attempt's events and log. No event is told twice, by any number of coordinators. */
export class Follower {
  readonly #attempt: Attempt;
  readonly #write: (text: string) => void;
  #ticket: Ticket;
  #activity: string | undefined;
  #log = { handover: 0, length: 0, decoder: new StringDecoder() };

  constructor(attempt: Attempt, ticket: Ticket, log: StepLog) {
    this.#attempt = attempt;
    this.#ticket = ticket;
    this.#write = log.stream();
  }

  take({ worker, handover, events, usage, activity, log }: Progress, { isLast = false } = {}): void {
    const { report, keep } = this.#attempt;
    const { id, events: told = 0, usage: counted = NO_USAGE } = this.#ticket;
    for (const event of events.slice(told)) report(event);
    if (JSON.stringify(usage) !== JSON.stringify(counted)) report({ type: 'usage', usage: beyond(counted, usage) });
    if (activity !== undefined && activity !== this.#activity) report({ type: 'activity', text: activity });
    this.#activity = activity;

    // It shares a commit with those events.
    const ticket: Ticket = { id, worker, events: events.length, usage };
    if (JSON.stringify(ticket) !== JSON.stringify(this.#ticket)) void keep((this.#ticket = ticket));

    if (handover !== this.#log.handover) this.#log = { handover, length: 0, decoder: new StringDecoder() };
    // After a gap, the rest of the log has to wait for the report, which has more of it.
    const hasGap = log.from > this.#log.length;
    if (hasGap && !isLast) return;
    if (hasGap) this.#write('\n[A part is left out: a worker sends the last 32 MB of a log.]\n');
    const news = log.bytes.slice(Math.max(0, this.#log.length - log.from));
    this.#log.length += news.length;
    this.#write(this.#log.decoder.write(Buffer.from(news, 'latin1')));
  }
}

function beyond(counted: Usage, total: Usage): Usage {
  return {
    inputTokens: total.inputTokens - counted.inputTokens,
    outputTokens: total.outputTokens - counted.outputTokens,
    costUsd: total.costUsd === null ? null : total.costUsd - (counted.costUsd ?? 0),
  };
}
