import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import type { Store, StoreOptions } from '../context.ts';

export const JOB_VARIABLE = 'CAIRN_STAND_IN';

export interface StandInJob {
  id: string;
  store: StoreOptions;
}

/**
 * Leaves a process to tell of a run's end if this one dies first, and gives the function that dismisses it. Until its
 * input closes it is only a shell, which costs next to nothing.
 */
export function leaveStandIn(id: string, { cwd, stateDir, env, overrides }: Store): () => void {
  const program = createRequire(import.meta.url).resolve('#dist/stand-in');
  const config = overrides?.notify && { notify: overrides.notify };
  const job: StandInJob = { id, store: { cwd, dir: stateDir, config } };
  const child = spawn('/bin/sh', ['-c', 'read -r _; exec "$@"', 'cairn-stand-in', process.execPath, program], {
    cwd: '/',
    // A webhook's address must not show in `ps`.
    env: { ...env, [JOB_VARIABLE]: JSON.stringify(job) },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Where there is no shell, there is no stand-in.
  child.on('error', () => {}).unref();
  return () => void child.kill('SIGKILL');
}
