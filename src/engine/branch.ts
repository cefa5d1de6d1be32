import { AsyncLocalStorage } from 'node:async_hooks';
import type { BoardRights } from '../core/board.ts';
import { blamedSteps, CairnError } from '../core/errors.ts';
import type { StepRecord } from '../core/history.ts';
import type { Workspace } from './effect.ts';
import type { Pass } from './pass.ts';
import type { Scope } from './scope.ts';
import type { Task } from './task.ts';

/** What a branch inherits from the one that started it. */
export interface Setting {
  scope: Scope;
  workspace: Workspace;
  phase?: string;
  /** The names of the child runs that it is inside. */
  children: readonly string[];
  /** Who acts, and what it may do on the board. */
  role?: { name: string; board: BoardRights };
  /** Takes the failures that become `null`, in place of the run. */
  onDropped?(error: unknown): void;
}

/** Inside a step's own function, the context is its task. */
const context = new AsyncLocalStorage<Branch | Task>();
let ambient: Branch | undefined;

/** One line of control in a workflow: its function, a task of `parallel`, an item of `pipeline` or a child run. */
export class Branch {
  readonly pass: Pass;
  setting: Setting;
  /** The step whose result it received last. */
  last: StepRecord | undefined;
  /** The steps and branches that it has started and not heard from. */
  #awaited = 0;
  #open = false;

  constructor(pass: Pass, setting: Setting) {
    this.pass = pass;
    this.setting = setting;
  }

  static current(caller: string): Branch {
    const found = Branch.nearest(caller);
    if (found instanceof Branch) return found;
    throw new CairnError('NESTED_STEP', `${caller} was called inside the step "${found.info.label}".`, {
      hint: 'A finished step does not run again, so it cannot hold others. Move the call out of it.',
    });
  }

  static get isInRun(): boolean {
    return (context.getStore() ?? ambient) !== undefined;
  }

  /** For what a step's own function may do too. */
  static nearest(caller: string): Branch | Task {
    const found = context.getStore() ?? ambient;
    if (found) return found;
    throw new CairnError('NO_RUN', `${caller} was called outside a run.`, {
      hint: 'Call it inside `workflow(meta, fn)` and start that with `cairn run FILE`, or import it from "cairnflow/script".',
    });
  }

  /** For scripts, whose top-level code has no function to inherit a context from. */
  static setAmbient(branch: Branch | undefined): void {
    ambient = branch;
  }

  static insideStep<T, Argument>(task: Task, fn: (argument: Argument) => T, argument: Argument): T {
    return context.run(task, fn, argument);
  }

  /** `onError` decides what a failure becomes. */
  async run<T, E = never>(
    fn: (branch: Branch) => T,
    onError?: (error: unknown, branch: Branch) => E,
    parent?: Branch,
  ): Promise<Awaited<T> | E> {
    const inherited = (this.last = parent?.last);
    parent?.beginAwaiting();
    this.#change(0, true);
    try {
      return await context.run(this, fn, this);
    } catch (error) {
      if (!onError) throw error;
      return onError(error, this);
    } finally {
      this.#change(0, false);
      if (parent && this.last !== inherited) parent.last = this.last;
      parent?.endAwaiting();
    }
  }

  /** Runs `fn` as a branch of this one. */
  fork<T, E = never>(
    changes: Partial<Setting> | undefined,
    fn: (branch: Branch) => T,
    onError?: (error: unknown, branch: Branch) => E,
  ) {
    return new Branch(this.pass, changes ? { ...this.setting, ...changes } : this.setting).run(fn, onError, this);
  }

  /** The steps to try again if `error` ended this branch: those behind it, or else a last one that had failed. */
  stepsToRetry(error: unknown): string[] {
    const blamed = blamedSteps(error).filter((key) => this.pass.history.steps.has(key));
    const lastFailed = this.last?.result?.error ?? this.last?.result?.setback;
    return blamed.length === 0 && this.last && lastFailed ? [this.last.key] : blamed;
  }

  beginAwaiting(): void {
    this.#change(1, this.#open);
  }

  endAwaiting(): void {
    this.#change(-1, this.#open);
  }

  /** A branch that awaits nothing of Cairn's is busy with work of its own, and so keeps the pass from ending. */
  #change(awaited: number, open: boolean): void {
    const wasBusy = this.#open && this.#awaited === 0;
    this.#awaited += awaited;
    this.#open = open;
    this.pass.busy += Number(open && this.#awaited === 0) - Number(wasBusy);
  }
}
