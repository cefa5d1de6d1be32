import { GitFork, RotateCcw, X } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { Link } from 'wouter';
import type { Overview } from '../../../src/server/watch.ts';
import { address } from '../../api/client.ts';
import { useCan, useResource } from '../../api/hooks.ts';
import { Button } from '../../components/form.tsx';
import { Facts } from '../../components/page.tsx';
import { Loaded } from '../../components/states.tsx';
import { Badge, StatusBadge, Traits } from '../../components/status.tsx';
import { useNow } from '../../components/time.tsx';
import { formatCost, formatDuration, formatTokens } from '../../format.ts';
import { ForkDialog, ResumeDialog } from '../run/actions.tsx';
import { Activity, Attempts, Changes, Request, Result, Sandbox, type Step } from './sections.tsx';

export default function StepPanel({ run, stepKey, onClose }: { run: Overview; stepKey: string; onClose(): void }) {
  const path = address`/runs/${run.runId}/steps/${stepKey}`;
  const query = useResource<Step>(path);
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    panel.current!.focus();
    return () => void (document.activeElement === document.body && opener?.focus({ preventScroll: true }));
  }, []);

  return (
    <aside
      ref={panel}
      className="step-panel"
      aria-label="Step"
      tabIndex={-1}
      onKeyDown={({ key, target }) => key === 'Escape' && !(target as Element).closest('dialog') && onClose()}
    >
      <header>
        <h2>{query.data?.label ?? 'Step'}</h2>
        <Button look="quiet" icon={X} aria-label="Close the step" onClick={onClose} />
      </header>
      <Loaded query={query}>
        {(step) => (
          <>
            <Summary run={run} step={step} />
            <Attempts step={step} />
            <Request step={step} />
            <Activity step={step} path={path} />
            <Result step={step} />
            {(step.changedFiles || step.kind === 'change') && <Changes key={step.startedAt} path={path} />}
            <Sandbox step={step} />
          </>
        )}
      </Loaded>
    </aside>
  );
}

function Summary({ run, step }: { run: Overview; step: Step }) {
  const { status, usage, startedAt, reusedFrom } = step;
  const now = useNow(status === 'running' && 1000);
  const ms = status === 'running' && startedAt ? Math.max(0, now - Date.parse(startedAt)) : step.durationMs;
  const traits = {
    reused: step.reused,
    simulated: step.simulated,
    retried: step.failedAttempts.length > 0 && step.attempts > 1,
  };
  const facts = {
    Agent: step.agent && [step.agent, step.model].filter(Boolean).join(' · '),
    Item: step.item,
    Phase: step.phase,
    Time: ms !== null && formatDuration(ms),
    Tokens: usage && `${formatTokens(usage.inputTokens)} in, ${formatTokens(usage.outputTokens)} out`,
    Cost: usage?.costUsd != null && formatCost(usage.costUsd),
    'Reused from': reusedFrom && <Link href={address`/runs/${reusedFrom}`}>{reusedFrom}</Link>,
  };
  return (
    <>
      <div className="row">
        <StatusBadge status={status} />
        <Badge>{step.kind}</Badge>
        <Traits
          traits={Object.entries(traits).flatMap(([name, holds]) => (holds ? name : []))}
          attempts={step.attempts}
        />
      </div>
      <Facts facts={facts} />
      <Actions run={run} step={step} />
    </>
  );
}

function Actions({ run, step }: { run: Overview; step: Step }) {
  const [dialog, setDialog] = useState<'redo' | 'fork'>();
  const props = { run, step, onClose: () => setDialog(undefined) };
  const canRun = useCan('run') && run.status !== 'running';
  return (
    <div className="row">
      {step.status === 'waiting' && (
        <Link className="button primary" href={address`/inbox/${run.runId}/${step.stepKey}`}>
          Review
        </Link>
      )}
      {canRun && run.status !== 'cancelled' && (
        <Button icon={RotateCcw} onClick={() => setDialog('redo')}>
          Redo
        </Button>
      )}
      {canRun && (
        <Button icon={GitFork} onClick={() => setDialog('fork')}>
          Fork from here
        </Button>
      )}
      {dialog === 'redo' && <ResumeDialog {...props} />}
      {dialog === 'fork' && <ForkDialog {...props} />}
    </div>
  );
}
