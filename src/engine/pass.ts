import { dirname, join } from 'node:path';
import { CairnError, type ErrorData, toErrorData } from '../core/errors.ts';
import type { EndStatus, RunEvent, StepInfo, StoredEvent } from '../core/events.ts';
import type { History, StepRecord } from '../core/history.ts';
import { canonical, locations, withUnixNewlines } from '../core/key.ts';
import type { Project } from '../core/project.ts';
import { excerpt } from '../core/text.ts';
import type { Journal, Run } from '../journal/journal.ts';
import type { Owner } from '../journal/owner.ts';
import { readingAhead } from '../journal/read-ahead.ts';
import { Writer } from '../journal/writer.ts';
import type { Secrets } from '../process/secrets.ts';
import { Branch } from './branch.ts';
import type { Effect } from './effect.ts';
import { Replay, type RunReason } from './replay.ts';
import { Slots } from './slots.ts';
import type { Task } from './task.ts';
import { Turns } from './turns.ts';
import { Twins } from './twins.ts';
import type { Watch } from './wait.ts';

export const DEFAULT_CONCURRENCY = 8;
const MAX_LOG_LENGTH = 100_000;

export interface PassSetup {
  project: Project;
  journal: Journal;
  run: Run;
  /** Up to and including this pass's `pass.started`. The pass keeps it current. */
  history: History;
  secrets: Secrets;
  /** A dry run has none, and hears through `preview` of each step that would run. That may give a record to stand in. */
  owner?: Owner;
  preview?(step: PreviewedStep, about: Pick<Effect, 'request'> & { info: StepInfo }): StepRecord | undefined | void;
  keepAll?: boolean;
  /** This process exists for this run alone. */
  dedicated?: boolean;
  observer?: Observer;
}

export interface PreviewedStep {
  stepKey: string;
  label: string;
  kind: string;
  reason: RunReason;
}

export interface Observer {
  /** Each event, once it is committed. */
  onEvent?(event: StoredEvent, history: History): void;
  /** What a step is doing right now. This is not journaled. */
  onActivity?(stepKey: string, text: string): void;
  /** Whether someone is at hand to settle waits, so that the pass should not end for them. */
  staysOpen?(): boolean;
}

export interface Ending {
  status: EndStatus;
  error?: ErrorData;
  /** The step whose failure ended it. */
  stepKey?: string;
  retry?: string[];
  /** As JSON. */
  output?: string;
}

/** One trip through the workflow function: the state that its steps share, and the way that it ends. */
export class Pass {
  readonly project: Project;
  readonly journal: Journal;
  readonly run: Run;
  readonly history: History;
  readonly secrets: Secrets;
  readonly preview: PassSetup['preview'];
  readonly observer: Observer;
  readonly isDedicated: boolean;
  /** For the run's logs and other files. */
  readonly dir: string;
  /** Removed when the run is let go. */
  readonly scratchDir: string;
  readonly writer: Writer;
  /** The JSON of a recorded result. */
  readonly valueAt: (seq: number) => string | undefined;
  readonly replay: Replay;
  readonly twins: Twins;
  readonly turns = new Turns();
  /** Held by attempts that start a process and by nothing else, so nesting cannot deadlock. */
  readonly slots: Slots;
  readonly tasks = new Set<Task>();
  readonly watches = new Set<Watch>();
  /** Failures that are committed and that the workflow has not been handed. */
  readonly unseenFailures = new Set<string>();
  /** Failures of steps whose promise has no handler so far. The workflow may yet await it. */
  readonly unhandled = new Map<unknown, unknown>();
  /** The branches and tasks that can get on without anything from outside. */
  busy = 0;
  hasWorked = false;
  startsOver = false;
  /** Each hears of a step's result just before it is journaled, and what it appends shares that commit. */
  readonly beforeResult = new Set<(task: Task) => void>();
  /** What outlives single steps. Each is closed as the pass ends, and for a folder before that is removed. */
  readonly kept = new Set<{ close(dir?: string): Promise<void> }>();
  ending: Ending | undefined;
  /** Resolves once the pass is ending and its last task has stopped. */
  readonly drained: Promise<void>;
  #onDrained = () => {};
  #held = 0;
  readonly #noticed = new Set<string>();
  readonly #projectPaths: RegExp;

