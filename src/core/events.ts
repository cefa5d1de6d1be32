import type { BoardRights } from './board.ts';
import type { ErrorData } from './errors.ts';
import type { Json } from './json.ts';
import type { Enforcement, Profile } from './sandbox.ts';
import type { Usage } from './usage.ts';

/**
 * What the journal stores. These shapes are the stored format: add to them, and change none without a migration.
 * A large value (input, source, prompt, result, output) lies beside its event, so that reading a history skips it.
 */
export type RunEvent =
  /** Value: the input. `secrets` names the variables whose values were taken out of it. */
  | { type: 'run.created'; workflow: string; version?: string; secrets?: string[] }
  /** `roots` is everywhere that the original's project has been. */
  | { type: 'run.forked'; fork: Fork; roots: string[] }
  /** Value: the text of each file. The run's own workflow has the empty `name`. */
  | { type: 'source.changed'; name: string; hash: string; secrets?: string[] }
  | { type: 'pass.started'; reason: PassReason; root: string; options: RunOptions; redo?: string[] }
  /** Value: the output. `retry` lists the steps that the next resume tries again. */
  | { type: 'pass.ended'; status: EndStatus; error?: ErrorData; stepKey?: string; retry?: string[] }
  | { type: 'phase'; title: string }
  /** A `notice` comes from Cairn, not from the workflow. */
  | { type: 'log'; text: string; notice?: boolean }
  /** `moved` has those that now stand elsewhere, or have another label or other limits. */
  | { type: 'steps.reused'; keys: string[]; moved?: Record<string, StepInfo> }
  /** Value: the request, such as a prompt. */
  | { type: 'step.asked'; key: string; step: StepInfo }
  | { type: 'attempt.started'; key: string; before?: string | null }
  /** Work on it begins outside any attempt, and so what it changes is measured from here. */
  | { type: 'step.handedOut'; key: string; before?: string | null }
  | ({ type: 'attempt.noted'; key: string } & Note)
  /** A `free` failure is no fault of the step and does not count as an attempt. */
  | { type: 'attempt.failed'; key: string; error: ErrorData; free?: boolean }
  /** Value: the result. A quick step writes no other event, and so carries its own `step`. */
  | ({ type: 'step.finished'; key: string; step?: StepInfo } & Outcome)
  /** A failure became `null`. */
  | ({ type: 'failure.dropped'; retry: string[] } & Failure)
  | { type: 'wait.opened'; key: string; wait: Wait }
  | OutsideEvent;

/** The events that a process other than the owner may write. */
type OutsideEvent =
  /** Value: what a host handed in. */
  | { type: 'wait.settled'; key: string; hash: string; decision: Decision }
  | { type: 'step.claimed'; key: string; claim: Claim }
  /** Settles the oldest open wait on its topic, or else the next one to open. */
  | { type: 'signal.sent'; topic: string; decision: Decision };

export function isFromOutside(event: RunEvent): event is OutsideEvent {
  return event.type === 'wait.settled' || event.type === 'step.claimed' || event.type === 'signal.sent';
}

export type StoredEvent = RunEvent & { seq: number; at: number };

/** A person starts and resumes a run. It continues by itself after a wait. */
export type PassReason = 'start' | 'resume' | 'continue';
export type EndStatus = 'succeeded' | 'failed' | 'partial' | 'waiting' | 'interrupted' | 'cancelled';
export type RunStatus = EndStatus | 'running';

/** What a run keeps from one pass to the next. Paths are relative to the project. */
export interface RunOptions {
  file?: string;
  cwd?: string;
  /** The entry file of each package, by its name, as the lock file had it when the run began. */
  packages?: Record<string, string>;
  /** The arguments of a plain script. */
  argv?: string[];
  /** The variables whose values were taken out of `argv`. */
  argvSecrets?: string[];
  /** A landing is checked as usual, and then moves no branch. */
  keepsBranches?: boolean;
  agent?: string;
  model?: string;
  mock?: boolean;
  /** Every agent and command is held within it. It is kept whole, so that editing its file changes nothing. */
  sandbox?: Profile;
  concurrency?: number;
  maxAgents?: number;
  maxCost?: number;
  maxTokens?: number;
  maxTime?: string | number;
  /** The `budget.total` of a Claude Code script, in output tokens. */
  budget?: number;
  /** The gates, by label, that pass without a person. */
  confirm?: string[];
  autoConfirmAll?: boolean;
  /** The remote caller that passed them. */
  confirmedBy?: string;
  onWait?: 'wait' | 'fail';
  /** The address of the Temporal server whose workers take its attempts, or `off`. */
  temporal?: string;
  pushUncommitted?: boolean;
}

