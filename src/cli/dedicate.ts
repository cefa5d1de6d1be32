import { CairnError } from '../core/errors.ts';
import type { Summary } from '../core/summary.ts';
import type { Drive } from '../engine/drive.ts';
import { INTERRUPTED } from './exit-codes.ts';

/** An eval drives one run after another. */
let drive: Drive;

/**
 * Ties a run to a process that exists for it alone, so that however the process ends, the journal says how.
 * `onEarlyExit` must be synchronous: it hears of a run that `process.exit` has ended.
 */
export function dedicate(started: Drive, onEarlyExit: (summary: Summary) => void): void {
  const isDedicated = drive !== undefined;
  drive = started;
  if (isDedicated) return;

  let isInterrupted = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      if (isInterrupted) process.exit(INTERRUPTED);
      isInterrupted = true;
      drive.interrupt();
    });
  }
  process.on('uncaughtException', (error) => drive.fail(error));
  process.on('unhandledRejection', (error, promise) => drive.noteUnhandled(error, promise));
  process.on('rejectionHandled', (promise) => drive.pass.unhandled.delete(promise));
  // A plain script ends on this same event, and gets its turn first.
  process.once('beforeExit', () => setImmediate(() => drive.fail(stuck())));
  process.once('exit', (code) => {
    const summary = drive.endNow({ status: 'interrupted', error: exitedEarly(code).toJSON() });
    if (summary) onEarlyExit(summary);
  });
}

function stuck(): CairnError {
  return new CairnError('WORKFLOW_STUCK', 'The workflow awaits a promise that nothing is left to settle.', {
    hint: 'Look for a `new Promise` that is never resolved.',
  });
}

function exitedEarly(code: number): CairnError {
  return new CairnError(
    'EXITED_EARLY',
    `The process was told to exit, with code ${code}, before the workflow had ended.`,
    {
      hint: 'Return or throw in place of process.exit().',
    },
  );
}
