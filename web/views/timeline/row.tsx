import { ChevronDown, ChevronRight, Layers } from 'lucide-react';
import { memo } from 'react';
import { Link } from 'wouter';
import type { Row } from '../../../src/reports/timeline.ts';
import { Progress } from '../../components/progress.tsx';
import { Badge, StatusIcon, toneOf, Traits } from '../../components/status.tsx';
import { formatCost, formatCount, formatDuration } from '../../format.ts';

export const ROW_HEIGHT = 32;

interface Props {
  row: Row;
  spanMs: number;
  nowMs: number;
  href: string;
  isSelected: boolean;
  onToggle(id: string): void;
}

const percent = (share: number) => `${(100 * share).toFixed(2)}%`;

const multiples = (unit: number, counts: number[]) => counts.map((count) => count * unit);
const TICKS_MS = [
  ...multiples(1, [5, 10, 25, 50, 100, 200, 300, 500]),
  ...[1000, 60_000].flatMap((unit) => multiples(unit, [1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45])),
];

/** Four round ticks that hold this time. The scale of a live run thus changes rarely. */
export function spanFor(ms: number): number {
  return 4 * (TICKS_MS.find((tick) => 4 * tick >= ms) ?? Math.ceil(ms / 4 / 3_600_000) * 3_600_000);
}

export function Axis({ spanMs }: { spanMs: number }) {
  return (
    <div className="timeline-row timeline-axis" aria-hidden>
      <span>Step</span>
      <span className="track">
        {[0, 0.25, 0.5, 0.75].map((share) => (
          <span key={share}>{share > 0 ? formatDuration(share * spanMs) : 0}</span>
        ))}
      </span>
      <span className="figure">Time</span>
      <span className="figure cost">Cost</span>
    </div>
  );
}

export const TimelineRow = memo(
  function TimelineRow({ row, spanMs, nowMs, href, isSelected, onToggle }: Props) {
    const { startMs, endMs } = row;
    const ms = startMs === null ? null : Math.max(0, (endMs ?? nowMs) - startMs);
    const place = { left: percent((startMs ?? 0) / spanMs), width: percent((ms ?? 0) / spanMs) };
    const figures = (
      <>
        <span className="figure">
          {ms !== null && formatDuration((row.type === 'step' ? row.durationMs : null) ?? ms)}
        </span>
        <span className="figure cost">{row.costUsd !== null && formatCost(row.costUsd)}</span>
      </>
    );

    if (row.type === 'step') {
      const { label, item, status, traits, attempts, agent, kind, error } = row;
      return (
        <Link
          href={href}
          className={`timeline-row step ${row.isNested ? 'nested' : ''}`}
          tabIndex={-1}
          aria-current={isSelected || undefined}
          title={error ?? item ?? label}
        >
          <span className="name">
            <StatusIcon status={status} />
            <span className="clip">
              {label} <span className="muted">{item}</span>
            </span>
            <Traits traits={traits} attempts={attempts} />
            <small className="clip">{agent ?? kind}</small>
          </span>
          <span className="track">
            {ms !== null && <span className={`bar tone-${toneOf(status)} ${traits.join(' ')}`} style={place} />}
          </span>
          {figures}
        </Link>
      );
    }

    const { type, id, label, isOpen, steps, tally } = row;
    return (
      <button
        type="button"
        className={`timeline-row ${type}`}
        tabIndex={-1}
        aria-expanded={isOpen}
        onClick={() => onToggle(id)}
      >
        <span className="name">
          {isOpen ? <ChevronDown /> : type === 'phase' ? <ChevronRight /> : <Layers />}
          <span className="clip">
            {type === 'phase' ? (label ?? 'Outside any phase') : `${formatCount(steps)} × ${label}`}
          </span>
          {type === 'phase' && <small>{formatCount(steps)}</small>}
          {(type === 'fan-out' || !isOpen) && <Notable tally={tally} />}
        </span>
        <span className="track">
          {ms !== null && (
            <span className="bar" style={place}>
              {type === 'fan-out' && <Progress tally={tally} />}
            </span>
          )}
        </span>
        {figures}
      </button>
    );
  },
  // `onToggle` is new at each scroll, and reads the address, which `href` has too.
  (a, b) => (['row', 'spanMs', 'nowMs', 'href', 'isSelected'] as const).every((prop) => a[prop] === b[prop]),
);

function Notable({ tally }: { tally: Record<string, number> }) {
  const tones = { failed: 'bad', retried: 'warn', reused: 'plain', simulated: 'warn' } as const;
  return Object.entries(tones).map(
    ([name, tone]) =>
      tally[name] && (
        <Badge key={name} tone={tone}>
          {formatCount(tally[name])} {name}
        </Badge>
      ),
  );
}
