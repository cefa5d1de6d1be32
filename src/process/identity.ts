import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { hasCode } from '../core/errors.ts';
import { readProcess } from './table.ts';

/** Names one process for good, although its pid may be given to another. */
export interface ProcessIdentity {
  /** Equal for processes that can see each other's pids. */
  machine: string;
  pid: number;
  /** Its start time, where the system tells it. */
  started?: string;
}

let self: ProcessIdentity | undefined;

export function ownIdentity(): ProcessIdentity {
  // Containers often share a host name, and never a pid namespace.
  return (self ??=
    process.platform === 'linux'
      ? {
          machine: `${hostname()} ${readlinkSync('/proc/self/ns/pid')}`,
          pid: process.pid,
          started: startOf(process.pid),
        }
      : { machine: hostname(), pid: process.pid });
}

/** `undefined` when it cannot be told from here: the process is on another machine, or may be another with its pid. */
export function isRunning({ machine, pid, started }: ProcessIdentity): boolean | undefined {
  if (machine !== ownIdentity().machine) return undefined;
  if (started !== undefined) return startOf(pid) === started;
  try {
    process.kill(pid, 0);
    return undefined;
  } catch (error) {
    return hasCode(error, 'ESRCH') ? false : undefined;
  }
}

function startOf(pid: number): string | undefined {
  const row = readProcess(pid);
  return row?.zombie ? undefined : row?.started;
}
