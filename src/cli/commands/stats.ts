import { formatDuration } from '../../core/duration.ts';
import type { Work } from '../../core/tally.ts';
import { plural } from '../../core/text.ts';
import { formatCost } from '../../reports/narrate.ts';
import type { Figures } from '../../reports/stats/figures.ts';
import type { Stats } from '../../reports/stats/stats.ts';
import type { Command } from '../commands.ts';
import { table } from '../table.ts';
import type { Paint } from '../terminal.ts';

const BARS = '▁▂▃▄▅▆▇█';
const SHOWN_PERIODS = 12;

export const statsCommand: Command<Stats> = {
  examples: ['stats', 'stats review --since 30d', 'stats --by agent --interval week --json'],
  render(stats, paint) {
    const { total, groups, simulated, leftOut } = stats;
    const others = simulated
      ? `Left out: ${plural(leftOut, 'real run')}.`
      : `Left out: ${plural(leftOut, 'simulated run')}, which \`--simulated\` shows.`;
    const parts = total.runs === 0 ? ['No runs to count.'] : [headline(stats)];
    if (groups.length > 0) parts.push(groupTable(stats, paint));
    if (total.trend.length > 1) parts.push(trendTable(stats, paint));
    parts.push([savings(stats), leftOut > 0 && others].filter(Boolean).join('\n'));
    return parts.filter(Boolean).join('\n\n');
  },
};

function headline({ total, simulated, reported }: Stats): string {
  const { runs, succeeded, partial, failed, calls } = total;
  const counts = { succeeded, partial, failed, 'cancelled or unfinished': runs - succeeded - partial - failed };
  const outcomes = Object.entries(counts).flatMap(([name, count]) => (count > 0 ? `${count} ${name}` : []));
  const source = reported > 0 ? ` (${reported} reported)` : '';
  const cost = calls > 0 ? ` ${plural(calls, 'agent call')}, cost ${costOf(total)}.` : '';
  return `${plural(runs, simulated ? 'simulated run' : 'run')}${source}: ${outcomes.join(', ')}.${cost}`;
}

function groupTable({ by, groups, periods, interval }: Stats, paint: Paint): string {
  const unit = by === 'agent' || by === 'model' ? 'call' : 'run';
  const rows = groups.map((group) => {
    const rates = new Map(group.trend.map(({ period, successRate }) => [period, successRate]));
    const names = (['workflow', 'version', 'agent', 'model', 'reporter'] as const).filter((name) => name in group);
    return {
      ...Object.fromEntries(names.map((name) => [name, group[name] ?? (name === 'reporter' ? '(here)' : '-')])),
      ...cells(group, unit),
      [`success by ${interval}`]: periods
        .slice(-SHOWN_PERIODS)
        .map((period) => barOf(rates.get(period) ?? null))
        .join(''),
    };
  });
  return table(rows, paint);
}

function trendTable({ total: { trend }, interval }: Stats, paint: Paint): string {
  return table(
    trend.slice(-SHOWN_PERIODS).map((point) => ({ [interval]: point.period, ...cells(point, 'run') })),
    paint,
  );
}

function cells(figures: Figures, unit: 'run' | 'call') {
  const { successRate, meanMs, meanCostUsd, unpricedCalls } = figures;
  return {
    [`${unit}s`]: figures[`${unit}s`],
    // Rounding down keeps 100% for a record with no failure.
    success: successRate === null ? '-' : `${Math.floor(successRate * 100 + 1e-9)}%`,
    [`time/${unit}`]: meanMs === null ? '-' : formatDuration(meanMs),
    [`cost/${unit}`]: meanCostUsd === null ? (unpricedCalls > 0 ? 'unknown' : '-') : formatCost(meanCostUsd),
    cost: costOf(figures),
  };
}

function savings({ saved }: Stats): string | undefined {
  if (saved.steps === 0) return undefined;
  const calls = saved.calls > 0 ? `, with ${plural(saved.calls, 'agent call')} (cost ${costOf(saved)})` : '';
  const work = `${plural(saved.steps, 'step')} and ${formatDuration(saved.ms)} of work`;
  return `Resuming ${plural(saved.runs, 'run')} saved ${work}${calls}.`;
}

function costOf({ calls, unpricedCalls, usage: { costUsd } }: Omit<Work, 'ms'>): string {
  if (costUsd === null) return calls > 0 ? 'unknown' : '-';
  return `${unpricedCalls > 0 ? 'at least ' : ''}${formatCost(costUsd)}`;
}

function barOf(rate: number | null): string {
  return rate === null ? '·' : BARS[Math.floor(rate * (BARS.length - 1))]!;
}
