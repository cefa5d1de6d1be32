import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { StepRecord } from '../../core/history.ts';
import { digest } from '../../core/key.ts';
import { mutex } from '../../core/mutex.ts';
import type { Workspace } from '../../engine/effect.ts';
import type { Pass } from '../../engine/pass.ts';
import type { Task } from '../../engine/task.ts';
import { setupChanged } from '../../executors/setup.ts';
import { Checkout, partsOf, type State } from '../../workspace/checkout.ts';
import { toSlug } from '../../workspace/repository.ts';
import { homeOf } from './home.ts';
import { runSetup } from './setup.ts';

/** A second look this soon after the last would find the same, and in a large checkout takes nearly as long. */
const FRESH_MS = 200;

/** Lies beside a worktree from the moment that it is whole. */
interface Notes {
  isSetUp?: boolean;
  /** When it was made or set up. A file that is newer is a step's work. */
  readyAt?: number;
  /** The steps that have begun on the files as they now are. */
  working: string[];
  /** For each step that a crash cut off, the files as it left them. */
  parked: Record<string, State>;
}

export interface WorktreePlan {
  title: string;
  /** Unique within the run, and the same in every pass. */
  key: string;
  /** Where it starts, and the way from its top to the folder that steps work in. */
  base: State;
  prefix: string;
  parent: Workspace;
  isExposed: boolean;
  setup: string | undefined;
}

/**
 * A worktree as a workspace. A replay only moves its `state`; the folder is made, and brought to that state, when new
 * work needs it. One whose path the workflow knows is kept in step all along, since any line may read it.
 */
export class Worktree implements Workspace {
  readonly name: string;
  readonly dir: string;
  readonly parent: Workspace;
  readonly isExposed: boolean;
  /** What the workflow has been handed here, in order. */
  readonly steps: StepRecord[] = [];
  state: State;
  readonly #pass: Pass;
  readonly #plan: WorktreePlan;
  readonly #top: string;
  #opened: Promise<Checkout> | undefined;
  #notes: Notes = { working: [], parked: {} };
  /** The state that the files have grown from, and whether anything may have touched them since. */
  #grownFrom: State | undefined;
  #isUntouched = false;
  /** What the files were last seen to be, unless a step has begun since. */
  #lastSeen: { state: State; at: number } | undefined;
  /** What the files were when this pass took the folder up, until it changes them. */
  #foundAs: State | undefined;
  readonly #inTurn = mutex();

