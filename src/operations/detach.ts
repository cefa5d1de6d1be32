import { fork } from 'node:child_process';
import { createRequire } from 'node:module';
import { CairnError, type ErrorData, fromErrorData } from '../core/errors.ts';
import type { Store, StoreOptions } from './context.ts';
import type { Launch } from './launch.ts';

export interface BackgroundJob {
  store: StoreOptions;
  launch: Launch;
}

export interface BackgroundReply {
  error?: ErrorData;
}

/** Hands a launch to a process of its own, and returns once that process owns the run or has said why it cannot. */
export function detach(launch: Launch, { cwd, stateDir, env, overrides }: Store): Promise<void> {
  const program = createRequire(import.meta.url).resolve('#dist/background');
  const child = fork(program, { cwd, env, detached: true, execArgv: [], stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
  child.send({ store: { cwd, dir: stateDir, config: overrides }, launch } satisfies BackgroundJob);
  return new Promise((resolve, reject) => {
    child.once('error', reject);
    child.once('disconnect', () => {
      reject(
        new CairnError('LOAD_FAILED', 'The background process ended before the run began.', {
          hint: 'Run it in the foreground to see why.',
        }),
      );
    });
    child.once('message', ({ error }: BackgroundReply) => {
      if (error) reject(fromErrorData(error));
      else resolve();
      child.unref();
      if (child.connected) child.disconnect();
    });
  });
}
