import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RoutineView } from '../../../src/operations/routines/work.ts';
import type { FiringView } from '../../../src/operations/triggers/find.ts';
import { address } from '../../api/client.ts';
import { useOperation } from '../../api/hooks.ts';
import { Checkbox, Field } from '../../components/form.tsx';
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

/** `children` are the fields that say when. */
export function JobFields({ children }: { children: ReactNode }) {
  const { data: workflows = [], error } = useOperation('list', {});
  return (
    <>
      <ErrorNotice error={error} />
      <div className="field-pair">
        <Field label="Name">
          <input name="id" required pattern="[A-Za-z\d][\w\-]{0,63}" title="Letters, digits, - and _" />
        </Field>
        <Field label="Workflow">
          <select name="workflow" required>
            <option value="">Choose…</option>
            {workflows.map(({ name, error: broken }, index) => (
              <option key={index} disabled={Boolean(broken)}>
                {name}
              </option>
            ))}
          </select>
        </Field>
      </div>
      {children}
      <Field label="Input, as JSON">
        <textarea
          name="input"
          className="mono"
          placeholder="{}"
          onChange={({ target }) => target.setCustomValidity(problemOf(target.value))}
        />
      </Field>
      <Field label="Cost cap for each run, in dollars">
        <input name="maxCost" type="number" min={0} step="any" placeholder="The project’s cap" />
      </Field>
      <Checkbox name="mock" label="Simulate the agents" />
    </>
  );
}

export function jobOf(fields: FormData) {
  const [id, workflow, input, maxCost] = ['id', 'workflow', 'input', 'maxCost'].map((name) => textOf(fields, name));
  return {
    id,
    workflow,
    input: input && JSON.parse(input),
    maxCost: maxCost === undefined ? undefined : Number(maxCost),
    mock: fields.has('mock') || undefined,
  };
}

function problemOf(json: string): string {
  try {
    JSON.parse(json.trim() || '{}');
    return '';
  } catch (error) {
    return (error as Error).message;
  }
}
