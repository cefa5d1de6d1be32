import { History, Trash2, Webhook } from 'lucide-react';
import type { RoutineView } from '../../../src/operations/routines/work.ts';
import { useAction, useCan, useOperation } from '../../api/hooks.ts';
import { Field } from '../../components/form.tsx';
import { Card } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Firings, type Job, JobForm, JobName } from './job.tsx';
import { Confirm, Opener, ShownOnce, textOf } from './parts.tsx';

const SENDERS = { github: 'GitHub', api: 'Any program' };

export function Routines() {
  const query = useOperation('routineList', {});
  const canRun = useCan('run');
  const columns: Column<RoutineView>[] = [
    { header: 'Routine', cell: (routine) => <JobName job={routine} /> },
    { header: 'Events', cell: (routine) => <Events routine={routine} /> },
    { header: 'Webhook', optional: true, cell: ({ path }) => <code>{path}</code> },
    {
      header: 'Actions',
      numeric: true,
      cell: ({ id }) => (
        <div className="row-buttons">
          <Opener icon={History} title={`History of ${id}`}>
            {() => <Deliveries id={id} />}
          </Opener>
          {canRun && (
            <Opener icon={Trash2} title={`Delete ${id}`}>
              {(close) => <Delete id={id} close={close} />}
            </Opener>
          )}
        </div>
      ),
    },
  ];
  const nothing = (
    <Empty icon={Webhook} title="No routines">
      A routine starts a workflow for each signed event from GitHub or a program.
    </Empty>
  );
  return (
    <Card
      title="Runs on events"
      flush
      actions={canRun && <Opener title="New routine">{(close) => <Create close={close} />}</Opener>}
    >
      <Loaded query={query}>
        {(rows) =>
          rows.length > 0 ? <Table label="Routines" columns={columns} rows={rows} keyOf={({ id }) => id} /> : nothing
        }
      </Loaded>
    </Card>
  );
}

function Events({ routine: { kind, events, match } }: { routine: RoutineView }) {
  const conditions = Object.entries(match).map(([path, values]) => `${path} is ${values.join(' or ')}`);
  return (
    <div className="job">
      {events.join(', ') || 'All events'}
      <small>{[SENDERS[kind], ...conditions].join(' · ')}</small>
    </div>
  );
}

function Create({ close }: { close(): void }) {
  const create = useAction('routineCreate');
  if (create.data) {
    return (
      <ShownOnce secret={create.data.secret!} close={close}>
        The sender signs each event with this secret, and posts it to <code>{location.origin + create.data.path}</code>.
      </ShownOnce>
    );
  }
  const submit = (job: Job, fields: FormData) => {
    const [event, match] = [textOf(fields, 'event'), textOf(fields, 'match')];
    const kind = fields.get('kind') as keyof typeof SENDERS;
    create.mutate({ ...job, kind, event: event ? [event] : [], match: match?.split(/\s*\n\s*/) });
  };
  return (
    <JobForm verb="Create the routine" given="payload" action={create} onSubmit={submit}>
      <div className="field-pair">
        <Field label="Sender">
          <select name="kind">
            {Object.entries(SENDERS).map(([value, name]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Only these events">
          <input name="event" placeholder="push, pull_request.opened" />
        </Field>
      </div>
      <Field label="Only with these values" hint="One PATH=VALUE a line.">
        <textarea name="match" className="mono" placeholder="ref=refs/heads/main" />
      </Field>
    </JobForm>
  );
}

function Deliveries({ id }: { id: string }) {
  return <Firings query={useOperation('routineHistory', { routine: id }, { everyMs: 5000 })} />;
}

function Delete({ id, close }: { id: string; close(): void }) {
  return (
    <Confirm verb="Delete" action={useAction('routineDelete')} input={{ routine: id }} close={close}>
      This removes the routine, its secret and its history. Its runs stay.
    </Confirm>
  );
}
