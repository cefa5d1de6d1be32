import { useEffect, useState } from 'react';
import { formatAgo } from '../format.ts';

/** The time, which renders its user again this often. */
export function useNow(everyMs: number | false): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    if (!everyMs) return;
    const timer = setInterval(() => setTick((tick) => tick + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** "5m ago" or "in 2h", with the exact time on hover. */
export function Time({ at }: { at: string | number }) {
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {formatAgo(date.getTime(), useNow(30_000))}
    </time>
  );
}
