import type { Duration } from '../core/duration.ts';
import type { ErrorData } from '../core/errors.ts';
import type { StepRecord } from '../core/history.ts';
import type { Json } from '../core/json.ts';
import type { Task } from './task.ts';

/** What a kind of step tells the engine, which then performs it once under its identity. */
export interface Effect<Result = unknown> {
  kind: string;
  /** Everything that the result depends on. */
  identity: unknown;
  /** Shown when the step has no `label`. */
  title: string;
  options: StepOptions;
  /** For a wait, the `timeout` that it keeps to by itself. The engine only records it. */
  deadline?: Duration;
  /** What is being asked, for people to read. */
  request?: unknown;
  /** Made where the workflow asked for the step, so that a failure can name that place. */
  site?: Error;
  simulated?: boolean;
  /** It is work for another process, so each attempt is journaled before it starts. */
  external?: boolean;
  /** Its result may depend on these files, and unless `readOnly` it may change them. */
  files?: {
    workspace: Workspace;
    readOnly: boolean;
    /** Its attempts work on a copy, so the workspace itself needs no set-up for them. */
    onCopy?: boolean;
  };
  /** What a person may give as its result when they reconcile it. */
  resultSchema?: Json;
  /** Whether a recorded result is out of date. Without this, none ever is. */
  isStale?(since: Changes, record: StepRecord): boolean;
  /** A result from elsewhere, which spares the step its admission and its attempts. */
  recall?(task: Task): Promise<{ value: unknown } | undefined>;
  /** Holds each attempt back until it may start. May give a function that frees what the attempt held. */
  admit?(task: Task): Promise<(() => void) | void>;
  /** One attempt. It must settle soon after `task.signal` aborts. */
  run(task: Task): unknown;
  /** Whether and when to try again, given the failures so far. The default follows `options.retries`. */
  recover?(error: ErrorData, task: Task): Recovery | undefined;
  /** Hears that the result, good or bad, is about to reach the workflow. */
  onHandBack?(record: StepRecord): void;
  /** Turns the stored JSON into what the workflow gets. */
  read?(value: unknown, record: StepRecord): Result | Promise<Result>;
}

export interface StepOptions {
  /** A name for people. Changing it repeats no work. */
  label?: string;
  phase?: string;
  /** The limit for each attempt. */
  timeout?: Duration;
  /** How often to try again after a failure, with growing pauses. */
  retries?: number;
  backOff?: BackOff;
  signal?: AbortSignal;
  /** Never start it a second time unless a person says so. */
  once?: boolean;
}

/** The first pause between retries, what each is multiplied by, and the longest. */
export interface BackOff {
  delay?: Duration;
  factor?: number;
  maxDelay?: Duration;
}

/** What has happened, before this point of the workflow, since a result was recorded. */
export interface Changes {
  /** Some step has a newer result. */
  results: boolean;
  /** Such a step changed files in the same workspace. */
  files: boolean;
  source: boolean;
}

export interface Recovery {
  afterMs: number;
  /** The failure was no fault of the step, and does not count as an attempt. */
  free?: boolean;
}

export interface Workspace {
  /** The same in every pass. */
  name: string;
  dir: string;
  /** An id of the present content of its files, or `null` if that cannot be told. */
  snapshot(): Promise<string | null>;
  /** The shell command that makes a new copy of it ready for work. Without it, the project's. */
  setup?: string;
  /** Makes the files ready for new work. */
  ready?(task: Task): Promise<void>;

  // The rest is for a workspace that belongs to the run, and so can be put back into any recorded state.
  // There a record holds exactly as long as it was asked in the same state.

  /** The one that it was made from. */
  parent?: Workspace;
  /** The snapshot after the last result that was handed back. */
  readonly state?: string;
  /** The workflow knows its path, so function steps may change it too. */
  readonly isExposed?: boolean;
  /** The result reaches the workflow once this is done. */
  handedBack?(record: StepRecord): Promise<void> | undefined;
}
