import { toErrorData } from '../core/errors.ts';
import type { Wait } from '../core/events.ts';
import type { Drive } from '../engine/drive.ts';
import type { Store } from '../operations/context.ts';
import { recordRulings, sign } from '../operations/settle.ts';
import type { Progress } from './progress.ts';
import { isAskable, prompt } from './prompt.ts';
import { printable, writeErr } from './terminal.ts';

/** Puts a run's waits to the person at the terminal, one at a time, while its other branches go on. */
export function withDesk(progress: Progress, store: Store): Progress {
  /** The hashes of the waits that have been dealt with here, "later" included. */
  const dealtWith = new Set<string>();
  let drive: Drive;
  let asking: { hash: string; withdraw: AbortController } | undefined;

  const openWaits = () =>
    [...drive.pass.history.waiting].filter(({ seenPass }) => seenPass === drive.pass.history.pass);

  function askNext(): void {
    const next = openWaits().find(({ wait }) => isAskable(wait!) && !dealtWith.has(wait!.hash));
    if (asking || !next || drive.pass.ending || drive.pass.history.options.onWait === 'fail') return;
    asking = { hash: next.wait!.hash, withdraw: new AbortController() };
    const resumeProgress = progress.pause();
    void ask(next.key, next.wait!, asking.withdraw.signal)
      .catch((error: unknown) => writeErr(`${printable(toErrorData(error).message)}\n`))
      .finally(() => {
        asking = undefined;
        resumeProgress();
        askNext();
      });
  }

  async function ask(key: string, wait: Wait, withdrawn: AbortSignal): Promise<void> {
    const reply = await prompt(wait, store.root, withdrawn);
    if (withdrawn.aborted) return;
    if (reply === 'interrupt') return drive.interrupt();
    dealtWith.add(wait.hash);
    if (reply === 'later') return;
    const { journal, run } = drive.pass;
    const decision = sign(reply, { note: reply.note, via: 'terminal' }, store);
    // The same transaction as `cairn approve` in another shell, so the first to commit wins.
    await recordRulings({ journal, run }, journal.history(run), [{ key, wait, decision }], store);
  }

  return {
    start(started, workflow) {
      drive = started;
      progress.start(started, workflow);
    },
    onEvent(event, history) {
      progress.onEvent?.(event, history);
      const isStillOpen = () => openWaits().some(({ wait }) => wait!.hash === asking?.hash);
      if (asking && (event.type === 'pass.ended' || !isStillOpen())) asking.withdraw.abort();
      // A flag that covers a gate settles it in the same commit.
      if (event.type === 'wait.opened') queueMicrotask(askNext);
    },
    onActivity: progress.onActivity?.bind(progress),
    staysOpen: () => asking !== undefined,
    pause: () => progress.pause(),
    stop() {
      asking?.withdraw.abort();
      progress.stop();
    },
  };
}
