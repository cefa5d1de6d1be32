import {
  Ban,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from 'lucide-react';
import type { ReactNode } from 'react';

type Tone = 'good' | 'bad' | 'warn' | 'info' | 'wait' | 'plain';

/** Each status has a shape as well as a colour. */
const LOOKS: Record<string, [Tone, LucideIcon]> = {
  succeeded: ['good', CircleCheck],
  failed: ['bad', CircleX],
  partial: ['warn', TriangleAlert],
  running: ['info', LoaderCircle],
  waiting: ['wait', Hourglass],
  interrupted: ['warn', CirclePause],
  cancelled: ['plain', Ban],
  upheld: ['good', CircleCheck],
  checked: ['good', CircleCheck],
  refuted: ['bad', CircleX],
};

const lookOf = (status: string) => LOOKS[status] ?? (['plain', CircleDashed] as const);

export const toneOf = (status: string) => lookOf(status)[0];

export function Badge({ tone = 'plain', title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className={`badge tone-${tone}`} title={title}>
      {children}
    </span>
  );
}

/** Of a run or a step. */
export function StatusBadge({ status }: { status: string }) {
  const [tone, Icon] = lookOf(status);
  return (
    <Badge tone={tone}>
      <Icon className={status === 'running' ? 'spin' : undefined} />
      {status}
    </Badge>
  );
}

export function StatusIcon({ status }: { status: string }) {
  const [tone, Icon] = lookOf(status);
  return <Icon className={`tone-${tone} ${status === 'running' ? 'spin' : ''}`} role="img" aria-label={status} />;
}

/** What sets a step apart from one that simply ran. */
export function Traits({ traits, attempts }: { traits: string[]; attempts: number }) {
  return (
    <>
      {traits.includes('retried') && <Badge tone="warn">{attempts} attempts</Badge>}
      {traits.includes('reused') && <Badge>reused</Badge>}
      {traits.includes('simulated') && <Badge tone="warn">simulated</Badge>}
    </>
  );
}
