/** What a step may do. A path is absolute, starts with `~`, or is relative to the workspace. */
export interface Profile {
  /** For people. It is no part of a step's key. */
  name: string;
  read: string[];
  write: string[];
  /** Whole command lines. */
  commands: Allowed;
  deniedCommands: string[];
  /** Hosts. */
  network: Allowed;
  env: { inherit: boolean; expose: string[]; deny: string[] };
}

export type BuiltIn = 'workspace-write' | 'readonly' | 'locked-down' | 'none';

/** Why something cannot be confined here. */
export interface Lack {
  why: string;
  fix: string;
}

export type Allowed = 'any' | string[];

type LimitName = 'read' | 'write' | 'commands' | 'network' | 'env';

/** What holds an attempt to each limit of its profile. Where nothing does, `by` says what is left open. */
export type Enforcement = { profile: string } & Record<LimitName, { enforced: boolean; by: string }>;
