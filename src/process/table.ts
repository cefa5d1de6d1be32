import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { uptime } from 'node:os';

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
  return readdirSync('/proc').flatMap((name) => (/^\d/.test(name) ? readStat(Number(name)) : []));
}

/** When it started, in epoch milliseconds. Outside Linux that is rounded down to a second. */
export function startTimeOf({ started }: ProcessRow): number {
  if (process.platform !== 'linux') return Date.parse(`${started} UTC`);
  return Date.now() - uptime() * 1000 + Number(started) * CLOCK_TICK_MS;
}

function readStat(pid: number): ProcessRow[] {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    // It ended meanwhile, or is hidden from this user.
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code!)) return [];
    throw error;
  }
  // The name before these fields may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return [
    { pid, parent: Number(fields[1]), leader: Number(fields[3]), started: fields[19]!, zombie: fields[0] === 'Z' },
  ];
}

function readPs(): ProcessRow[] {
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
