import { hash } from 'node:crypto';
import type { ErrorData } from '../core/errors.ts';
import type { StoredEvent } from '../core/events.ts';
import { History, type StepRecord } from '../core/history.ts';
import { addUsage, type Usage } from '../core/usage.ts';
import type { Secrets } from '../process/secrets.ts';
import { publicAgent, publicName } from './names.ts';
import type { Attributes, Span } from './otlp.ts';

interface Attempt {
  seq: number;
  at: number;
  usage?: Usage;
}

/**
 * Turns a run's events into spans: a trace for each pass, and in it a span for each attempt. Ids follow from the
 * journal, so a span that is sent twice is the same span. Labels, phases and messages quote prompts, and are left out.
 */
export class Tracer {
  readonly history = new History();
  readonly #runId: string;
  readonly #seed: string;
  readonly #secrets: Secrets;
  readonly #attempts = new Map<string, Attempt>();
  /** Of the pass that is open. */
  #startedAt: number | undefined;
  #lastAt = 0;

  /** `seed` is unique to the run. */
  constructor(runId: string, seed: string, secrets: Secrets) {
    this.#runId = publicName(runId, secrets);
    this.#seed = seed;
    this.#secrets = secrets;
  }

  /** Gives the spans that the event ends. */
  apply(event: StoredEvent): Span[] {
    // Only the next pass shows that the last one's process died.
    const cutOff = event.type === 'pass.started' ? this.#endPass('interrupted', this.#lastAt) : [];
    this.history.apply(event);
    this.#lastAt = event.at;
    switch (event.type) {
      case 'pass.started':
        // A fork's first pass only holds its copies.
        if (!this.history.fork || this.history.pass > 1) this.#startedAt = event.at;
        return cutOff;
      case 'pass.ended':
        return this.#endPass(event.status, event.at, event.error);
      case 'attempt.started':
        this.#attempts.set(event.key, { seq: event.seq, at: event.at });
        return [];
      case 'attempt.noted': {
        const attempt = this.#attempts.get(event.key);
        if (attempt && event.usage) attempt.usage = addUsage(event.usage, attempt.usage);
        return [];
      }
      case 'attempt.failed':
      case 'step.finished': {
        if ('reusedFrom' in event && event.reusedFrom) return [];
        const attempt = this.#attempts.get(event.key) ?? {
          seq: event.seq,
          at: event.at - ('ms' in event ? event.ms : 0),
        };
        this.#attempts.delete(event.key);
        return [this.#spanOf(this.history.step(event.key), attempt, event.at, event.error && typeOf(event.error))];
      }
      default:
        return [];
    }
  }

  #endPass(status: string, endedAt: number, error?: ErrorData): Span[] {
    const startedAt = this.#startedAt;
    if (startedAt === undefined) return [];
    const { workflow, created, pass, reason, simulated, counts, fork } = this.history;
    const name = publicName(workflow, this.#secrets);
    const unfinished = [...this.#attempts].map(([key, attempt]) =>
      this.#spanOf(this.history.step(key), attempt, endedAt, 'CUT_OFF'),
    );
    this.#attempts.clear();
    this.#startedAt = undefined;
    const root: Span = {
      ...this.#rootOf(pass),
      name: `invoke_workflow ${name}`,
      startedAt,
      endedAt,
      link: pass > (fork ? 2 : 1) ? this.#rootOf(pass - 1) : undefined,
      errorType:
        status === 'succeeded' || status === 'waiting' ? undefined : error ? typeOf(error) : status.toUpperCase(),
      attributes: {
        'gen_ai.operation.name': 'invoke_workflow',
        'gen_ai.workflow.name': name,
        'cairn.workflow.version': created!.version && publicName(String(created!.version), this.#secrets),
        'cairn.run.id': this.#runId,
        'cairn.run.status': status,
        'cairn.simulated': simulated,
        'cairn.pass.number': pass,
        'cairn.pass.reason': reason,
        'cairn.steps.ran': counts.ran,
        'cairn.steps.reused': counts.reused,
        'cairn.steps.failed': counts.failed,
      },
    };
    return [...unfinished, root];
  }

  #spanOf(step: StepRecord, { seq, at, usage }: Attempt, endedAt: number, errorType: string | undefined): Span {
    const { traceId, spanId: parentSpanId } = this.#rootOf(this.history.pass);
    const { key, info, model } = step;
    const agent = step.agent && publicAgent(step.agent, this.#secrets);
    const ofAgent: Attributes = {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': agent,
      'gen_ai.request.model': model && publicName(model, this.#secrets),
      'gen_ai.usage.input_tokens': usage?.inputTokens,
      'gen_ai.usage.output_tokens': usage?.outputTokens,
      'cairn.usage.cost_usd': usage?.costUsd ?? undefined,
    };
    return {
      traceId,
      parentSpanId,
      spanId: this.#id(`attempt ${seq}`, 16),
      name: agent ? `invoke_agent ${agent}` : info.kind,
      startedAt: at,
      endedAt,
      errorType,
      attributes: {
        ...(agent && ofAgent),
        'cairn.run.id': this.#runId,
        'cairn.step.key': key,
        'cairn.step.kind': info.kind,
        'cairn.simulated': info.simulated === true,
      },
    };
  }

  #rootOf(pass: number) {
    return { traceId: this.#id(`trace ${pass}`, 32), spanId: this.#id(`pass ${pass}`, 16) };
  }

  #id(name: string, digits: number): string {
    return hash('sha256', `${this.#seed} ${name}`).slice(0, digits);
  }
}

/** A workflow may throw anything as a code. */
function typeOf({ code }: ErrorData): string {
  return /^[A-Z_]{1,40}$/.test(code) ? code : '_OTHER';
}
