import type { RunOptions } from './events.ts';

export type Environment = Record<string, string | undefined>;

export interface Project {
  root: string;
  /** Where the command was given. Relative paths start here, and so do the steps of a new run. */
  cwd: string;
  /** Holds the journal. */
  stateDir: string;
  env: Environment;
  config: Config;
  /** In a run, the packages that it began with. */
  packages?: RunOptions['packages'];
}

type RunDefaults = Pick<
  RunOptions,
  'agent' | 'model' | 'concurrency' | 'maxAgents' | 'maxCost' | 'maxTokens' | 'maxTime'
>;

/** The content of `cairn.config.json`. */
export interface Config extends RunDefaults {
  agents?: Record<string, CustomAgent>;
  /** For each alias, one model, or one for each agent. */
  models?: Record<string, string | Record<string, string>>;
  /** The limits of each agent or command attempt, unless its step sets them. */
  timeout?: string | number;
  silence?: string | number;
  /** `false` gives each agent call a process of its own. */
  warm?: boolean;
  /** A shell command that makes a new worktree ready for work, such as `npm ci`. */
  worktreeSetup?: string;
  /** With an `address`, agents and commands run on that server's workers, and files travel through `remote`. */
  temporal?: { address?: string; namespace?: string; queue?: string; remote?: string; pushUncommitted?: boolean };
  /** Variables that must be set before a run starts. */
  requiredEnv?: string[];
  /** The npm registry of workflow packages. */
  registry?: string;
  /** How a person is told that a run waits or has ended. `webhook` is an address, or `$NAME` of a variable with one. */
  notify?: { command?: string | string[]; webhook?: string; on?: string[]; timeout?: string | number };
}

export interface CustomAgent {
  /** The built-in agent, `command:` or `acp:` that it stands for. */
  using?: string;
  /** Or a module whose default export is an `Agent`. A program may give the `Agent` itself. */
  adapter?: string | object;
  model?: string;
  effort?: string;
  system?: string;
  env?: Record<string, string>;
  /** Further secret variables to pass on to it. */
  secrets?: string[];
}
