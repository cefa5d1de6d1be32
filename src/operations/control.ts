import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { toMilliseconds } from '../core/duration.ts';
import type { Summary } from '../core/summary.ts';
import { cancelFile } from '../engine/monitor.ts';
import { isRunning } from '../process/identity.ts';
import { findRun, type Found, RUN_FIELD, summaryOf } from './find.ts';
import { operation } from './operation.ts';

const POLL_MS = 20;
/** An owner needs a moment to end its processes. One that takes longer is stuck. */
const CANCEL_PATIENCE_MS = 5_000;
/** How long the processes of a killed owner may take to follow it. */
const ORPHAN_MS = 1_000;

export const wait = operation({
  summary: 'Return once a run has ended or can only wait.',
  fields: {
    run: RUN_FIELD,
    timeout: { type: 'string', description: 'Return after this long, such as 10m, even if it is still running.' },
  },
  positional: ['run'],
  required: ['run'],
  async handle({ run, timeout = Infinity }, { store, signal }): Promise<Summary> {
    return summaryOf(await untilReleased(await findRun(store, run), toMilliseconds(timeout, 'timeout'), signal));
  },
});

export const cancel = operation({
  summary: 'End a run for good. Returns once its processes are dead.',
  fields: { run: RUN_FIELD },
  positional: ['run'],
  required: ['run'],
  async handle({ run: reference }, { store }): Promise<Summary> {
    const found = await findRun(store, reference);
    const { journal, run } = found;
    const request = cancelFile(journal.dirOf(run));
    if (run.owner) {
      mkdirSync(journal.dirOf(run), { recursive: true, mode: 0o700 });
      writeFileSync(request, '');
      const { owner } = (await untilReleased(found, CANCEL_PATIENCE_MS)).run;
      if (owner?.dedicated && isRunning(owner)) {
        process.kill(owner.pid, 'SIGKILL');
        await pause(ORPHAN_MS);
      }
    }
    await journal.database.transaction(() => {
      if (!['running', 'waiting', 'interrupted'].includes(journal.history(run).status)) return;
      // An owner that is still alive finds at its next commit that it has lost the run.
      journal.setOwner(run, undefined);
      journal.append(run, { type: 'pass.ended', status: 'cancelled' });
    });
    rmSync(request, { force: true });
    return summaryOf(await findRun(store, run.id));
  },
});

export async function untilReleased(
  { journal, run: { id } }: Found,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Found> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const run = journal.run(id)!;
    if (!run.owner || performance.now() >= deadline) return { journal, run };
    await pause(POLL_MS, undefined, { signal });
  }
}
