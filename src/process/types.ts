import type { ChildProcess } from 'node:child_process';
import type { Environment } from '../core/project.ts';
import type { ProcessTree } from './tree.ts';

export interface Program {
  command: string;
  args: readonly string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Environment;
}

export interface SuperviseOptions extends Program {
  signal: AbortSignal;
  /** How long it may print nothing before it is ended with `STALLED`. */
  silenceMs?: number;
  /** Each gets decoded text. If one throws, the process is ended and the call rejects with that error. */
  onStdout(text: string): void;
  onStderr(text: string): void;
  /** Not called on Windows, where descendants cannot be followed. */
  onStart?(tree: ProcessTree, pid: number): void;
}

export interface Exit {
  exitCode: number | null;
  signal: NodeJS.Signals | null;
}

/** A started program and its descendants, held in whichever way the machine offers. */
export interface Family {
  /** Carries the program's standard streams. */
  child: ChildProcess;
  tree?: ProcessTree;
  /** The end of the program itself. */
  exit: Promise<Exit>;
  /** The end of the last descendant. */
  gone: Promise<unknown>;
  terminate(): Promise<void>;
  kill(): Promise<void>;
}
