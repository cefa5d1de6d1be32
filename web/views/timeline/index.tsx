import { Value } from '../../components/content.tsx';
import type { Summary } from '../../../src/core/summary.ts';

export default function Timeline({ run }: { run: Pick<Summary, 'groups'> }) {
  return <Value value={run.groups} />;
}
