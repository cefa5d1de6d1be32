import { readdirSync, readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { hasCode } from '../core/errors.ts';

export interface ProcessRow {
  pid: number;
  parent: number;
  /** Leads its session on Linux, and its process group elsewhere. An orphan keeps it. */
  leader: number;
  /** Tells a process from a later one with the same id. */
  started: string;
  zombie: boolean;
}

const CLOCK_TICK_MS = 10;

/** Every process of a Unix machine. */
export function readProcessTable(): ProcessRow[] {
  if (process.platform !== 'linux') return readPs();
  return readdirSync('/proc').flatMap((name) => (/^\d/.test(name) && readProcess(Number(name))) || []);
}

/** When it started, in epoch milliseconds. Outside Linux that is rounded down to a second. */
export function startTimeOf({ started }: ProcessRow): number {
  if (process.platform !== 'linux') return Date.parse(`${started} UTC`);
  return Date.now() - uptime() * 1000 + Number(started) * CLOCK_TICK_MS;
}

/** On Linux only. */
export function readProcess(pid: number): ProcessRow | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    // It ended meanwhile, or is hidden from this user.
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return undefined;
    throw error;
  }
  // The name before these fields may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return { pid, parent: Number(fields[1]), leader: Number(fields[3]), started: fields[19]!, zombie: fields[0] === 'Z' };
}

function readPs(): ProcessRow[] {
  // Every start loads this file, and few need that module.
  const { execFileSync } = process.getBuiltinModule('node:child_process');
  const columns = ['pid', 'ppid', 'pgid', 'stat', 'lstart'].flatMap((name) => ['-o', `${name}=`]);
  const text = execFileSync('/bin/ps', ['-A', ...columns], {
    encoding: 'utf8',
    env: { TZ: 'UTC' },
    maxBuffer: Infinity,
  });
  return [...text.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(.+)$/gm)].map(
    ([, pid, parent, leader, state, started]) => ({
      pid: Number(pid),
      parent: Number(parent),
      leader: Number(leader),
      started: started!.trim(),
      zombie: state!.startsWith('Z'),
    }),
  );
}
