import { Branch } from '../engine/branch.ts';
import type { Changes, Effect, StepOptions, Workspace } from '../engine/effect.ts';
import { checkOptions, expect, STEP_OPTIONS } from '../engine/options.ts';
import { perform } from '../engine/perform.ts';
import type { Task } from '../engine/task.ts';
import { type ArtifactOptions, performDeclared } from './artifacts/index.ts';

export interface FunctionOptions extends StepOptions, ArtifactOptions {
  /** The values that it depends on. Without them, it runs again whenever anything before it has changed. */
  deps?: readonly unknown[];
}

export interface StepContext {
  /** Aborts on a timeout, or when the run ends. */
  readonly signal: AbortSignal;
  /** Counts from 1. */
  readonly attempt: number;
  /** The step's key, which is the same in each attempt and so can serve as an idempotency key within the run. */
  readonly key: string;
}

const OPTIONS = [...STEP_OPTIONS, 'deps', 'artifacts', 'uses'];

/** Records the JSON result of a function. */
export function step<T>(
  name: string,
  fn: (context: StepContext) => T,
  options: FunctionOptions = {},
): Promise<Awaited<T>> {
  // Not an async function: that would cost each of a large fan-out's steps a promise and a frame.
  try {
    const branch = Branch.current('step()');
    expect(typeof name === 'string', "A step's name", 'a text', name, "Write `step('name', () => value)`.");
    expect(typeof fn === 'function', 'The second argument of step()', 'a function', fn);
    checkOptions('step()', options, OPTIONS);
    return performDeclared(branch, new FunctionCall(name, fn, options, branch.setting.workspace));
  } catch (error) {
    return Promise.reject(error);
  }
}

/** The time in epoch milliseconds, the same on every resume. */
export function now(): Promise<number> {
  return recordOnce('now', Date.now);
}

/** A number from 0 up to 1, the same on every resume. */
export function random(): Promise<number> {
  return recordOnce('random', Math.random);
}

async function recordOnce(name: string, run: () => number): Promise<number> {
  return perform(Branch.current(`${name}()`), { kind: 'function', identity: name, title: name, options: {}, run });
}

class FunctionCall<T> implements Effect<Awaited<T>> {
  readonly kind = 'function';
  readonly title: string;
  readonly options: FunctionOptions;
  readonly files: Effect['files'];
  readonly #fn: (context: StepContext) => T;

  constructor(name: string, fn: (context: StepContext) => T, options: FunctionOptions, workspace: Workspace) {
    this.files = workspace.isExposed ? { workspace, readOnly: false } : undefined;
    this.title = name;
    this.options = options;
    this.#fn = fn;
  }

  get identity(): unknown {
    return [this.title, this.#fn, this.options.deps];
  }

  isStale({ results, source }: Changes): boolean {
    return this.options.deps === undefined && (results || source);
  }

  run(task: Task): unknown {
    const result = Branch.insideStep(task, this.#fn, new Context(task));
    return isThenable(result) ? task.unlessAborted(result) : result;
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}

class Context implements StepContext {
  readonly #task: Task;

  constructor(task: Task) {
    this.#task = task;
  }

  get signal(): AbortSignal {
    return this.#task.signal;
  }

  get attempt(): number {
    return this.#task.failures.length + 1;
  }

  get key(): string {
    return this.#task.key;
  }
}
