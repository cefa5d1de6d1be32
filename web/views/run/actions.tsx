import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { Preview } from '../../../src/operations/running.ts';
import type { Overview } from '../../../src/server/watch.ts';
import { address } from '../../api/client.ts';
import { useAction, useOperation } from '../../api/hooks.ts';
import { Button, Dialog, Form } from '../../components/form.tsx';
import { ErrorNotice, Notice } from '../../components/states.tsx';
import { plural } from '../../format.ts';
import { OptionFields, readOptions } from '../start/options.tsx';

const STEPS_NAMED = 5;

interface Props {
  run: Overview;
  onClose(): void;
}

interface Step {
  stepKey: string;
  label: string;
}

/** With a step, that one runs again. */
export function ResumeDialog({ run, step, onClose }: Props & { step?: Step }) {
  const resume = useAction('resume');
  const request = { run: run.runId, redo: step && [step.stepKey] };
  const preview = useOperation('resume', { ...request, dryRun: true }, { isPinned: true });
  const submit = (fields: FormData) =>
    resume.mutate({ ...request, ...readOptions(fields, run.mock), detach: true }, { onSuccess: onClose });
  return (
    <Dialog title={step ? `Redo ${step.label}` : 'Resume this run'} onClose={onClose}>
      <Form onSubmit={submit}>
        <p className="muted">It runs the workflow as it is now, and reuses every result that still holds.</p>
        {preview.data ? (
          <Plan preview={preview.data as Preview} />
        ) : (
          !preview.error && <Notice>Finding out what would run…</Notice>
        )}
        <OptionFields isSimulated={run.mock} />
        <ErrorNotice error={resume.error ?? preview.error} />
        <Submit isBusy={resume.isPending}>{step ? 'Redo' : 'Resume'}</Submit>
      </Form>
    </Dialog>
  );
}

export function ForkDialog({ run, step, onClose }: Props & { step: Step }) {
  const [, navigate] = useLocation();
  const fork = useAction('fork');
  const submit = (fields: FormData) =>
    fork.mutate(
      { run: run.runId, from: step.stepKey, ...readOptions(fields, run.mock), detach: true },
      { onSuccess: ({ runId }) => navigate(address`/runs/${runId}`) },
    );
  return (
    <Dialog title={`Fork from ${step.label}`} onClose={onClose}>
      <Form onSubmit={submit}>
        <p className="muted">
          A new run keeps the results before this step, and goes on in a worktree with the files as they were then.
        </p>
        <OptionFields isSimulated={run.mock} />
        <ErrorNotice error={fork.error} />
        <Submit isBusy={fork.isPending}>Fork</Submit>
      </Form>
    </Dialog>
  );
}

export function CancelDialog({ run, onClose }: Props) {
  const cancel = useAction('cancel');
  return (
    <Dialog title="Cancel this run?" onClose={onClose}>
      <Form onSubmit={() => cancel.mutate({ run: run.runId }, { onSuccess: onClose })}>
        <p className="muted">Its agents and commands are stopped. A cancelled run cannot be resumed.</p>
        <ErrorNotice error={cancel.error} />
        <div className="row end">
          <Button onClick={onClose}>Keep it</Button>
          <Button look="danger" type="submit" isBusy={cancel.isPending}>
            Cancel the run
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}

function Plan({ preview: { reused, steps, error } }: { preview: Preview }) {
  const named = steps.slice(0, STEPS_NAMED).map(({ label }) => label);
  const rest = steps.length > STEPS_NAMED ? [`and ${steps.length - STEPS_NAMED} more`] : [];
  const running = steps.length > 0 ? `${plural(steps.length, 'step')} would run first` : 'nothing would run';
  return (
    <Notice
      tone={error ? 'warn' : 'info'}
      title={`With the same options, ${running}, and ${plural(reused, 'result')} would be reused.`}
    >
      {[...named, ...rest, error?.message].filter(Boolean).join('\n')}
    </Notice>
  );
}

function Submit({ isBusy, children }: { isBusy: boolean; children: ReactNode }) {
  return (
    <div className="row end">
      <Button look="primary" type="submit" isBusy={isBusy}>
        {children}
      </Button>
    </div>
  );
}
