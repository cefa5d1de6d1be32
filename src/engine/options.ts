import { toMilliseconds } from '../core/duration.ts';
import { CairnError, describeValue } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { didYouMean } from '../core/suggest.ts';
import type { BackOff, StepOptions } from './effect.ts';

export const STEP_OPTIONS = ['label', 'phase', 'timeout', 'retries', 'backOff', 'signal', 'once'];

/** Refuses unknown names, since a misspelt `once` or `sandbox` must not be silently ignored. */
export function checkOptions(subject: string, options: StepOptions, known: readonly string[]): void {
  expect(isRecord(options), `The options of ${subject}`, 'an object', options);
  for (const name in options) {
    if (known.includes(name)) continue;
    throw new CairnError('INVALID_OPTION', `${subject} has no option "${name}".`, {
      hint: `${didYouMean(name, known)}Its options are ${known.join(', ')}.`,
    });
  }
  const { timeout, retries = 0, backOff, signal, once }: StepOptions = options;
  if (timeout !== undefined) expect(toMilliseconds(timeout, 'timeout') > 0, 'timeout', 'more than 0', timeout);
  expect(Number.isInteger(retries) && retries >= 0, 'retries', 'a whole number', retries);
  if (backOff !== undefined) checkBackOff(backOff);
  expect(signal === undefined || signal instanceof AbortSignal, 'signal', 'an AbortSignal', signal);
  expect(!once || retries === 0, 'retries', '0 in a step that runs `once`', retries);
}

function checkBackOff(backOff: BackOff): void {
  const { delay = 0, factor = 1, maxDelay = 0, ...rest }: BackOff = Object(backOff);
  const isKnown = isRecord(backOff) && Object.keys(rest).length === 0;
  expect(isKnown && factor >= 1, 'backOff', '{ delay, factor, maxDelay }, with a factor from 1 up', backOff);
  toMilliseconds(delay, 'backOff.delay');
  toMilliseconds(maxDelay, 'backOff.maxDelay');
}

export function expect(holds: boolean, name: string, expected: string, value: unknown, hint?: string): void {
  if (holds) return;
  const got = typeof value === 'string' ? JSON.stringify(value.slice(0, 80)) : describeValue(value);
  throw new CairnError('INVALID_OPTION', `${name} must be ${expected}, but got ${got}.`, { hint });
}
