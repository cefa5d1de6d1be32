import type { Work } from '../../../src/core/tally.ts';
import type { Figures } from '../../../src/reports/stats/figures.ts';
import type { Stats } from '../../../src/reports/stats/stats.ts';
import { formatCost } from '../../format.ts';

export type Group = Stats['groups'][number];

export function unitOf(by: Stats['by']): 'run' | 'call' {
  return by === 'agent' || by === 'model' ? 'call' : 'run';
}

export function nameOf({ workflow, version, agent, model, reporter }: Group): string {
  if (reporter !== undefined) return reporter ?? 'This project';
  const detail = workflow === undefined ? model : version;
  const name = workflow ?? agent ?? '';
  if (detail === undefined) return name;
  return `${name} ${detail ?? (workflow === undefined ? '(default model)' : '(no version)')}`;
}

/** Rounding down keeps 100% for a record with no failure. */
export function formatShare(share: number | null): string {
  return share === null ? '–' : `${Math.floor(share * 100 + 1e-9)}%`;
}

export function totalCost({ calls, unpricedCalls, usage: { costUsd } }: Omit<Work, 'ms'>): string {
  if (costUsd === null && calls > 0) return 'unknown';
  return `${unpricedCalls > 0 ? '≥ ' : ''}${formatCost(costUsd)}`;
}

export function meanCost({ meanCostUsd, unpricedCalls }: Figures): string {
  return meanCostUsd === null && unpricedCalls > 0 ? 'unknown' : formatCost(meanCostUsd);
}

export function formatPeriod(date: string, interval: Stats['interval']): string {
  const parts = interval === 'month' ? ({ year: 'numeric' } as const) : ({ day: 'numeric' } as const);
  const text = new Date(date).toLocaleDateString('en', { month: 'short', timeZone: 'UTC', ...parts });
  return interval === 'week' ? `Week of ${text}` : text;
}
