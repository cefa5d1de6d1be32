import { Ban, Play } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import type { Overview } from '../../../src/server/watch.ts';
import { address } from '../../api/client.ts';
import { useCan } from '../../api/hooks.ts';
import { Button } from '../../components/form.tsx';
import { Facts } from '../../components/page.tsx';
import { Progress } from '../../components/progress.tsx';
import { ErrorNotice, Notice } from '../../components/states.tsx';
import { Badge, StatusBadge } from '../../components/status.tsx';
import { Time } from '../../components/time.tsx';
import { formatCost, formatCount, formatDuration, formatTokens, plural } from '../../format.ts';
import { CancelDialog, ResumeDialog } from './actions.tsx';

export function Header({ run }: { run: Overview }) {
  const { runId, workflow, status, tally, usage, forkOf } = run;
  const tokens = usage.inputTokens + usage.outputTokens;
  const facts = {
    Steps: `${formatCount(tally.succeeded ?? 0)} of ${formatCount(run.steps)}`,
    Time: formatDuration(run.elapsedMs),
    'Critical path': run.criticalPathMs > 0 && formatDuration(run.criticalPathMs),
    Cost: usage.costUsd !== null && formatCost(usage.costUsd),
    Tokens: tokens > 0 && formatTokens(tokens),
    'Fork of': forkOf && <Link href={address`/runs/${forkOf}`}>{forkOf}</Link>,
  };
  return (
    <header className="run-head">
      <div className="page-head">
        <div className="row">
          <h1>{workflow}</h1>
          <span className="mono muted">{runId}</span>
          <span role="status">
            <StatusBadge status={status} />
          </span>
          {run.simulated && (
            <Badge tone="warn" title="No real agent gave these answers.">
              simulated
            </Badge>
          )}
          <small className="optional">
            started <Time at={run.createdAt} />
          </small>
        </div>
        {useCan('run') && <Actions run={run} />}
      </div>
      <Facts facts={facts} />
      <Progress tally={tally} />
      <ErrorNotice error={run.error} />
      {status === 'partial' && (
        <Notice tone="warn" title={`It returned, but went on past ${plural(run.failureCount, 'failure')}.`}>
          Resuming tries those again, and reuses the rest.
        </Notice>
      )}
      <Waits run={run} />
    </header>
  );
}

function Actions({ run }: { run: Overview }) {
  const [dialog, setDialog] = useState<'resume' | 'cancel'>();
  const { status } = run;
  const close = () => setDialog(undefined);
  const isUnfinished = ['failed', 'partial', 'interrupted'].includes(status);
  return (
    <div className="row">
      {status !== 'running' && status !== 'cancelled' && (
        <Button look={isUnfinished ? 'primary' : undefined} icon={Play} onClick={() => setDialog('resume')}>
          Resume
        </Button>
      )}
      {['running', 'waiting', 'interrupted'].includes(status) && (
        <Button icon={Ban} onClick={() => setDialog('cancel')}>
          Cancel
        </Button>
      )}
      {dialog === 'resume' && <ResumeDialog run={run} onClose={close} />}
      {dialog === 'cancel' && <CancelDialog run={run} onClose={close} />}
    </div>
  );
}

function Waits({ run: { runId, waits, openWaits } }: { run: Overview }) {
  const wait = waits.find(({ needsPerson }) => needsPerson) ?? waits[0];
  if (!wait) return null;
  const review = (
    <Link className={`button ${wait.needsPerson ? 'primary' : ''}`} href={address`/inbox/${runId}/${wait.stepKey}`}>
      {wait.needsPerson ? 'Review' : 'Show'}
    </Link>
  );
  const title = `${wait.needsPerson ? 'Waiting for you' : 'Waiting'}: ${wait.label}`;
  return (
    <Notice tone="wait" title={title} actions={review}>
      {openWaits > 1 && `And ${plural(openWaits - 1, 'more wait')} in the inbox.`}
    </Notice>
  );
}
