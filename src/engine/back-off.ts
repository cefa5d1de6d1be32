import { toMilliseconds } from '../core/duration.ts';
import type { BackOff, Recovery } from './effect.ts';

/** Lengthens the pause each time. The jitter keeps steps that failed together from coming back together. */
export function backOff(
  earlierFailures: number,
  retries: number,
  { delay = 200, factor = 2, maxDelay = 60_000 }: BackOff = {},
): Recovery | undefined {
  if (earlierFailures >= retries) return undefined;
  const pauseMs = toMilliseconds(delay, 'delay') * factor ** earlierFailures;
  return { afterMs: Math.min(pauseMs, toMilliseconds(maxDelay, 'maxDelay')) * (0.75 + Math.random() / 2) };
}
