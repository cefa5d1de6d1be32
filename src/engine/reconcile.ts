import { fromJsonText } from '../core/result.ts';
import type { Task } from './task.ts';
import { waitOn } from './wait.ts';

/**
 * Keeps a `once` step from starting a second time until a person says what became of the first.
 * Gives its result if it did happen, and `undefined` if it is to run.
 */
export async function reconcile(task: Task): Promise<{ value: unknown } | undefined> {
  const { pass, key, effect } = task;
  const { attempts = 0, lastSuccessSeq, wait, ticket } = pass.history.steps.get(key) ?? {};
  // It is still in a host's or a worker's hands, and nothing would start.
  if (task.info.continued && (wait?.kind === 'host' || ticket)) return undefined;
  // Its arguments may differ from the original's, so a fork cannot tell by the key whether it would be a repeat.
  const { fork } = pass.history;
  if (attempts === 0 && !lastSuccessSeq && !fork?.afterOnce) return undefined;

  const decision = await waitOn(task, {
    kind: 'reconcile',
    about: attempts,
    proposal: lastSuccessSeq
      ? 'It has run before, and what it depends on may have changed since. Does its result stand?'
      : attempts === 0
        ? `Run ${fork!.run}, which this is a fork of, may have done it already. Is it done, or is it to run?`
        : 'It started and has no good result on record. Did it take effect?',
    choices: ['done', 'retry'],
    schema: lastSuccessSeq ? null : (effect.resultSchema ?? null),
  });
  if (decision?.choice === 'retry') return undefined;
  if (decision?.value !== undefined || !lastSuccessSeq) return { value: decision?.value };
  return { value: fromJsonText(pass.journal.value(lastSuccessSeq)) };
}
