import type { ErrorData } from './errors.ts';
import type {
  Claim,
  Decision,
  Failure,
  Fork,
  Note,
  Outcome,
  PassReason,
  RunOptions,
  RunStatus,
  StepInfo,
  StoredEvent,
  Wait,
} from './events.ts';
import { isFromOutside } from './events.ts';
import type { Json } from './json.ts';
import { addUsage, NO_USAGE, type Usage } from './usage.ts';

/** All that the journal says of one step. A step that runs anew begins a new life under the same key. */
export interface StepRecord {
  key: string;
  info: StepInfo;
  /** The pass in which this life began, and the last one that asked for it. */
  bornPass: number;
  seenPass: number;
  result?: Outcome & { seq: number; at: number; pass: number };
  /** Where its request is stored. A step that is continued keeps the one that it had. */
  requestSeq?: number;
  /** Where the last good result of any life is stored. */
  lastSuccessSeq?: number;
  /** Why its result may not be used again. */
  voided?: 'retry' | 'redo' | 'replaced';
  retryOnResume?: boolean;
  /** The attempts of all lives, and the lives that had any. Trying a failure again is no further life. */
  attempts: number;
  lives: number;
  /** Set from the first attempt of this life on. */
  startedAt?: number;
  running?: boolean;
  failures?: ErrorData[];
  /** The workspace before the first attempt of this life. */
  before?: string | null;
  /** An earlier life, or the step that it replaced, changed files and then failed or was cut off. */
  leftEdits?: boolean;
  checkpoint?: Json;
  /** Of the attempt that has not ended, if a later process can pick it up. */
  ticket?: Json;
  usage?: Usage;
  agent?: string;
  model?: string;
  /** Of the latest attempt. */
  sandbox?: Note['sandbox'];
  denied?: NonNullable<Note['denied']>[];
  wait?: Wait & { decision?: Decision };
  /** Where the value that came with the decision is stored. */
  settledSeq?: number;
  claim?: Claim;
}

export function mayHaveWritten({ result, before }: StepRecord): boolean {
  return result ? result.wrote === true : before !== undefined;
}

/** The state of a run: a fold over its events. The engine, `status` and the progress display all read this one. */
export class History {
  workflow = '';
  lastSeq = 0;
  pass = 0;
  reason: PassReason = 'start';
  status: RunStatus = 'interrupted';
  error: ErrorData | undefined;
  options: RunOptions = {};
  /** Everywhere that the project has been. */
  readonly roots = new Set<string>();
  readonly steps = new Map<string, StepRecord>();
  readonly sources = new Map<string, Extract<StoredEvent, { type: 'source.changed' }>>();
  /** The last pass that began with other source than the pass before it. */
  editedPass = 0;
  /** The last tree seen in each workspace. */
  readonly trees = new Map<string, string>();
  /** The steps whose wait is open. */
  readonly waiting = new Set<StepRecord>();
  readonly unclaimedSignals: Extract<StoredEvent, { type: 'signal.sent' }>[] = [];
  created: Extract<StoredEvent, { type: 'run.created' }> | undefined;
  fork: Fork | undefined;
  usage = NO_USAGE;
  /** Time spent in passes. */
  elapsedMs = 0;
  /** The last step of each kind to work in each slot. Those born in the first pass replaced nothing, and are left out. */
  readonly #slots = new Map<string, StepRecord>();
  #lastAt = 0;
  #lastWholePass = 0;

  // These cover the latest pass.
  counts = { ran: 0, reused: 0, failed: 0 };
  failures: Failure[] = [];
  simulated = false;

  constructor(events: Iterable<StoredEvent> = []) {
    for (const event of events) this.apply(event);
  }

