import { fromJsonText } from '../core/result.ts';
import type { Task } from './task.ts';
import { waitOn } from './wait.ts';

/**
 * Keeps a `once` step from starting a second time until a person says what became of the first.
 * Gives its result if it did happen, and `undefined` if it is to run.
 */
export async function reconcile(task: Task): Promise<{ value: unknown } | undefined> {
  const { pass, key, effect } = task;
  const { attempts = 0, lastSuccessSeq } = pass.history.steps.get(key) ?? {};
  if (attempts === 0) return undefined;

  const decision = await waitOn(task, {
    kind: 'reconcile',
    about: attempts,
    proposal: lastSuccessSeq
      ? 'It has run before, and what it depends on may have changed since. Does its result stand?'
      : 'It started and has no good result on record. Did it take effect?',
    choices: ['done', 'retry'],
    schema: lastSuccessSeq ? null : (effect.resultSchema ?? null),
  });
  if (decision?.choice === 'retry') return undefined;
  if (decision?.value !== undefined || !lastSuccessSeq) return { value: decision?.value };
  return { value: fromJsonText(pass.journal.value(lastSuccessSeq)) };
}
