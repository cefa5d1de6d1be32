import type { History, StepRecord } from '../../core/history.ts';
import { fromJsonText } from '../../core/result.ts';
import type { Journal } from '../../journal/journal.ts';
import { predecessorsOf } from '../../reports/step-view.ts';

const MAX_RESULTS = 20;
const MAX_LENGTH = 20_000;
const BOOKKEEPING = ['worktree', 'artifacts'];

/** The nearest results that a step's branch had received, oldest first. What it never heard of stays unknown to it. */
export function earlierResults(step: StepRecord, history: History, journal: Journal) {
  const reached = new Set([step]);
  for (const each of reached) {
    for (const earlier of predecessorsOf(each, history))
      if (earlier.result && reached.size <= MAX_RESULTS) reached.add(earlier);
  }
  return [...reached]
    .filter(({ result, info }) => result && !BOOKKEEPING.includes(info.kind))
    .sort((a, b) => a.result!.seq - b.result!.seq)
    .map(({ key, info, result }) => {
      const json = journal.value(result!.seq);
      const isCut = json !== undefined && json.length > MAX_LENGTH;
      return {
        stepKey: key,
        label: info.label,
        result: isCut ? json.slice(0, MAX_LENGTH) : (fromJsonText(json) ?? null),
        ...(isCut && { truncated: true }),
        ...(result!.error && { error: result!.error.message }),
      };
    });
}
