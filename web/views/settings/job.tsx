import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { RoutineView } from '../../../src/operations/routines/work.ts';
import type { FiringView } from '../../../src/operations/triggers/find.ts';
import { address, type InputOf } from '../../api/client.ts';
import { useOperation } from '../../api/hooks.ts';
import { Button, Checkbox, Field, Form } from '../../components/form.tsx';
import { readFields, SchemaFields } from '../../components/schema-fields.tsx';
import { Empty, ErrorNotice, Loaded } from '../../components/states.tsx';
import { Badge, StatusBadge } from '../../components/status.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Time } from '../../components/time.tsx';
import { textOf } from './parts.tsx';

// What schedules and routines have in common: the run that they start, and what came of each firing.

const FIRINGS: Column<FiringView>[] = [
  { header: 'When', cell: ({ at }) => <Time at={at} /> },
  { header: 'Outcome', cell: ({ status, outcome }) => <StatusBadge status={status ?? outcome} /> },
  {
    header: 'Run',
    cell: ({ runId, status, note, error }) =>
      status ? <Link href={address`/runs/${runId!}`}>{runId}</Link> : (error?.message ?? note),
  },
];

export function JobName({
  job: { id, workflow, prompt, options },
}: {
  job: Pick<RoutineView, 'id' | 'workflow' | 'prompt' | 'options'>;
}) {
  return (
    <div className="job">
      <div className="row">
        <strong>{id}</strong>
        {options.mock && <Badge tone="warn">simulated</Badge>}
        {(options.autoConfirmAll || Boolean(options.confirm?.length)) && <Badge tone="warn">passes gates</Badge>}
      </div>
      <small>{workflow ?? prompt}</small>
    </div>
  );
}

export function Firings({ query }: { query: { data: FiringView[] | undefined; error: Error | null } }) {
  return (
    <Loaded query={query}>
      {(firings) =>
        firings.length > 0 ? (
          <Table label="History" columns={FIRINGS} rows={firings} />
        ) : (
          <Empty title="Nothing has come of it yet" />
        )
      }
    </Loaded>
  );
}

export type Job = Pick<InputOf<'scheduleCreate'>, 'id' | 'workflow' | 'input' | 'maxCost' | 'mock'>;

interface JobFormProps {
  /** The fields that say when. */
  children: ReactNode;
  /** An input that the person is not asked for. */
  given?: string;
  verb: string;
  action: { error: Error | null; isPending: boolean };
  onSubmit(job: Job, fields: FormData): void;
}

export function JobForm({ children, given, verb, action, onSubmit }: JobFormProps) {
  const [workflow, choose] = useState('');
  const catalog = useOperation('list', {});
  const file = catalog.data?.find(({ name }) => name === workflow)?.file;
  const shown = useOperation('show', { subject: file ?? '' }, { enabled: file !== undefined, isPinned: true });
  const schema = without(given, Object(shown.data).input);
  const submit = (fields: FormData) => {
    const maxCost = textOf(fields, 'maxCost');
    const job = {
      id: textOf(fields, 'id'),
      workflow,
      input: schema ? readFields(schema, 'Input', fields) : undefined,
      maxCost: maxCost === undefined ? undefined : Number(maxCost),
      mock: fields.has('mock') || undefined,
    };
    onSubmit(job, fields);
  };
  return (
    <Form onSubmit={submit}>
      <div className="field-pair">
        <Field label="Name">
          <input name="id" required pattern="[A-Za-z\d][\w\-]{0,63}" title="Letters, digits, - and _" />
        </Field>
        <Field label="Workflow">
          <select required value={workflow} onChange={({ target }) => choose(target.value)}>
            <option value="">Choose…</option>
            {catalog.data?.map(({ name, error }, index) => (
              <option key={index} disabled={Boolean(error)}>
                {name}
              </option>
            ))}
          </select>
        </Field>
      </div>
      {children}
      {schema && <SchemaFields key={workflow} schema={schema} name="Input" />}
      <Field label="Cost cap for each run, in dollars">
        <input name="maxCost" type="number" min={0} step="any" placeholder="The project’s cap" />
      </Field>
      <Checkbox name="mock" label="Simulate the agents" />
      <ErrorNotice error={action.error ?? shown.error ?? catalog.error} />
      <Button type="submit" look="primary" isBusy={action.isPending || shown.isLoading}>
        {verb}
      </Button>
    </Form>
  );
}

function without(input: string | undefined, schema: { properties?: object } | null | undefined) {
  if (!schema?.properties) return schema;
  return {
    ...schema,
    properties: Object.fromEntries(Object.entries(schema.properties).filter(([name]) => name !== input)),
  };
}
