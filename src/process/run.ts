import { PassThrough, type Writable } from 'node:stream';
import type { Exit, SuperviseOptions } from './types.ts';

export type { Exit };

export interface ProcessOptions extends SuperviseOptions {
  /** Written and then closed. */
  stdin?: string;
}

export interface StartedProcess {
  /** Writes after the program has closed its input are dropped. */
  stdin: Writable;
  exited: Promise<Exit>;
}

/**
 * Runs a program with no shell, and settles only once it and all of its descendants are gone.
 * Rejects with the signal's reason, `STALLED`, or why it could not start, such as `COMMAND_NOT_FOUND`.
 */
export function runProcess({ stdin, ...options }: ProcessOptions): Promise<Exit> {
  const started = startProcess(options);
  started.stdin.end(stdin);
  return started.exited;
}

/** The two-way form of `runProcess`. It never throws: every failure is a rejection of `exited`. */
export function startProcess(options: SuperviseOptions): StartedProcess {
  const stdin = new PassThrough();
  const exited = import('./supervise.ts')
    .then(({ supervise }) => supervise(options, stdin))
    .finally(() => stdin.unpipe().resume());
  return { stdin, exited };
}
