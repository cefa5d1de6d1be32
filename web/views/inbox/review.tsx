import { useMutation } from '@tanstack/react-query';
import { Link, useLocation } from 'wouter';
import type { Decision } from '../../../src/core/events.ts';
import type { stateOfWait } from '../../../src/operations/review.ts';
import { address, request } from '../../api/client.ts';
import { queries, useCan, useResource } from '../../api/hooks.ts';
import { Button } from '../../components/form.tsx';
import { revealed } from '../../components/revealed.ts';
import { ErrorNotice, Loaded, Notice } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { Time } from '../../components/time.tsx';
import { Checks, Content, type Shown } from './content.tsx';
import { Decide } from './decide.tsx';
import { kindOf } from './kinds.ts';

type State = ReturnType<typeof stateOfWait>;

const VERBS: Record<string, string> = {
  approve: 'Approved',
  reject: 'Rejected',
  done: 'Marked as done',
  retry: 'Sent to run again',
};

/** The content never changes under the reader. Only its state is followed, and a decision names the hash on show. */
export function Review({ runId, stepKey, next }: { runId: string; stepKey: string; next: string | undefined }) {
  const path = address`/runs/${runId}/waits/${stepKey}`;
  const content = useResource<Shown>(path, { isPinned: true });
  const followed = useResource<State>(`${path}?brief=true`, { everyMs: 1000, enabled: content.isSuccess });
  return (
    <div className="stack review">
      <Link href="/inbox?list=true" className="back">
        ← All waits
      </Link>
      <Loaded query={content}>
        {(shown) => {
          const state = followed.data && followed.dataUpdatedAt >= content.dataUpdatedAt ? followed.data : shown;
          const changedFiles = [...new Set([...shown.changedFiles, ...state.changedFiles])];
          const isStale =
            state.hash !== shown.hash || state.replacedBy !== null || (state.isOpen && changedFiles.length > 0);
          return (
            <>
              <Heading shown={shown} />
              {isStale ? (
                <Changed
                  runId={runId}
                  path={path}
                  state={{ ...state, changedFiles }}
                  reload={() => content.refetch()}
                />
              ) : (
                !state.isOpen && <Closed runId={runId} decision={state.decision} next={next} />
              )}
              <div className="review-body">
                <Content shown={shown} />
                <div className="stack review-side">
                  <Checks shown={shown} />
                  {(state.isOpen || isStale) && <Decide shown={shown} isStale={isStale} />}
                </div>
              </div>
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

function Heading({ shown: { wait, item, runId, workflow, stepKey, simulated, isOpen } }: { shown: Shown }) {
  return (
    <header>
      <h2>
        {revealed(wait.label)} {item && <span className="muted">{revealed(item)}</span>}
      </h2>
      <div className="row muted">
        <Badge tone="wait">{kindOf(wait.kind).name}</Badge>
        {simulated && <Badge tone="warn">simulated</Badge>}
        <Link href={address`/runs/${runId}?step=${stepKey}`}>
          {workflow} · {runId}
        </Link>
        {isOpen && wait.until !== undefined && (
          <span>
            ends <Time at={wait.until} />
          </span>
        )}
      </div>
    </header>
  );
}

function Changed({
  runId,
  path,
  state,
  reload,
}: {
  runId: string;
  path: string;
  state: State;
  reload(): Promise<unknown>;
}) {
  const [, navigate] = useLocation();
  const canRenew = useCan('approve') && state.changedFiles.length > 0;
  const show = useMutation({
    async mutationFn() {
      const { replacedBy } = canRenew ? await request<State>(`${path}/renew`, { body: {} }) : state;
      if (replacedBy) navigate(address`/inbox/${runId}/${replacedBy}`, { replace: true });
      else await reload();
      void queries.invalidateQueries();
    },
  });
  const button = (
    <Button isBusy={show.isPending} onClick={() => show.mutate()}>
      Show the new content
    </Button>
  );
  return (
    <>
      <Notice tone="warn" title="The content changed." actions={button}>
        {state.changedFiles.length > 0
          ? `${state.changedFiles.join(', ')} is not what the run asked about.`
          : 'The run now asks about something else.'}{' '}
        Look again before you decide.
      </Notice>
      <ErrorNotice error={show.error} />
    </>
  );
}

function Closed({ runId, decision, next }: { runId: string; decision: Decision | null; next: string | undefined }) {
  const title = decision
    ? `${VERBS[decision.choice ?? ''] ?? 'Answered'} by ${decision.actor}.`
    : 'This wait is no longer open.';
  const actions = (
    <>
      <Link className="button" href={address`/runs/${runId}`}>
        Go to the run
      </Link>
      {next && (
        <Link className="button primary" href={next}>
          Next
        </Link>
      )}
    </>
  );
  return (
    <Notice tone={decision && decision.choice !== 'reject' ? 'good' : 'info'} title={title} actions={actions}>
      {decision?.note}
    </Notice>
  );
}
