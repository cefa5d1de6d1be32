import picomatch from 'picomatch';
import { CairnError } from '../core/errors.ts';
import type { History, StepRecord } from '../core/history.ts';
import { didYouMean } from '../core/suggest.ts';
import type { Run } from '../journal/journal.ts';

/** The keys of the steps whose key, label or phase a pattern matches. */
export function matchRedo(run: Run, history: History, patterns: string[]): string[] {
  const steps = [...history.steps.values()];
  // Labels are not paths, so a star must match slashes too.
  const flatten = (text: string) => text.replaceAll('/', '\u2215');
  const keys = patterns.flatMap((pattern) => {
    const isMatch = pattern === '' ? () => false : picomatch(flatten(pattern), { dot: true, nonegate: true });
    const fits = ({ key, info }: StepRecord) =>
      [key, info.label, info.phase ?? ''].some((text) => text === pattern || isMatch(flatten(text)));
    const matches = steps.filter(fits);
    if (matches.length > 0) return matches.map(({ key }) => key);
    const labels = steps.map(({ info }) => info.label);
    throw new CairnError('UNKNOWN_STEP', `No step of run ${run.id} matches "${pattern}".`, {
      hint: `${didYouMean(pattern, labels)}\`cairn steps ${run.id}\` lists the labels.`,
    });
  });
  return [...new Set(keys)];
}
