import { CairnError, describeValue } from './errors.ts';
import { onDemand } from './library.ts';

const parser = onDemand<typeof import('parse-duration')>('parse-duration');
const parse = (text: string) => parser().default(text);

/** Milliseconds, or a text such as `30s`, `10m` or `1h 30m`. */
export type Duration = number | string;

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

// The library skips what it cannot read, and would take "1 hour, ish" or "5 minuts" for a duration.
const PART = /\d*\.?\d+\s*[a-z]*/gi;

export function toMilliseconds(duration: Duration, name: string): number {
  const ms = typeof duration === 'string' && isWhollyRead(duration) ? parse(duration) : duration;
  if (typeof ms === 'number' && ms >= 0) return ms;
  throw new CairnError('INVALID_OPTION', `${name} must be a duration, but is ${describeValue(duration) || 'empty'}.`, {
    hint: 'Give milliseconds, or a text such as "30s", "10m" or "1h 30m".',
  });
}

function isWhollyRead(text: string): boolean {
  const parts = text.length > 100 ? null : text.match(PART);
  return parts !== null && text.replace(PART, '').trim() === '' && parts.every((part) => parse(part) !== null);
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(1)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor(seconds / 60) % 60}m`;
}

export function timedOut(ms: number): CairnError {
  return new CairnError('TIMEOUT', `The attempt was ended after ${formatDuration(ms)}.`, {
    hint: "If it needs longer, raise the step's `timeout`.",
  });
}
