import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { Broken } from './checks.js';

/** The processes that work in `dir`, which are all that a run there has started, whatever became of their parents. */
function processesIn(dir) {
  return readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && worksIn(pid, dir));
}

export async function expectGone(dir, patienceMs) {
  const deadline = performance.now() + patienceMs;
  for (let left; (left = processesIn(dir)).length > 0; await pause(10)) {
    if (performance.now() < deadline) continue;
    const names = left.map((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8').trim());
    throw new Broken('process left', names.join(', '));
  }
}

export function endAll(dir) {
  for (const pid of processesIn(dir)) {
    try {
      process.kill(Number(pid), 'SIGKILL');
    } catch {
      // It has just ended.
    }
  }
}

function worksIn(pid, dir) {
  try {
    return `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${dir}/`);
  } catch {
    return false;
  }
}
