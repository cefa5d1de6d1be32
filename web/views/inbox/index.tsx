import { Inbox as InboxIcon, MousePointerClick } from 'lucide-react';
import { Link, Redirect } from 'wouter';
import type { WaitPage } from '../../../src/server/lists.ts';
import { address } from '../../api/client.ts';
import { useResource } from '../../api/hooks.ts';
import { usePathParts } from '../../api/live.ts';
import { Page } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { Empty, Loaded } from '../../components/states.tsx';
import { Time } from '../../components/time.tsx';
import { formatCount } from '../../format.ts';
import { kindOf } from './kinds.ts';
import { Review } from './review.tsx';

const PAGE_SIZE = 100;

export default function Inbox() {
  const { run, step } = usePathParts();
  const [cursor] = useQueryParam('cursor');
  const [staysOnList] = useQueryParam('list');
  const waits = useResource<WaitPage>(address`/waits?limit=${PAGE_SIZE}&cursor=${cursor}`, {
    everyMs: 1500,
    keepsLast: true,
  });
  const addressOf = ({ runId, stepKey }: WaitPage['items'][number]) =>
    address`/inbox/${runId}/${stepKey}` + (cursor && address`?cursor=${cursor}`);

  return (
    <Page title="Inbox" isWide>
      <Loaded query={waits}>
        {({ items, nextCursor, total }) => {
          const first = items.find(({ runId }) => runId === (run ?? runId));
          if (
            !step &&
            !staysOnList &&
            first &&
            waits.isFetchedAfterMount &&
            (run || matchMedia('(width >= 1000px)').matches)
          )
            return <Redirect replace to={addressOf(first)} />;
          if (!step && total === 0) {
            return (
              <Empty icon={InboxIcon} title="Nothing is waiting">
                Approvals, questions and budgets of all runs come here.
              </Empty>
            );
          }
          const next = items.find(
            ({ needsPerson, runId, stepKey }) => needsPerson && (runId !== run || stepKey !== step),
          );
          return (
            <div className={`split ${step ? 'has-choice' : ''}`}>
              <nav className="card picker inbox-list" aria-label="Waits">
                {items.map((wait) => (
                  <Item
                    key={addressOf(wait)}
                    wait={wait}
                    href={addressOf(wait)}
                    isCurrent={wait.runId === run && wait.stepKey === step}
                  />
                ))}
                {total === 0 && <Empty icon={InboxIcon} title="Nothing else is waiting" />}
                {cursor && <Link href="/inbox">Back to the first</Link>}
                {nextCursor && (
                  <Link href={address`/inbox?cursor=${nextCursor}`}>
                    {formatCount(total - Number(nextCursor))} more
                  </Link>
                )}
              </nav>
              {run && step ? (
                <Review key={`${run} ${step}`} runId={run} stepKey={step} next={next && addressOf(next)} />
              ) : (
                <Empty icon={MousePointerClick} title="Choose a wait" />
              )}
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Item({ wait, href, isCurrent }: { wait: WaitPage['items'][number]; href: string; isCurrent: boolean }) {
  const { name, icon: Icon } = kindOf(wait.kind);
  return (
    <Link href={href} aria-current={isCurrent || undefined}>
      <span className="row">
        <small className={`wait-kind ${wait.needsPerson ? 'tone-wait' : ''}`}>
          <Icon /> {name}
        </small>
        {wait.until !== null && (
          <small>
            ends <Time at={wait.until} />
          </small>
        )}
      </span>
      <strong>{wait.label}</strong>
      <small className="clip">
        {wait.workflow} <span className="mono">{wait.runId}</span>, <Time at={wait.createdAt} />
      </small>
    </Link>
  );
}
