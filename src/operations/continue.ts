import { setTimeout as pause } from 'node:timers/promises';
import { hasCode } from '../core/errors.ts';
import type { Wait } from '../core/events.ts';
import type { Summary } from '../core/summary.ts';
import type { Context } from './context.ts';
import { briefSummaryOf, findRun, type Found, summaryOf, untilReleased } from './find.ts';
import { drive } from './running.ts';

const ASK_AGAIN_POLLS = 100;

export interface Continuation {
  /** Continue the run here and now. Otherwise it continues in the background, unless `continue` is false. */
  wait?: boolean;
  continue?: boolean;
}

/** Lets a run act on news. A live owner finds it by itself, and a run with none gets one. */
export async function continueRun(
  id: string,
  context: Context,
  { wait, continue: wanted = true }: Continuation = {},
): Promise<Summary> {
  const found = await findRun(context.store, id);
  const isPaused = ['waiting', 'interrupted'].includes(briefSummaryOf(found).status);
  if (
    wanted &&
    isPaused &&
    (context.workflows?.has(id) || found.journal.history(found.run).options.file !== undefined)
  ) {
    try {
      return await drive({ id, options: {}, unattended: true }, !wait, context);
    } catch (error) {
      // Someone else has just taken the run up, and will see the news.
      if (!hasCode(error, 'RUN_ACTIVE')) throw error;
    }
  }
  return summaryOf(await untilReleased(found, wait ? Infinity : 0, context.signal));
}

/** After a refused decision, gives the run a few seconds to show the new content, so that the next look finds it. */
export async function untilAskedAgain({ run }: Found, refused: { wait: Wait }[], context: Context): Promise<void> {
  let summary = await continueRun(run.id, context);
  const isOutdated = () => refused.every(({ wait }) => summary.waits.some(({ hash }) => hash === wait.hash));
  for (let polls = 0; polls < ASK_AGAIN_POLLS && summary.status === 'running' && isOutdated(); polls++) {
    await pause(50);
    summary = briefSummaryOf(await findRun(context.store, run.id));
  }
}
