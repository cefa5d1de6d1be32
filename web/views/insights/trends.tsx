import type { Figures } from '../../../src/reports/stats/figures.ts';
import type { Stats } from '../../../src/reports/stats/stats.ts';
import { Card } from '../../components/page.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCost, formatCount, formatDuration, plural } from '../../format.ts';
import { Chart } from './chart.tsx';
import { formatPeriod, formatShare, type Group, meanCost, totalCost, unitOf } from './wording.ts';

const TIME_UNITS = [3_600_000, 60_000, 1000];
const OUTCOMES = { succeeded: 'good', partial: 'warn', failed: 'bad', other: 'plain' };

export function figureColumns(unit: 'run' | 'call'): Column<Figures>[] {
  return [
    { header: unit === 'run' ? 'Runs' : 'Calls', cell: (row: Figures) => formatCount(row[`${unit}s`]) },
    { header: 'Success', cell: (row: Figures) => formatShare(row.successRate) },
    { header: `Time per ${unit}`, optional: true, cell: (row: Figures) => formatDuration(row.meanMs) },
    { header: `Cost per ${unit}`, optional: true, cell: meanCost },
    { header: 'Cost', cell: totalCost },
  ].map((column) => ({ ...column, numeric: true }));
}

/** Of one group, or else of all runs. */
export function Trends({ stats, group }: { stats: Stats; group: Group | undefined }) {
  const { trend } = group ?? stats.total;
  const unit = group ? unitOf(stats.by) : 'run';
  const known = new Map(trend.map((figures) => [figures.period, figures]));
  const pointsOf = (parts: (of: Figures) => { value: number; tone?: string }[], text: (of: Figures) => string) =>
    stats.periods.map((date) => {
      const figures = known.get(date);
      const period = formatPeriod(date, stats.interval);
      return figures ? { period, parts: parts(figures), text: text(figures) } : { period, parts: [], text: 'no runs' };
    });
  const outcomesOf = ({ succeeded, partial, failed, ...figures }: Figures) =>
    [succeeded, partial, failed, figures[`${unit}s`] - succeeded - partial - failed].map((value, index) => ({
      value,
      tone: Object.values(OUTCOMES)[index],
    }));
  const legend = Object.entries(OUTCOMES).map(([name, tone]) => (
    <span key={name} className="chart-key">
      <i className={`tone-${tone}`} /> {name}
    </span>
  ));
  const periodColumn: Column<(typeof trend)[number]> = {
    header: 'Period (UTC)',
    cell: ({ period }) => formatPeriod(period, stats.interval),
  };
  return (
    <>
      <div className="charts">
        <Chart
          title={unit === 'run' ? 'Runs' : 'Calls'}
          shape="bars"
          format={formatCount}
          unitFor={() => 2}
          points={pointsOf(outcomesOf, (of) => `${plural(of[`${unit}s`], unit)}, ${formatCount(of.failed)} failed`)}
          legend={<span className="row optional">{legend}</span>}
        />
        <Chart
          title="Success rate"
          shape="line"
          format={formatShare}
          unitFor={() => 1}
          points={pointsOf(
            (of) => only(of.successRate),
            (of) => formatShare(of.successRate),
          )}
        />
        <Chart
          title="Cost"
          shape="bars"
          format={formatCost}
          points={pointsOf((of) => only(of.usage.costUsd), totalCost)}
        />
        <Chart
          title={`Time per ${unit}`}
          shape="line"
          format={formatDuration}
          unitFor={(highest) => TIME_UNITS.find((ms) => highest > ms) ?? 2}
          points={pointsOf(
            (of) => only(of.meanMs),
            (of) => formatDuration(of.meanMs),
          )}
        />
      </div>
      <details className="trend-table">
        <summary>The trend as a table</summary>
        <Card flush>
          <Table label="Trend" columns={[periodColumn, ...figureColumns(unit)]} rows={trend} />
        </Card>
      </details>
    </>
  );
}

function only(value: number | null) {
  return value === null ? [] : [{ value }];
}