  constructor(pass: Pass, plan: WorktreePlan) {
    this.#pass = pass;
    this.#plan = plan;
    this.name = `${toSlug(plan.title).slice(0, 40)}-${digest(`${pass.run.createdAt} ${plan.key}`).slice(0, 8)}`;
    this.#top = join(pass.dir, 'worktrees', this.name);
    this.dir = join(this.#top, plan.prefix).replace(/[\\/]$/, '');
    this.parent = plan.parent;
    this.isExposed = plan.isExposed;
    this.state = plan.base;
  }

  get setup(): string | undefined {
    return this.#plan.setup;
  }

  get hasFolder(): boolean {
    return !this.#pass.preview && existsSync(this.#top);
  }

  async snapshot(): Promise<State> {
    const isKnown = this.#isUntouched && !this.isExposed;
    this.#isUntouched = false;
    return isKnown ? this.#grownFrom! : this.#keep(await this.#open());
  }

  ready(task: Task): Promise<void> {
    return this.#inTurn(async () => {
      const checkout = await this.#open();
      this.#lastSeen = undefined;
      const { parked, working } = this.#notes;
      const cutOff = [...this.#pass.tasks].find(({ info, key }) => info.continued && key in parked);
      if (cutOff && working.length === 0) {
        const left = parked[cutOff.key]!;
        // A host may have gone on writing since they were found.
        if (left !== this.#foundAs) await checkout.restore(left);
        working.push(...Object.keys(parked).filter((key) => parked[key] === left));
        this.#grownFrom = this.state;
        this.#isUntouched = false;
      } else await this.#catchUp();
      if (this.setup && !this.#notes.isSetUp && !task.effect.files?.onCopy)
        await this.#setUp(task, checkout, this.setup);
      // A step that takes no snapshot first still leaves the files in doubt.
      if (task.effect.files?.readOnly !== false || task.info.continued) this.#isUntouched = false;
      this.#foundAs = undefined;
      this.#write({ working: [...new Set([...working, task.key])] });
    });
  }

  handedBack(record: StepRecord): Promise<void> | undefined {
    this.steps.push(record);
    const { after, pass } = record.result!;
    if (!after || after === this.state) return undefined;
    this.state = after;
    if (pass === this.#pass.history.pass) this.#grownFrom = after;
    return this.isExposed && this.#grownFrom !== after && !this.#pass.preview ? this.expose() : undefined;
  }

  /** Puts the files in place for the workflow's own code. */
  expose(): Promise<void> {
    return this.#inTurn(() => this.#catchUp());
  }

  /** Takes in what the workflow's own code has written since the last step. */
  async absorb(): Promise<void> {
    this.state = this.#grownFrom = await this.snapshot();
  }

  /** What it holds goes on a ref first, unless it is `expendable`. It stays while a step that nobody awaits is still at work in it. */
  async remove({ expendable = false } = {}): Promise<void> {
    const isInUse = [...this.#pass.tasks].some(({ info }) => info.workspace === this.name);
    if (isInUse || !this.hasFolder) return;
    await this.#pass.closeKept(this.#top);
    const checkout = await this.#open();
    const isFresh = this.#lastSeen?.state === this.state && performance.now() - this.#lastSeen.at < FRESH_MS;
    const left = expendable
      ? this.state
      : ((await checkout.captureSubmodules(this.#notes.readyAt)) ?? (isFresh ? this.state : await checkout.capture()));
    if (left !== this.state) {
      const { refs } = await homeOf(this.#pass);
      await refs.keep(`${this.name}-left`, left, 'Left in a worktree');
      this.#pass.notice(
        `A worktree held edits that are in a submodule, or that none of its steps made. They are on ${refs.change(`${this.name}-left`)}.`,
      );
    }
    rmSync(this.#notesFile, { force: true });
    await checkout.remove();
    this.#opened = undefined;
  }

  get #notesFile(): string {
    return `${this.#top}.json`;
  }

  #open(): Promise<Checkout> {
    return (this.#opened ??= this.#createOrReopen().catch((error: unknown) => {
      this.#opened = undefined;
      throw error;
    }));
  }

  async #createOrReopen(): Promise<Checkout> {
    const checkout = new Checkout((await homeOf(this.#pass)).repository, this.#top, this.#pass.scratchDir);
    if (existsSync(this.#notesFile) && existsSync(join(this.#top, '.git'))) {
      this.#notes = JSON.parse(readFileSync(this.#notesFile, 'utf8'));
      await checkout.reopen();
      const left = (this.#foundAs = await this.#keep(checkout));
      this.#write({
        working: [],
        parked: { ...this.#notes.parked, ...Object.fromEntries(this.#notes.working.map((key) => [key, left])) },
      });
    } else {
      await checkout.create(partsOf(this.#plan.base).head);
      this.#write({ isSetUp: false, readyAt: Date.now(), working: [], parked: {} });
      this.#grownFrom = this.#plan.base;
      this.#isUntouched = true;
    }
    return checkout;
  }

  async #catchUp(): Promise<void> {
    const checkout = await this.#open();
    if (this.#grownFrom !== this.state) {
      this.#foundAs = undefined;
      await checkout.restore(this.state);
      this.#grownFrom = this.state;
      this.#isUntouched = true;
    }
    // Git has no empty folders, and a run can start in one.
    mkdirSync(this.dir, { recursive: true });
  }

  async #setUp(task: Task, checkout: Checkout, command: string): Promise<void> {
    const before = await checkout.capture();
    await runSetup(task, command, this.dir);
    const after = await checkout.capture();
    if (after === before) return this.#write({ isSetUp: true, readyAt: Date.now() });
    await checkout.restore(before);
    const paths = await (await homeOf(this.#pass)).repository.changedPaths(partsOf(before).tree, partsOf(after).tree);
    throw setupChanged(paths);
  }

  async #keep(checkout: Checkout): Promise<State> {
    const state = await checkout.capture();
    this.#lastSeen = { state, at: performance.now() };
    if (state !== this.#plan.base)
      await (await homeOf(this.#pass)).refs.pin(state, this.#pass.toLabel(this.#plan.title));
    return state;
  }

  #write(changes: Partial<Notes>): void {
    this.#notes = { ...this.#notes, ...changes };
    writeFileSync(`${this.#notesFile}.new`, JSON.stringify(this.#notes));
    renameSync(`${this.#notesFile}.new`, this.#notesFile);
  }
}
