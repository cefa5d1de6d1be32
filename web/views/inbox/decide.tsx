import { Check } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { type ApiError, address } from '../../api/client.ts';
import { useAction, useCan } from '../../api/hooks.ts';
import { Button, Field, Form } from '../../components/form.tsx';
import { Card } from '../../components/page.tsx';
import { readFields, SchemaFields } from '../../components/schema-fields.tsx';
import { ErrorNotice, Notice } from '../../components/states.tsx';
import type { Shown } from './content.tsx';

interface Props {
  shown: Shown;
  isStale: boolean;
}

const FORMS: Record<string, (props: Props) => ReactNode> = {
  gate: YesOrNo,
  budget: YesOrNo,
  quota: Quota,
  question: Answer,
  signal: Signal,
  reconcile: Reconcile,
};

export function Decide(props: Props) {
  const { kind } = props.shown.wait;
  const right = kind === 'signal' ? 'run' : 'approve';
  const [KindForm, can] = [FORMS[kind], useCan(right)];
  if (!KindForm) return <Elsewhere shown={props.shown} />;
  if (!can) return <Notice title={`Your token lacks the right to ${right}.`} />;
  return (
    <Card>
      <KindForm {...props} />
    </Card>
  );
}

const targetOf = ({ runId, stepKey, hash }: Shown) => ({ run: runId, step: stepKey, hash });

/** The notice about changed content says the same, and offers the way on. */
function Refusal({ error }: { error: Error | null }) {
  return (
    <ErrorNotice
      error={
        (error as ApiError | null)?.code === 'STALE_DECISION'
          ? { message: 'Nothing was recorded, since the content changed.' }
          : error
      }
    />
  );
}

function YesOrNo({ shown, isStale }: Props) {
  const [approve, reject] = [useAction('approve'), useAction('reject')];
  const [note, setNote] = useState('');
  const decision = { ...targetOf(shown), note: note.trim() || undefined };
  const disabled = isStale || approve.isPending || reject.isPending;
  const last = approve.submittedAt > reject.submittedAt ? approve : reject;
  return (
    <>
      <Field label="Feedback" hint="It is recorded, and the workflow gets it.">
        <textarea rows={3} value={note} onChange={(event) => setNote(event.target.value)} />
      </Field>
      {last.variables?.hash === shown.hash && <Refusal error={last.error} />}
      <div className="row even">
        <Button
          look="primary"
          icon={Check}
          disabled={disabled}
          isBusy={approve.isPending}
          onClick={() => approve.mutate(decision)}
        >
          {shown.wait.kind === 'budget' ? 'Raise the limit' : 'Approve'}
        </Button>
        <Button look="danger" disabled={disabled} isBusy={reject.isPending} onClick={() => reject.mutate(decision)}>
          Reject
        </Button>
      </div>
    </>
  );
}

function Quota({ shown }: Props) {
  const approve = useAction('approve');
  return (
    <Form onSubmit={() => approve.mutate(targetOf(shown))}>
      <p className="muted">The run goes on by itself when the quota resets.</p>
      <Refusal error={approve.error} />
      <Button type="submit" isBusy={approve.isPending}>
        Try it now
      </Button>
    </Form>
  );
}

function Answer({ shown, isStale }: Props) {
  const answer = useAction('answer');
  const { choices } = shown.wait;
  const schema = {
    ...(choices.length > 0 ? { enum: choices } : !shown.wait.schema && { type: 'string' }),
    ...Object(shown.wait.schema),
  };
  return (
    <Form onSubmit={(fields) => answer.mutate({ ...targetOf(shown), value: readFields(schema, 'Answer', fields) })}>
      <SchemaFields schema={schema} name="Answer" />
      <Refusal error={answer.error} />
      <Button look="primary" type="submit" disabled={isStale} isBusy={answer.isPending}>
        Send the answer
      </Button>
    </Form>
  );
}

function Signal({ shown: { runId, wait } }: Props) {
  const signal = useAction('signal');
  const schema = wait.schema ?? { description: 'A text or JSON, if the workflow needs one.' };
  return (
    <Form
      onSubmit={(fields) =>
        signal.mutate({ run: runId, name: wait.topic!, payload: readFields(schema, 'Payload', fields) })
      }
    >
      <SchemaFields schema={schema} name="Payload" />
      <Refusal error={signal.error} />
      <Button look="primary" type="submit" disabled={signal.isSuccess} isBusy={signal.isPending}>
        Send the signal
      </Button>
    </Form>
  );
}

function Reconcile({ shown, isStale }: Props) {
  const reconcile = useAction('reconcile');
  const schema = shown.wait.schema ?? { description: 'What the workflow gets, if it took effect.' };
  const disabled = isStale || reconcile.isPending;
  return (
    <Form
      onSubmit={(fields) =>
        reconcile.mutate({ ...targetOf(shown), done: true, result: readFields(schema, 'Result', fields) })
      }
    >
      <SchemaFields schema={schema} name="Result" />
      <Refusal error={reconcile.error} />
      <div className="row even">
        <Button type="submit" disabled={disabled}>
          It took effect
        </Button>
        <Button disabled={disabled} onClick={() => reconcile.mutate({ ...targetOf(shown), retry: true })}>
          Run it again
        </Button>
      </div>
    </Form>
  );
}

function Elsewhere({ shown: { runId, wait } }: { shown: Shown }) {
  if (wait.kind === 'host')
    return (
      <Notice title="A host agent does this step.">
        It takes it with <code>cairn dispatch {runId}</code>.
      </Notice>
    );
  if (wait.kind !== 'board') return <Notice title="It goes on by itself." />;
  return (
    <Notice title="It goes on once an entry matches.">
      <Link href={address`/runs/${runId}/board`}>Open the board</Link>
    </Notice>
  );
}
