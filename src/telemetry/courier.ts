import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Project } from '../core/project.ts';
import type { Journal, Run } from '../journal/journal.ts';
import { Outbox } from '../journal/outbox.ts';
import { Tallies } from '../journal/tallies.ts';
import { Secrets } from '../process/secrets.ts';
import { publicAgent, publicName } from './names.ts';
import { type Span, toOtlp } from './otlp.ts';
import { Patience } from './patience.ts';
import { post } from './post.ts';
import type { Destination } from './settings.ts';
import { Tracer } from './spans.ts';

/** The most spans in one request, and the most events that are read in one turn of the event loop. */
const BATCH = 1000;

/** Takes to one destination what it has not had yet. */
export class Courier {
  readonly outbox: Outbox;
  readonly patience = new Patience();
  readonly #destination: Destination;
  readonly #journal: Journal;
  readonly #secrets: Secrets;
  readonly #serviceName: string;
  /** By run. A run that goes on is not read from its start each time. */
  readonly #tracers = new Map<number, Tracer>();

  constructor(destination: Destination, journal: Journal, env: Project['env']) {
    this.#destination = destination;
    this.outbox = new Outbox(journal, destination.url);
    this.#journal = journal;
    this.#secrets = new Secrets(env);
    this.#serviceName = env.OTEL_SERVICE_NAME || 'cairn';
  }

  /** Sends nothing, to see whether the destination would take something. */
  knock(): Promise<void> {
    return this.#post(this.#destination.kind === 'traces' ? toOtlp([], this.#serviceName) : {});
  }

  /** Stops at the first failure. A run that another process drives is left to that one. */
  async deliver(driven?: Run): Promise<void> {
    const isTraces = this.#destination.kind === 'traces';
    for (const run of this.outbox.due()) {
      if (run.owner && !(isTraces && run.number === driven?.number)) continue;
      const sent = await this.outbox.take(run);
      if (sent === undefined) continue;
      try {
        await (isTraces ? this.#sendSpans(run, sent) : this.#sendSummary(run));
      } finally {
        await this.outbox.release(run);
      }
    }
  }

  #post(data: object): Promise<void> {
    return this.patience.wait((signal) => post(this.#destination, data, signal));
  }

  async #sendSpans(run: Run, sent: number): Promise<void> {
    const tracer =
      this.#tracers.get(run.number) ?? new Tracer(run.id, new Tallies(this.#journal).idOf(run), this.#secrets);
    // After a failure it would be ahead of what was sent.
    this.#tracers.delete(run.number);
    const spans: Span[] = [];
    const flush = async () => {
      if (spans.length > 0) await this.#post(toOtlp(spans.splice(0), this.#serviceName));
      await this.outbox.advance(run, tracer.history.lastSeq);
    };
    let read = 0;
    for (const event of this.#journal.events(run, tracer.history.lastSeq)) {
      for (const span of tracer.apply(event)) if (event.seq > sent) spans.push(span);
      if (spans.length >= BATCH) await flush();
      if (++read % BATCH === 0) await nextTurn();
    }
    await flush();
    if (run.owner) this.#tracers.set(run.number, tracer);
  }

  async #sendSummary(run: Run): Promise<void> {
    const tally = new Tallies(this.#journal).tally(run);
    if (!tally) return;
    const named = (name: string | null) => name && publicName(name, this.#secrets);
    const agents = tally.agents.map((each) => ({
      ...each,
      agent: publicAgent(each.agent, this.#secrets),
      model: named(each.model),
    }));
    const summary = { ...tally, workflow: named(tally.workflow), version: named(tally.version), agents };
    await this.#post({ summary });
    await this.outbox.advance(run, tally.revision);
  }
}