/** Where a forked run comes from, and the worktree that it has in place of the project. */
export interface Fork {
  run: string;
  stepKey: string;
  /** The files then, as `head:tree`, and a commit of them. */
  start: string;
  base: string;
  /** The way from the top of the worktree to the folder that steps work in. */
  prefix: string;
  /** Takes all that it lands. */
  branch: string;
  /** The original went on to start a `once` step. */
  afterOnce: boolean;
  warnings: string[];
}

export interface StepInfo {
  kind: string;
  label: string;
  /** The item of a graph's `forEach` that it is for, in short. All those steps have one label. */
  item?: string;
  phase?: string;
  /** Its position. That is no part of its identity, and only tells which older step an edited one replaced. */
  slot?: string;
  /** In a task of `parallel`, what that task first asked for. It tells the step from its twins in other tasks. */
  lineage?: string;
  /** The last step whose result its branch had received. */
  follows?: string;
  /** After a join, the other steps that it follows, or the key of a step that lists the same ones. */
  joins?: string[] | string;
  /** The child run that it belongs to. */
  child?: string;
  /** The role that it acts in, and what that may do on the board. */
  role?: string;
  rights?: BoardRights;
  workspace?: string;
  /** The state that it was asked in, if its workspace can be put back into one. */
  from?: string;
  simulated?: boolean;
  once?: boolean;
  /** As they were given. They are no part of its key, and are kept so that an eval can see an edit of them. */
  timeout?: string | number;
  retries?: number;
  /** It goes on from where an earlier pass left it. */
  continued?: boolean;
}

export interface Note {
  /** Whatever the next attempt needs in order to go on from here. */
  checkpoint?: Json;
  /** How to find the attempt again, while it is in hands that outlive this process. `null` once it is not. */
  ticket?: Json;
  /** The project's files, as a step that only reads found them. */
  saw?: string;
  usage?: Usage;
  agent?: string;
  model?: string;
  sandbox?: Enforcement;
  denied?: { tool: string; input?: string };
}

export interface Outcome {
  error?: ErrorData;
  /** It succeeded in bringing bad news, such as an exit code that the workflow wanted to see. */
  setback?: boolean;
  after?: string | null;
  wrote?: boolean;
  /** Other runs may reuse it under this key. */
  cacheKey?: string;
  /** The run that did the work, if this one did not. */
  reusedFrom?: string;
  ms: number;
}

export interface Failure {
  stepKey: string | null;
  label: string;
  error: ErrorData;
}

export interface Wait {
  kind: string;
  label: string;
  /** Covers everything that is shown. A decision holds for this hash alone. */
  hash: string;
  proposal: Json;
  choices: string[];
  schema: Json;
  /** The hash of each file that is shown, by its path in the project. A missing file has `null`. */
  files?: Record<string, string | null>;
  /** The name of the signal that settles it. */
  topic?: string;
  /** When it ends by itself, in epoch milliseconds. */
  until?: number;
  /** Only time settles it, so the run's process stays. */
  timer?: boolean;
  /** The options that the run gets if it is approved. */
  grants?: RunOptions;
}

/** A host's hold on a step. */
export interface Claim {
  /** The hash of its token. */
  id: string;
  actor: string;
  /** When another may take the step over, in epoch milliseconds. */
  until: number | null;
}

export interface Decision {
  choice?: string;
  value?: Json;
  actor: string;
  note?: string;
  /** As an ISO time. */
  at: string;
  /** How it was made, if not by naming this one wait: `terminal`, or the flag that covered it. */
  via?: string;
}
