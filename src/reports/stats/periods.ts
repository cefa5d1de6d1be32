export type Interval = 'day' | 'week' | 'month';

const DAY_MS = 86_400_000;

/** The finest that gives a trend of a readable length. */
export function intervalFor(spanMs: number): Interval {
  return spanMs <= 45 * DAY_MS ? 'day' : spanMs <= 370 * DAY_MS ? 'week' : 'month';
}

/** When the period around a time begins, in UTC. A week begins on Monday. */
export function periodOf(time: number, interval: Interval): number {
  const day = Math.floor(time / DAY_MS);
  if (interval === 'month') return new Date(day * DAY_MS).setUTCDate(1);
  // The epoch was a Thursday.
  return (interval === 'week' ? day - ((day + 3) % 7) : day) * DAY_MS;
}

export function periodsBetween(from: number, to: number, interval: Interval): number[] {
  const stepMs = { day: 1, week: 7, month: 31 }[interval] * DAY_MS;
  const periods: number[] = [];
  for (let start = periodOf(from, interval); start <= to; start = periodOf(start + stepMs, interval))
    periods.push(start);
  return periods;
}

export function dateOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
