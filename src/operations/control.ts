import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import type { Summary } from '../core/summary.ts';
import { cancelFile } from '../engine/monitor.ts';
import { isRunning } from '../process/identity.ts';
import { typedDuration } from './duration.ts';
import { briefSummaryOf, findRun, type Found, POLL_MS, RUN_FIELD, summaryOf, untilReleased } from './find.ts';
import { operation } from './operation.ts';
import { addressOf } from './temporal/address.ts';

/** An owner needs a moment to end its processes. One that takes longer is stuck. */
const CANCEL_PATIENCE_MS = 5_000;
/** How long the processes of a killed owner may take to follow it. */
const ORPHAN_MS = 1_000;
/** How long it may take from a decision to the start of the process that acts on it. */
const TAKE_UP_MS = 5_000;

export const wait = operation({
  summary: 'Return once a run has ended or can only wait.',
  needs: 'read',
  fields: {
    run: RUN_FIELD,
    timeout: { type: 'string', description: 'Give up after this long, such as 10m.' },
  },
  positional: ['run'],
  required: ['run'],
  async handle({ run, timeout }, context): Promise<Summary> {
    const timeoutMs = timeout === undefined ? Infinity : typedDuration(timeout, '--timeout');
    const found = await findRun(context.store, run);
    await untilTakenUp(found, Math.min(timeoutMs, TAKE_UP_MS));
    const { status, waits } = briefSummaryOf(await findRun(context.store, found.run.id));
    // A deadline that passed with no process alive has not been acted on.
    if (status === 'waiting' && waits.some(({ until = Infinity }) => until <= Date.now())) {
      await (await import('./continue.ts')).continueRun(found.run.id, context);
    }
    return summaryOf(await untilReleased(found, timeoutMs, context.signal));
  },
});

export const cancel = operation({
  summary: 'End a run for good. Returns once its processes are dead.',
  needs: 'run',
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
    const ended = await journal.database.transaction(() => {
      if (!['running', 'waiting', 'interrupted'].includes(journal.history(run).status)) return undefined;
      // An owner that is still alive finds at its next commit that it has lost the run.
      journal.setOwner(run, undefined);
      return journal.append(run, { type: 'pass.ended', status: 'cancelled' });
    });
    if (ended) (await import('./notify/work.ts')).notifyOfEnding(run.id, journal.history(run), store);
    rmSync(request, { force: true });
    const address = addressOf(journal.history(run).options, {});
    if (address && journal.history(run).status === 'cancelled')
      await (await import('./temporal/clear-up.ts')).withdraw(found, address, store);
    return summaryOf(await findRun(store, run.id));
  },
});

/** Whoever settles a wait continues the run next, and in between it looks as if it could only wait. */
async function untilTakenUp({ journal, run }: Found, patienceMs: number): Promise<void> {
  const last = journal.lastEvent(run);
  if (run.owner || (last?.type !== 'wait.settled' && last?.type !== 'signal.sent')) return;
  if (Date.now() - last.at > TAKE_UP_MS || briefSummaryOf({ journal, run }).status !== 'waiting') return;
  const deadline = performance.now() + patienceMs;
  while (journal.run(run.id)?.activeAt === run.activeAt && performance.now() < deadline) await pause(POLL_MS);
}
