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
};

const lookOf = (status: string) => LOOKS[status] ?? (['plain', CircleDashed] as const);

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
