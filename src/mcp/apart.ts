import { fork } from 'node:child_process';
import { createRequire } from 'node:module';
import { CairnError, type ErrorData, fromErrorData } from '../core/errors.ts';
import type { Remote, Store } from '../operations/context.ts';
import type { OperationName } from '../operations/index.ts';

export interface Errand {
  name: OperationName;
  input: Record<string, unknown>;
  remote: Remote;
}

export interface ErrandReply {
  result?: unknown;
  error?: ErrorData;
}

/**
 * Does an operation in a process of its own. Loading a workflow runs its code, which may print, exit or hang, and Node
 * would keep the first version of a file that has since been edited.
 */
export function executeApart(errand: Errand, { cwd, stateDir, env }: Store, signal: AbortSignal): Promise<unknown> {
  const child = fork(createRequire(import.meta.url).resolve('#dist/errand'), {
    cwd,
    env: { ...env, CAIRN_DIR: stateDir },
    execArgv: [],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    signal,
    killSignal: 'SIGKILL',
  });
  child.send(errand);
  return new Promise((resolve, reject) => {
    child.once('error', reject);
    child.once('message', ({ result, error }: ErrandReply) => (error ? reject(fromErrorData(error)) : resolve(result)));
    child.once('close', () => {
      const hint = 'Look for a process.exit() outside the function of a workflow.';
      reject(new CairnError('LOAD_FAILED', 'The process ended while a workflow was loading.', { hint }));
    });
  });
}
