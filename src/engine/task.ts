import { MAX_TIMER_MS, timedOut, toMilliseconds } from '../core/duration.ts';
import { CairnError, type ErrorData, hasCode } from '../core/errors.ts';
import type { Note, Outcome, RunEvent, StepInfo } from '../core/events.ts';
import type { StepRecord } from '../core/history.ts';
import { placeOf } from '../core/place.ts';
import { toJsonText } from '../core/result.ts';
import { diskFull, isDiskFull } from '../workspace/disk.ts';
import { backOff } from './back-off.ts';
import type { Branch } from './branch.ts';
import type { Effect } from './effect.ts';
import type { Pass } from './pass.ts';
import { reconcile } from './reconcile.ts';

type Finished = Extract<RunEvent, { type: 'step.finished' }>;

/** The work of one pass on one step: its attempts, up to a committed result. */
export class Task {
  readonly pass: Pass;
  readonly branch: Branch;
  readonly key: string;
  readonly effect: Effect;
  readonly info: StepInfo;
  /** The failures of this life of the step, those of earlier passes included. */
  readonly failures: ErrorData[];
  /** Set by an attempt whose result is bad news. */
  setback: boolean | undefined;
  /** Set with a result that is shared between runs. */
  provenance: Pick<Outcome, 'cacheKey' | 'reusedFrom'> | undefined;
  /** Called when the work is over, however it ended. */
  onEnd: (() => void) | undefined;
  #before: string | null | undefined;
  #startedAt: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #announced = false;
  #unrecordedAttempt = false;
  // An AbortSignal costs as much as the rest of a quick step, so it is made on demand.
  #controller: AbortController | undefined;
  #abortReason: unknown;
  #onAbort: ((reason: unknown) => void) | undefined;

  constructor(branch: Branch, key: string, effect: Effect, info: StepInfo) {
    const pass = (this.pass = branch.pass);
    this.branch = branch;
    this.key = key;
    this.effect = effect;
    this.info = info;
    const earlier = info.continued ? pass.history.step(key) : undefined;
    this.failures = earlier?.failures?.slice() ?? [];
    this.#before = earlier?.before;
  }

  /** What is committed about this step. It is of this life once `announced()` has resolved. */
  get record(): StepRecord {
    return this.pass.history.step(this.key);
  }

  get hasStarted(): boolean {
    return this.#startedAt !== undefined;
  }

  /** Aborts when the present attempt must end. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#abortReason) this.#controller.abort(this.#abortReason);
    return this.#controller.signal;
  }

  abort(reason: unknown): void {
    this.#abortReason ??= reason;
    this.#controller?.abort(reason);
    this.#onAbort?.(reason);
  }

  /** For an attempt that keeps its time limit itself, because it may first have to stand in line elsewhere. */
  stopClock(): void {
    clearTimeout(this.#timer);
  }

  /** Stops waiting for work that cannot be stopped, once the attempt is aborted. */
  unlessAborted<T>(work: PromiseLike<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#onAbort = reject;
      if (this.#abortReason) reject(this.#abortReason);
      work.then(resolve, reject);
    });
  }

  /** Waits for something outside the run. The pass may end meanwhile, if nothing else is busy. */
  async idleUntil<T>(event: PromiseLike<T>): Promise<T> {
    this.announce();
    this.pass.busy -= 1;
    try {
      return await this.unlessAborted(event);
    } finally {
      this.pass.busy += 1;
    }
  }

  note(note: Note): void {
    this.append({ type: 'attempt.noted', key: this.key, ...note });
  }

  append(event: RunEvent): void {
    this.announce();
    this.pass.append(event);
  }