  apply(event: StoredEvent): void {
    // An owner hears of outside events after some of its own later ones.
    this.lastSeq = Math.max(this.lastSeq, event.seq);
    if (!isFromOutside(event)) this.#keepTime(event);
    switch (event.type) {
      case 'run.created':
        this.workflow = event.workflow;
        this.created = event;
        return;
      case 'run.forked':
        this.fork = event.fork;
        return event.roots.forEach((root) => this.roots.add(root));
      case 'source.changed':
        if (this.sources.has(event.name)) this.editedPass = this.pass;
        this.sources.set(event.name, event);
        return;
      case 'pass.started':
        return this.#startPass(event);
      case 'pass.ended':
        return this.#endPass(event);
      case 'steps.reused':
        for (const key of event.keys) this.#reuse(this.step(key), event.moved?.[key]);
        return;
      case 'failure.dropped':
        this.failures.push({ stepKey: event.stepKey, label: event.label, error: event.error });
        return this.#retryOnResume(event.retry);
      case 'step.asked': {
        const step = this.#ask(event.key, event.step);
        if (!event.step.continued) step.requestSeq = event.seq;
        return;
      }
      case 'signal.sent':
        this.unclaimedSignals.push(event);
        return this.#deliver([...this.waiting].find(({ wait }) => wait!.topic === event.topic));
      case 'phase':
      case 'log':
        return;
      default:
        return this.#applyToStep(
          'step' in event && event.step ? this.#ask(event.key, event.step) : this.step(event.key),
          event,
        );
    }
  }

  step(key: string): StepRecord {
    return this.steps.get(key)!;
  }

  /** The step that took the slot of `step` in a pass that no longer asked for it. */
  successorOf(step: StepRecord): StepRecord | undefined {
    if (this.#slots.size === 0 || step.info.slot === undefined) return undefined;
    const holder = this.#slots.get(step.info.kind + step.info.slot);
    return holder && holder.bornPass > step.seenPass ? holder : undefined;
  }

  #keepTime({ type, at }: StoredEvent): void {
    if (this.status === 'running' && type !== 'pass.started') this.elapsedMs += Math.max(0, at - this.#lastAt);
    this.#lastAt = at;
  }

  #startPass({ reason, root, options, redo = [] }: Extract<StoredEvent, { type: 'pass.started' }>): void {
    this.pass += 1;
    this.reason = reason;
    this.status = 'running';
    this.error = undefined;
    this.options = options;
    this.roots.add(root);
    this.counts = { ran: 0, reused: 0, failed: 0 };
    this.failures = [];
    this.simulated = options.mock === true;
    for (const step of this.steps.values()) {
      step.running = false;
      if (reason === 'resume' && step.retryOnResume) step.voided ??= 'retry';
    }
    for (const key of redo) this.step(key).voided = 'redo';
  }

  #endPass({ status, error, stepKey, retry = [] }: Extract<StoredEvent, { type: 'pass.ended' }>): void {
    this.status = status;
    this.error = error;
    for (const step of this.waiting) {
      const isOpen = status === 'interrupted' || (status === 'waiting' && step.seenPass === this.pass);
      if (!isOpen) this.waiting.delete(step);
    }
    if (stepKey && error) this.failures.push({ stepKey, label: this.step(stepKey).info.label, error });
    this.#retryOnResume(retry);
    if (status !== 'succeeded' && status !== 'partial') return;
    this.#lastWholePass = this.pass;
    for (const step of this.steps.values()) if (this.successorOf(step)) step.voided = 'replaced';
  }

  #retryOnResume(keys: string[]): void {
    // A no is an answer, and asking again until it turns into a yes would make it none.
    for (const step of keys.map((key) => this.step(key))) step.retryOnResume = step.result?.error?.code !== 'REJECTED';
  }

  #reuse(step: StepRecord, info = step.info): void {
    step.seenPass = this.pass;
    this.counts[step.result?.error ? 'failed' : 'reused'] += 1;
    if (step.info.simulated) this.simulated = true;
    step.info = info;
    this.#takeSlot(step);
  }

  #ask(key: string, info: StepInfo): StepRecord {
    const old = this.steps.get(key);
    const step: StepRecord =
      old && info.continued
        ? Object.assign(old, { info, seenPass: this.pass })
        : { key, info, bornPass: this.pass, seenPass: this.pass, attempts: old?.attempts ?? 0, lives: old?.lives ?? 0 };
    if (old?.voided === 'retry' && old.lives > 0 && step !== old) step.lives -= 1;
    if (old?.usage) step.usage = old.usage;
    if (old?.requestSeq) step.requestSeq = old.requestSeq;
    if (old?.lastSuccessSeq) step.lastSuccessSeq = old.lastSuccessSeq;
    if (old?.result?.error && old.result.wrote) step.leftEdits = true;
    if (info.simulated) this.simulated = true;
    if (old) this.waiting.delete(old);
    this.steps.set(key, step);
    return step;
  }

  #applyToStep(step: StepRecord, event: StoredEvent): void {
    switch (event.type) {
      case 'attempt.started':
        this.#startAttempt(step, event.at);
        if (step.before === undefined) step.before = event.before;
        return this.#sawTree(step, event.before);
      case 'step.handedOut':
        if (step.before === undefined) step.before = event.before;
        this.#takeSlot(step);
        return this.#sawTree(step, event.before);
      case 'step.claimed':
        step.claim = event.claim;
        return;
      case 'attempt.noted':
        return this.#note(step, event);
      case 'attempt.failed':
        step.running = false;
        if (step.ticket) step.ticket = undefined;
        if (event.free) step.attempts -= 1;
        else (step.failures ??= []).push(event.error);
        return;
      case 'step.finished': {
        // A step that needs no commit to start writes no `attempt.started` for its first attempt.
        if (event.reusedFrom) this.#takeSlot(step);
        else if (step.startedAt === undefined) this.#startAttempt(step, event.at - event.ms);
        const { error, setback, after, wrote, reusedFrom, ms, seq, at } = event;
        step.result = { error, setback, after, wrote, reusedFrom, ms, seq, at, pass: this.pass };
        if (!error) step.lastSuccessSeq = seq;
        if (step.ticket) step.ticket = undefined;
        step.running = false;
        this.waiting.delete(step);
        this.counts[error ? 'failed' : reusedFrom ? 'reused' : 'ran'] += 1;
        return this.#sawTree(step, after);
      }
      case 'wait.opened':
        // Each pass opens it again, perhaps just after someone settled it.
        step.seenPass = this.pass;
        if (step.wait?.hash !== event.wait.hash) step.wait = { ...event.wait };
        if (step.wait.decision) return;
        this.waiting.add(step);
        return this.#deliver(step);
      case 'wait.settled':
        if (step.wait?.hash !== event.hash || step.wait.decision) return;
        step.wait.decision = event.decision;
        step.settledSeq = event.seq;
        if (event.decision.choice === 'approve') this.options = { ...this.options, ...step.wait.grants };
        return void this.waiting.delete(step);
    }
  }

  #deliver(step: StepRecord | undefined): void {
    const index = this.unclaimedSignals.findIndex(({ topic }) => topic === step?.wait!.topic);
    if (!step || index === -1) return;
    step.wait!.decision = this.unclaimedSignals.splice(index, 1)[0]!.decision;
    this.waiting.delete(step);
  }

  #startAttempt(step: StepRecord, at: number): void {
    if (step.startedAt === undefined) step.lives += 1;
    step.startedAt ??= at;
    step.attempts += 1;
    if (step.sandbox && !step.ticket) step.sandbox = undefined;
    step.running = true;
    this.waiting.delete(step);
    this.#takeSlot(step);
  }

  #note(step: StepRecord, { checkpoint, ticket, usage, agent, model, sandbox, denied }: Note): void {
    if (checkpoint !== undefined) step.checkpoint = checkpoint;
    if (ticket !== undefined) step.ticket = ticket;
    if (agent) Object.assign(step, { agent, model });
    if (sandbox) step.sandbox = sandbox;
    if (denied) (step.denied ??= []).push(denied);
    if (!usage) return;
    step.usage = addUsage(usage, step.usage);
    this.usage = addUsage(usage, this.usage);
  }

  #takeSlot(step: StepRecord): void {
    if (step.info.slot === undefined || (step.bornPass === 1 && this.#slots.size === 0)) return;
    const slot = step.info.kind + step.info.slot;
    const old = this.#slots.get(slot);
    // Its edits came after the records that follow it, and no pass has got as far as running those again.
    const isUnaccounted = old && old.bornPass > Math.max(1, this.#lastWholePass) && old.seenPass < step.bornPass;
    if (isUnaccounted && mayHaveWritten(old)) step.leftEdits = true;
    this.#slots.set(slot, step);
  }

  #sawTree({ info }: StepRecord, tree: string | null | undefined): void {
    if (tree && info.workspace !== undefined) this.trees.set(info.workspace, tree);
  }
}
