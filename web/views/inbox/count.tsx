import type { WaitPage } from '../../../src/server/lists.ts';
import { useResource } from '../../api/hooks.ts';
import { Badge } from '../../components/status.tsx';
import { formatCount } from '../../format.ts';

export function InboxCount() {
  const count = useResource<WaitPage>('/waits?limit=1', { everyMs: 3000 }).data?.needPerson;
  return count ? <Badge tone="wait">{formatCount(count)}</Badge> : null;
}
