import { type ReactNode, useState } from 'react';
import { Card } from '../../components/page.tsx';

interface Point {
  period: string;
  /** Stacked from the bottom. None, if nothing is known of the period. */
  parts: { value: number; tone?: string }[];
  text: string;
}

interface ChartProps {
  title: string;
  points: Point[];
  shape: 'bars' | 'line';
  format(value: number): string;
  /** The top of the axis is a round number of these. */
  unitFor?(highest: number): number;
  legend?: ReactNode;
}

const HEIGHT = 100;

/** For the eye. The table of the trend has the same figures for keyboards and screen readers. */
export function Chart({ title, points, shape, format, unitFor, legend }: ChartProps) {
  const [pointed, setPointed] = useState<number>();
  const sums = points.map(({ parts }) => (parts.length > 0 ? parts.reduce((sum, { value }) => sum + value, 0) : null));
  const highest = Math.max(0, ...sums.map(Number));
  const top = roundUp(highest, unitFor?.(highest) ?? 0);
  const yOf = (value: number) => HEIGHT * (1 - value / top);
  const latest = points.findLast(({ parts }) => parts.length > 0);
  const read = points[pointed ?? -1] ?? latest;
  const reading = read && (
    <span className="chart-reading">
      <span className="muted">{read.period} ·</span> {read.text}
    </span>
  );
  if (!latest) {
    return (
      <Card title={title}>
        <p className="chart-none muted">Nothing is known of this yet.</p>
      </Card>
    );
  }
  return (
    <Card title={title} actions={reading}>
      <div className="chart" role="img" aria-label={`${title}. ${latest.period}: ${latest.text}`}>
        <div className="chart-values">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{value && format(value)}</span>
          ))}
        </div>
        <svg
          viewBox={`0 0 ${points.length} ${HEIGHT}`}
          preserveAspectRatio="none"
          onPointerLeave={({ pointerType }) => pointerType === 'mouse' && setPointed(undefined)}
        >
          <path className="chart-grid" d={[0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${points.length}`).join('')} />
          {shape === 'line' ? (
            <Line ys={sums.map((sum) => (sum === null ? null : yOf(sum)))} />
          ) : (
            <Bars points={points} yOf={yOf} />
          )}
          {points.map(({ period }, index) => (
            <rect
              key={period}
              className={index === pointed ? 'chart-period pointed' : 'chart-period'}
              {...{ x: index, width: 1, height: HEIGHT }}
              onPointerEnter={() => setPointed(index)}
            />
          ))}
        </svg>
        <div className={points.length > 1 ? 'chart-periods' : 'chart-periods single'}>
          <span>{points[0]!.period}</span>
          {legend}
          {points.length > 1 && <span>{points.at(-1)!.period}</span>}
        </div>
      </div>
    </Card>
  );
}

/** Shares from 0 to 1, as small as a word. */
export function Sparkline({ shares }: { shares: (number | null)[] }) {
  return (
    <svg className="sparkline" viewBox={`0 0 ${shares.length} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden>
      <Line ys={shares.map((share) => (share === null ? null : HEIGHT * (1 - share)))} />
    </svg>
  );
}

/** A period of which nothing is known has no dot, and the line passes over it. */
function Line({ ys }: { ys: (number | null)[] }) {
  const places = ys.flatMap((y, index) => (y === null ? [] : `${index + 0.5} ${y}`));
  return (
    <>
      <polyline className="chart-line" points={places.join(' ')} />
      <path className="chart-dots" d={places.map((place) => `M${place}h0`).join('')} />
    </>
  );
}

function Bars({ points, yOf }: { points: Point[]; yOf(value: number): number }) {
  const width = Math.min(0.72, points.length / 14);
  return points.flatMap(({ parts }, index) => {
    let sum = 0;
    return parts.map(({ value, tone }, layer) => (
      <rect
        key={`${index} ${layer}`}
        className={tone ? `chart-bar tone-${tone}` : 'chart-bar'}
        {...{ x: index + (1 - width) / 2, y: yOf((sum += value)), width, height: HEIGHT - yOf(value) }}
      />
    ));
  });
}

/** To a number whose half is round too. */
function roundUp(highest: number, unit: number): number {
  if (unit && highest <= unit) return unit;
  const count = highest / (unit || 1) || 1;
  const power = 10 ** Math.floor(Math.log10(count));
  return [1, 2, 4, 6, 8, 10].find((step) => step * power >= count)! * power * (unit || 1);
}