  constructor(setup: PassSetup) {
    const { journal, run, history } = setup;
    this.project = setup.project;
    this.journal = journal;
    this.run = run;
    this.history = history;
    this.secrets = setup.secrets;
    this.preview = setup.preview;
    this.isDedicated = setup.dedicated === true;
    this.observer = setup.observer ?? {};
    this.dir = journal.dirOf(run);
    this.scratchDir = join(this.dir, 'scratch');
    this.valueAt = readingAhead(journal, run);
    this.twins = new Twins(history);
    this.replay = new Replay(history, setup.keepAll === true);
    this.slots = new Slots(history.options.concurrency ?? setup.project.config.concurrency ?? DEFAULT_CONCURRENCY);
    this.drained = new Promise((resolve) => (this.#onDrained = resolve));
    this.writer = new Writer(journal, run, setup.owner, {
      onCommitted: (event) => this.apply(event),
      onBroken: (error) => {
        this.halt(error);
        // Whatever the workflow came to, the journal does not have it.
        this.ending = { status: 'interrupted', error: this.describe(error) };
      },
    });
    const stateDirs = [dirname(dirname(this.dir)), ...[...history.roots].map((root) => join(root, '.cairn'))];
    this.#projectPaths = locations([...history.roots], stateDirs);
  }

  append(event: RunEvent, value?: string): void {
    this.appendReused();
    this.writer.append(event, value);
  }

  appendReused(): void {
    const reused = this.replay.takeReused();
    if (reused) this.writer.append(reused);
  }

  committed(): Promise<void> | undefined {
    return this.writer.committed();
  }

  apply(event: StoredEvent): void {
    this.history.apply(event);
    try {
      if (this.observer.onEvent) Branch.outside(() => this.observer.onEvent!(event, this.history));
    } catch (error) {
      this.halt(error);
    }
  }

  log(given: string): void {
    const text = this.secrets.mask(given);
    if (!this.ending)
      this.append({ type: 'log', text: text.length > MAX_LOG_LENGTH ? `${text.slice(0, MAX_LOG_LENGTH)}…` : text });
  }

  /** Says something in Cairn's own voice, once in a pass. */
  notice(text: string): void {
    if (this.#noticed.has(text)) return;
    this.#noticed.add(text);
    this.append({ type: 'log', text: this.secrets.mask(text), notice: true });
  }

  track(task: Task, onResult: (record: StepRecord, json: string | undefined) => void): void {
    if (this.ending) return;
    this.hasWorked = true;
    this.tasks.add(task);
    this.busy += 1;
    const untrack = () => {
      this.tasks.delete(task);
      this.busy -= 1;
      this.#checkDrained();
    };
    task.run().then(
      (json) => {
        untrack();
        if (!this.ending) onResult(task.record, json);
        else if (this.history.steps.get(task.key)?.result?.error) this.unseenFailures.add(task.key);
      },
      (error: unknown) => {
        this.halt(error);
        untrack();
      },
    );
  }

  /** The first ending stands. The workflow hears nothing more, and the steps that still run are cut off. */
  end(ending: Ending): void {
    if (this.ending) return;
    this.ending = ending;
    this.turns.close();
    if (this.tasks.size === 0) return this.#checkDrained();
    const reason = new CairnError('ABORTED', 'The run has ended.');
    for (const task of this.tasks) task.abort(reason);
  }

  /**
   * For Cairn's own work between steps. Nothing is handed back meanwhile, so that its time cannot change the order of
   * a replay. Like a step, it never settles if the pass ends, and its failure is none of the workflow's.
   */
  holdFor<T>(work: Promise<T>): Promise<T> {
    const release = this.turns.hold();
    this.#held += 1;
    this.busy += 1;
    return new Promise((resolve) => {
      void work
        .then(
          (value) => this.ending || resolve(value),
          (error: unknown) => this.halt(error),
        )
        .finally(() => {
          this.#held -= 1;
          this.busy -= 1;
          release();
          this.#checkDrained();
        });
    });
  }

  async closeKept(dir?: string): Promise<void> {
    await Promise.all([...this.kept].map((kept) => kept.close(dir)));
  }

  /** Follows this pass with another at once, for when something that the workflow was handed no longer holds. */
  startOver(): void {
    this.startsOver = !this.ending;
    this.end({ status: 'waiting' });
  }

  /** Ends the pass for a cause that is not the workflow's, so that a resume goes on from here. */
  halt(error: unknown): void {
    this.end({ status: 'interrupted', error: this.describe(error) });
  }

  /** A value as text, less what must not change a key: line endings, secrets and the project's location. */
  fingerprint(value: unknown): string {
    return canonical(value, this.#normalize);
  }

  describe(thrown: unknown, defaultCode?: string): ErrorData {
    const { code, ...rest } = toErrorData(thrown, defaultCode);
    return { code, ...this.secrets.maskData(rest) };
  }

  toLabel(text: unknown): string {
    return excerpt(this.secrets.mask(String(text)), 200);
  }

  #checkDrained(): void {
    if (this.ending && this.tasks.size + this.#held === 0) this.#onDrained();
  }

  readonly #normalize = (text: string): string =>
    withUnixNewlines(this.secrets.mask(text)).replace(this.#projectPaths, '\0project');
}

/** Makes one `T` for each pass, when a step first needs it. */
export function perPass<T>(make: (pass: Pass) => T): (pass: Pass) => T {
  const made = new WeakMap<Pass, T>();
  return (pass) => {
    if (!made.has(pass)) made.set(pass, make(pass));
    return made.get(pass)!;
  };
}
