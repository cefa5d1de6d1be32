import type { Environment } from '../core/project.ts';
import type { JsonSchema } from '../core/schema/types.ts';
import type { Usage } from '../core/usage.ts';
import type { BuiltIn, Lack, Profile } from '../core/sandbox.ts';

/** The one interface behind which every agent stands. */
export interface Agent {
  name: string;
  /** The executable that must be on the PATH, and the command that installs it. */
  program?: { command: string; install?: string };
  /** Whether a later turn can continue an earlier one. If not, Cairn repeats the earlier turns in the prompt. */
  keepsSessions?: boolean;
  /** It may act on a prompt before its session holds that on disk. */
  savesLate?: boolean;
  /** It is running already, and fetches its steps. Cairn starts nothing for it. */
  pulls?: boolean;
  /** Its answers come from no model. */
  simulated?: boolean;
  /** The names of the secret variables that the provider of `model` needs. No other secret reaches the agent. */
  credentials?(model: string | undefined, env: Environment): string[];
  /** The name of the API-key variable that will be billed in place of a subscription. */
  billing?(env: Environment, model?: string): string | undefined;
  /** What to do when it cannot authenticate. */
  login?: string;
  /** What an agent CLI can hold by itself. With neither this nor `ownProgram`, the limits are left to `turn`. */
  controls?: Controls;
  /** A program that the author chose. It has no limits unless the step or the run names a profile. */
  ownProgram?: { needsNetwork: boolean };
  /** The agent CLI whose login and settings it needs inside a sandbox. */
  home?: string;
  /** Where a sandbox keeps this turn's session. By default the run's turns have one folder. */
  sessionsDir?(context: TurnContext, session: string | undefined): string;
  /** Throws `UNSUPPORTED_OPTION` for settings that it can neither honour nor faithfully emulate. Spends nothing. */
  check?(settings: Settings): void;
  /** Resolves only when the agent's own events say that it succeeded. Otherwise throws one of `FailureCode`. */
  turn(turn: Turn, context: TurnContext): Promise<Reply>;
}

export type { Environment };

interface Controls {
  /** Whether it has a sandbox of its own for commands here. */
  confinesShell?(access: { edit: boolean }): boolean;
  /** Cairn can check each command line before it runs. */
  checksCommands?: boolean;
  /** Why it could not reach its login from inside bubblewrap. */
  whyUnwrappable?(env: Environment): Lack | undefined;
}

export type Sandbox = BuiltIn;

export type McpServer =
  | { command: string; args?: string[]; env?: Record<string, string> }
  | { url: string; headers?: Record<string, string> };

export interface Settings {
  model?: string;
  effort?: string;
  /** Added to the agent's own system prompt. */
  system?: string;
  /** Each is a folder with a `SKILL.md`, by absolute path. */
  skills?: { name: string; dir: string }[];
  mcp?: Record<string, McpServer>;
  /**
   * The widest built-in within `policy`. Absent when nothing names one: an agent CLI then gets `workspace-write`, a
   * user's own program no limit.
   */
  sandbox?: Sandbox;
  /** The exact limits, with absolute paths. */
  policy?: Profile;
  /** `false` keeps the repository's instructions (`CLAUDE.md`, `AGENTS.md`, ...) from loading. */
  instructions?: boolean;
}

export interface Turn extends Settings {
  prompt: string;
  /** The prompt already asks for it and Cairn checks the answer. An agent may enforce it as well. */
  schema?: JsonSchema;
  /** The session to continue, and what it has used so far, for CLIs that report running totals. */
  session?: { id: string; usage: Usage; at?: string };
}

export interface TurnContext {
  cwd: string;
  /** The whole environment of the agent's process. */
  env: Environment;
  signal: AbortSignal;
  /** How long the agent may print nothing. */
  silenceMs: number;
  /** A private folder for prompt and settings files, removed after the turn. */
  scratchDir: string;
  /** A private folder that lasts as long as the run, for what a later turn of a session needs. */
  stateDir: string;
  confinement?: Confinement;
  /** Keeps the run's warm processes. Without it, the turn has a process of its own. */
  pool?: object;
  /** Takes the secrets out of a text. Call it before shortening one: part of a secret is not recognised. */
  mask(text: string): string;
  report(event: AgentEvent): void;
  /** Receives everything that the agent prints, for the attempt's log. */
  log(text: string): void;
}

export interface Confinement {
  /** What the step may write, and what it may not inside that. */
  writable: string[];
  protect: string[];
  /**
   * Gives the program that runs this one inside bubblewrap. Absent where there is none. It may write to
   * `ownFolders`, by default the turn's.
   */
  wrap?(program: Program, ownFolders?: string[]): Program;
}

interface Program {
  command: string;
  args: readonly string[];
  cwd: string;
  env: Environment;
}

export type AgentEvent =
  /** Sent as soon as the id is known, so that a crash can continue the session. A worker adds where it is kept. */
  | { type: 'session'; id: string; at?: string }
  /** One short line on what the agent is doing now. */
  | { type: 'activity'; text: string }
  /** What was used since the last such event. Failed turns report it too. */
  | { type: 'usage'; usage: Usage }
  | { type: 'denied'; tool: string; input?: string };

export interface Reply {
  /** The final message. A value from the CLI's own structured output is given as JSON text. */
  text: string;
}

export type FailureCode =
  | 'AGENT_MISSING'
  | 'AGENT_AUTH'
  /** `details.retryAfterMs`, if the vendor said. */
  | 'AGENT_RATE_LIMIT'
  /** `details.resetAt`, in epoch milliseconds, if the vendor said. */
  | 'AGENT_QUOTA'
  | 'AGENT_CONTEXT_OVERFLOW'
  | 'AGENT_TRANSIENT'
  | 'AGENT_REFUSED'
  /** The session to continue does not exist. */
  | 'AGENT_SESSION_LOST'
  | 'AGENT_FAILED';
