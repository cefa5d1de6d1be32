const NONE = '–';
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const whole = new Intl.NumberFormat('en');
const dollars = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' });
const relative = new Intl.RelativeTimeFormat('en', { style: 'narrow' });
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

export function formatDuration(ms: number | null | undefined): string {
  if (ms == null) return NONE;
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const pair = (count: number, per: number, large: string, small: string) =>
    `${Math.floor(count / per)}${large}${count % per ? ` ${count % per}${small}` : ''}`;
  if (seconds < 3600) return pair(seconds, 60, 'm', 's');
  return seconds < 86_400
    ? pair(Math.round(seconds / 60), 60, 'h', 'm')
    : pair(Math.round(seconds / 3600), 24, 'd', 'h');
}

/** An unknown cost is not a cost of nothing. */
export function formatCost(usd: number | null | undefined): string {
  if (usd == null) return NONE;
  return usd > 0 && usd < 0.005 ? '<$0.01' : dollars.format(usd);
}

export const formatCount = (count: number) => whole.format(count);
export const formatTokens = (count: number) => compact.format(count);
export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatAgo(time: number, now: number): string {
  const [unit, size] = UNITS.find(([, ms]) => Math.abs(time - now) >= ms) ?? [];
  if (!unit) return time > now + 5000 ? 'in under a minute' : 'just now';
  return relative.format(Math.trunc((time - now) / size), unit);
}
