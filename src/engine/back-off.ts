import type { Recovery } from './effect.ts';

const MAX_PAUSE_MS = 60_000;

/** Doubles the pause each time. The jitter keeps steps that failed together from coming back together. */
export function backOff(earlierFailures: number, retries: number, firstPauseMs = 200): Recovery | undefined {
  if (earlierFailures >= retries) return undefined;
  return { afterMs: Math.min(firstPauseMs * 2 ** earlierFailures, MAX_PAUSE_MS) * (0.75 + Math.random() / 2) };
}