  /** Tells the journal that the step exists. A quick one finishes before that is needed. */
  announce(): void {
    const { pass, key, info, effect } = this;
    if (!this.#announced) {
      // A long prompt is stored once, however many passes its step stays open for.
      const request = info.continued ? undefined : JSON.stringify(effect.request);
      pass.append({ type: 'step.asked', key, step: info }, request && pass.secrets.maskJson(request));
    }
    if (this.#unrecordedAttempt) pass.append({ type: 'attempt.started', key, before: this.#before });
    this.#announced = true;
    this.#unrecordedAttempt = false;
  }

  async announced(): Promise<void> {
    this.announce();
    await this.pass.committed();
  }

  /** Gives the result's JSON once it is committed. If the pass ends first, the step is left unfinished. */
  async run(): Promise<string | undefined> {
    const { effect, pass } = this;
    const { signal, once } = effect.options;
    const stopListening = signal && this.#listenTo(signal);
    try {
      for (let pauseMs = 0, isFirst = true, isLost = false; ; isFirst = false) {
        let release: (() => void) | void = undefined;
        try {
          if (signal?.aborted) throw aborted();
          if (pauseMs > 0) await this.#pause(pauseMs);
          let known = (isFirst || isLost) && once ? await reconcile(this) : undefined;
          if (!known && isFirst && effect.recall) known = await effect.recall(this);
          if (!known && effect.admit) release = await effect.admit(this);
          const json = toJsonText(known ? known.value : await this.#attempt(), 'result', { exact: true });
          const masked = json && pass.secrets.maskJson(json);
          await this.#finish(undefined, masked);
          return masked;
        } catch (thrown) {
          if (!pass.ending) this.#haltIfDiskFull(thrown);
          if (pass.ending) return undefined;
          const error = this.describe(thrown);
          isLost = hasCode(error, 'ATTEMPT_LOST');
          const recovery = hasCode(error, 'ABORTED', 'NOT_JSON', 'TOO_LARGE', 'NESTED_STEP')
            ? undefined
            : this.#recover(error);
          if (pass.ending) return undefined;
          if (!recovery) return void (await this.#finish(error));
          this.append({ type: 'attempt.failed', key: this.key, error, free: recovery.free });
          if (!recovery.free) this.failures.push(error);
          if (isLost) await pass.committed();
          pauseMs = recovery.afterMs;
          this.#controller = this.#abortReason = undefined;
        } finally {
          // Held until the result is committed, so that a crash cuts off no more calls than the limit.
          release?.();
        }
      }
    } finally {
      stopListening?.();
      this.onEnd?.();
    }
  }

  /** Readies the files for work that someone else does before the attempt, which then only takes in its result. */
  async handOut(): Promise<void> {
    await this.#readyFiles(this.effect.files!);
    this.append({ type: 'step.handedOut', key: this.key, before: this.#before });
  }

  async #readyFiles({ workspace, readOnly }: NonNullable<Effect['files']>): Promise<void> {
    if (workspace.ready) await workspace.ready(this);
    if (!readOnly && this.#before === undefined) this.#before = await workspace.snapshot();
  }

  // A plain function step goes through this and `#finish` with no promise of theirs, which a large fan-out would feel.
  #attempt(): unknown {
    const { external, files, options } = this.effect;
    if (files || external || options.once || options.timeout !== undefined) return this.#attemptWithCare();
    this.#begin();
    return this.effect.run(this);
  }

  async #attemptWithCare(): Promise<unknown> {
    const { external, files, options } = this.effect;
    if (files) await this.#readyFiles(files);
    this.#begin();
    if (external || options.once) {
      await this.announced();
      this.#throwIfAborted();
    }
    if (options.timeout === undefined) return this.effect.run(this);

    const limitMs = toMilliseconds(options.timeout, 'timeout');
    this.#timer = setTimeout(() => this.abort(timedOut(limitMs)), Math.min(limitMs, MAX_TIMER_MS));
    try {
      return await this.effect.run(this);
    } finally {
      this.stopClock();
    }
  }

  #begin(): void {
    this.#throwIfAborted();
    this.#startedAt ??= performance.now();
    this.#unrecordedAttempt = true;
  }

  #finish(error: ErrorData | undefined, json?: string): Promise<void> | undefined {
    const ms = this.#startedAt === undefined ? 0 : Math.round(performance.now() - this.#startedAt);
    const event: Finished = { type: 'step.finished', key: this.key, step: undefined, ms };
    if (error) event.error = error;
    else if (this.provenance) Object.assign(event, this.provenance);
    if (this.setback) event.setback = true;
    if (this.#before === undefined) return this.#commit(event, json);
    return this.effect.files!.workspace.snapshot().then((after) => {
      const wrote = after === null || after !== this.#before || this.pass.history.steps.get(this.key)?.leftEdits;
      return this.#commit({ ...event, after, wrote }, json);
    });
  }

  #commit(event: Finished, json: string | undefined): Promise<void> | undefined {
    for (const listener of this.pass.beforeResult) listener(this);
    if (this.#announced || this.effect.request !== undefined || this.info.continued) this.announce();
    else event.step = this.info;
    this.pass.append(event, json);
    this.#announced = true;
    this.#unrecordedAttempt = false;
    return this.pass.committed();
  }

  #listenTo(signal: AbortSignal): () => void {
    const onAbort = () => this.abort(aborted());
    signal.addEventListener('abort', onAbort);
    return () => signal.removeEventListener('abort', onAbort);
  }

  /** What fails for want of space says nothing of the step, so it must not be recorded, caught or paid for again. */
  #haltIfDiskFull(thrown: unknown): void {
    const dir = this.effect.external ? this.effect.files?.workspace.dir : undefined;
    if (hasCode(thrown, 'DISK_FULL')) this.pass.halt(thrown);
    else if (hasCode(thrown, 'ENOSPC', 'EDQUOT')) this.pass.halt(diskFull(Object(thrown).path ?? this.pass.dir));
    else if (dir && isDiskFull(dir)) this.pass.halt(diskFull(dir));
  }

  #recover(error: ErrorData) {
    const { effect, failures } = this;
    // It is as if a crash had cut it off. For a `once` step it must count, since it may have taken effect.
    if (hasCode(error, 'ATTEMPT_LOST')) return { afterMs: 0, free: !effect.options.once };
    if (effect.recover) return effect.recover(error, this);
    return backOff(failures.length, effect.options.retries ?? 0, effect.options.backOff);
  }

  describe(thrown: unknown): ErrorData {
    const error = this.pass.describe(thrown, 'STEP_FAILED');
    const place = error.place ?? (this.effect.site && placeOf(this.effect.site));
    return { ...error, place };
  }

  async #pause(ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await this.unlessAborted(new Promise((resolve) => (timer = setTimeout(resolve, ms)))).finally(() =>
      clearTimeout(timer),
    );
  }

  #throwIfAborted(): void {
    if (this.#abortReason) throw this.#abortReason;
  }
}

function aborted(): CairnError {
  return new CairnError('ABORTED', "The step's signal aborted it.");
}
