import type { Agent, AgentEvent, Environment, Reply, Turn } from '../agents/agent.ts';
import { CairnError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import type { Enforcement, Profile } from '../core/sandbox.ts';
import type { Exit } from '../process/run.ts';

/**
 * Where attempts run. When one settles, however it went, its processes are dead, its edits are in the workspace and
 * what it printed is in the step's log.
 */
export interface Executor {
  command(job: CommandJob, attempt: Attempt): Promise<Output>;
  turn(agent: Agent, job: TurnJob, attempt: Attempt): Promise<Reply>;
}

/** What to do, as plain data. It leaves out what each machine has for itself: variables, logins, the sandbox's means. */
export interface Job {
  /** The step's own variables. */
  env?: Environment;
  /** The sandbox that the step names, which may be `none`, and the run's. */
  sandbox: { named?: { profile: Profile | undefined }; run?: Profile };
  /** The files that Cairn itself runs or obeys, and that a confined step may not write. */
  sources: string[];
  /** How long it may print nothing. Absent if there is no limit. */
  silenceMs?: number;
  /** The queue whose workers take it, if any do, and the shell command that readies their copy of the files. */
  queue?: string;
  setup?: string;
}

export interface CommandJob extends Job {
  argv: string[];
  stdin?: string;
  /** Relative to the workspace. */
  cwd: string;
}

export interface TurnJob extends Job {
  /** The agent, as the step or the configuration names it. */
  name: string;
  turn: Omit<Turn, 'policy' | 'sandbox'>;
  /** It has a process of its own, and no warm one. */
  isAlone?: boolean;
}

/** The step's side of one attempt. */
export interface Attempt {
  stepKey: string;
  workspace: string;
  signal: AbortSignal;
  report(event: AttemptEvent): void;

  // The rest is for an executor whose attempts run elsewhere, and may outlive this process.

  /** What an earlier process kept of this attempt. It is to be picked up, and not started. */
  ticket?: Json;
  /** Resolves once the ticket is in the journal. */
  keep(ticket: Json): Promise<void>;
  /** Gives the step's time limit, which is then the executor's to keep. */
  takeTimeLimit(): number;
  /** It must not start a second time. */
  once: boolean;
  /** The files that the step has declared. */
  artifacts: string[];
}

export type AttemptEvent =
  | AgentEvent
  /** What holds the attempt. Sent before its program starts. */
  | { type: 'sandbox'; enforcement: Enforcement }
  | { type: 'notice'; text: string };

/** How many of an attempt's `denied` events are kept. */
export const MAX_DENIALS = 50;

export type Output = Exit & { stdout: string; stderr: string };

/** Nobody knows how it went. The engine starts the step again, or for a `once` step asks a person. */
export function attemptLost(why: string): CairnError {
  return new CairnError('ATTEMPT_LOST', `The attempt was lost: ${why}.`);
}
