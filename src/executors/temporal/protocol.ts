import type { ErrorData } from '../../core/errors.ts';
import type { CustomAgent } from '../../core/project.ts';
import type { Usage } from '../../core/usage.ts';
import type { State } from '../../workspace/checkout.ts';
import type { AttemptEvent, CommandJob, Job, TurnJob } from '../executor.ts';

/** What a coordinator and a worker tell each other changes only together with this name. */
export const ACTIVITY = 'cairn-attempt-1';

/** The input and the result of an activity. */
export interface Envelope {
  /** The remote keeps `commit` under `FOLDER/COMMIT`. */
  folder: string;
  commit?: string;
  /** A text that is too long for Temporal is in the commit. */
  text?: string;
}

/** What the coordinator sends. */
export interface Order {
  runId: string;
  stepKey: string;
  files: Files;
  timeoutMs: number;
  /** The files on which a new copy is set up, if not those that were sent. */
  setupOn?: State;
  /** The `Work`, as JSON, with a placeholder for each of the variables in `secrets`. */
  work: string;
  secrets: string[];
}

/** A workspace as it was sent. */
export interface Files {
  /** The top of its checkout on the coordinator, and the way from there to the folder that steps work in. */
  top: string;
  prefix: string;
  branch: string;
  state: State;
  commit: string;
}

export type Work = { command: CommandJob } | TurnWork;

export function jobIn(work: Work): Job {
  return 'command' in work ? work.command : work.turn;
}

export interface TurnWork {
  turn: TurnJob;
  /** The agent's entry in the coordinator's configuration. */
  custom?: CustomAgent;
  /** The files of each skill. */
  skills: { path: string; mode: number; bytes: string }[][];
  /** The files of the coordinator's that its MCP servers name. */
  needs: string[];
}

/** What a heartbeat carries. Temporal keeps only the last, so each has all that went before. */
export interface Progress {
  worker: string;
  /** Temporal's count of the workers that have had it. */
  handover: number;
  events: AttemptEvent[];
  usage: Usage;
  activity?: string;
  /** The end of the log, one character a byte, and where that begins. */
  log: { from: number; bytes: string };
}

/** What the worker sends back. */
export interface Report extends Progress {
  value?: unknown;
  error?: ErrorData;
  /** The coordinator had it ended. */
  wasCutOff?: boolean;
  /** Absent if it changed nothing. */
  edits?: Edits;
}

export interface Edits {
  base: Files;
  state: State;
  commit: string;
}
