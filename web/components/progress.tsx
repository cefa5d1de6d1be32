import { formatCount } from '../format.ts';
import { toneOf } from './status.tsx';

export const STEP_STATUSES = [
  'succeeded',
  'failed',
  'waiting',
  'running',
  'interrupted',
  'cancelled',
  'replaced',
  'queued',
];

/** Steps by status, as the shares of one bar. */
export function Progress({ tally }: { tally: Record<string, number> }) {
  const present = STEP_STATUSES.filter((status) => tally[status]);
  const label = present.map((status) => `${formatCount(tally[status]!)} ${status}`).join(', ') || 'No steps';
  return (
    <span className="progress" role="img" aria-label={label} title={label}>
      {present.map((status) => (
        <span key={status} className={`tone-${toneOf(status)}`} style={{ flexGrow: tally[status] }} />
      ))}
    </span>
  );
}
