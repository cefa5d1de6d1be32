import { AsyncLocalStorage } from 'node:async_hooks';
import type { BoardRights } from '../core/board.ts';
import { blamedSteps, CairnError } from '../core/errors.ts';
import type { StepRecord } from '../core/history.ts';
import type { Effect, Workspace } from './effect.ts';
import { Heard } from './heard.ts';
import type { Pass } from './pass.ts';
import type { Scope } from './scope.ts';
import type { Task } from './task.ts';

/** What a branch inherits from the one that started it. */
export interface Setting {
  scope: Scope;
  workspace: Workspace;
  phase?: string;
  /** See `StepInfo.item`. */
  item?: string;
  /** The names of the child runs that it is inside. */
  children: readonly string[];
  /** The files of those child runs, the innermost first. */
  childFiles?: readonly (string | undefined)[];
  /** Who acts, and what it may do on the board. */
  role?: { name: string; board: BoardRights };
  /** May answer a request with an equal one that was made before, in place of performing it. */
  share?<Result>(effect: Effect<Result>, perform: () => Promise<Result>): Promise<Result>;
  /** Takes the failures that become `null`, in place of the run. */
  onDropped?(error: unknown): void;
}

/** Inside a step's own function, the context is its task. */
const context = new AsyncLocalStorage<Branch | Task | undefined>();
let ambient: Branch | undefined;
const NOTHING = new Heard().close();

/** One line of control in a workflow: its function, a task of `parallel`, an item of `pipeline` or a child run. */
export class Branch {
  readonly pass: Pass;
  setting: Setting;
  /** The step whose result it received last. */
  last: StepRecord | undefined;
  heard = NOTHING;
  parent: Branch | undefined;
  /** The turn of the pass in which it began. */
  readonly since: number;
  /** See `StepInfo.lineage`. A branch that shares its parent's scope has that one's until it first asks for a step. */
  lineage: string | undefined;
  needsLineage = false;
  /** The steps and branches that it has started and not heard from. */
  #awaited = 0;
  #open = false;

  constructor(pass: Pass, setting: Setting) {
    this.pass = pass;
    this.setting = setting;
    this.since = pass.turns.taken;
  }

  /** The file of the workflow that it runs, and then those of its callers. */
  get workflowFiles(): (string | undefined)[] {
    return [...(this.setting.childFiles ?? []), this.pass.history.options.file];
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

  /** For code that is called from within a run and is no part of it. */
  static outside<T>(fn: () => T): T {
    return context.run(undefined, fn);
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
    this.parent = parent;
    this.needsLineage = parent?.setting.scope === this.setting.scope;
    if (this.needsLineage) this.lineage = parent!.lineage;
    const inherited = (this.last = parent?.last);
    const heard = (this.heard = parent?.heard.close() ?? NOTHING);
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
      if (parent && this.heard !== heard) parent.heard = parent.heard.merge(this.heard);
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

  /** The steps to try again if `error` ended this branch: those behind it, or else the last ones, if they had failed. */
  stepsToRetry(error: unknown): string[] {
    const blamed = blamedSteps(error).filter((key) => this.pass.history.steps.has(key));
    if (blamed.length > 0) return blamed;
    const latest = new Set([this.last, ...this.heard.keys.map((key) => this.pass.history.steps.get(key))]);
    return [...latest].flatMap((step) => (step?.result?.error || step?.result?.setback ? step.key : []));
  }

  /** Whether it goes on from where `other` was in that turn, and does not merely run beside it. */
  comesAfter(other: Branch, turn: number): boolean {
    let survivor = other;
    while (!survivor.#open && survivor.parent) survivor = survivor.parent;
    if (this === survivor || this === other) return true;
    return this.since >= turn && this.parent !== undefined && this.parent.comesAfter(other, turn);
  }

  get isAwaiting(): boolean {
    return this.#awaited > 0;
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
