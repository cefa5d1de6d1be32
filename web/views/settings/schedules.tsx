import { CalendarClock, History, Pause, Play, Trash2, Zap } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import type { ScheduleView } from '../../../src/operations/schedules/work.ts';
import { address } from '../../api/client.ts';
import { useAction, useCan, useOperation } from '../../api/hooks.ts';
import { Button, Field, Form } from '../../components/form.tsx';
import { Card } from '../../components/page.tsx';
import { Empty, ErrorNotice, Loaded } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Time } from '../../components/time.tsx';
import { formatCount } from '../../format.ts';
import { Firings, type Job, JobForm, JobName } from './job.tsx';
import { Confirm, IconButton, Opener, textOf } from './parts.tsx';

const REFRESH_MS = 5000;
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
const TIMINGS = {
  every: { name: 'At an interval', label: 'Interval', input: { placeholder: '30m' } },
  cron: { name: 'By cron', label: `Cron expression (${timeZone})`, input: { placeholder: '0 9 * * 1-5' } },
  at: { name: 'Once', label: `Time (${timeZone})`, input: { type: 'datetime-local' } },
};

export function Schedules() {
  const query = useOperation('scheduleList', {}, { everyMs: REFRESH_MS });
  const canRun = useCan('run');
  const toggles = { active: useAction('schedulePause'), paused: useAction('scheduleResume') };
  const toggle = ({ id, status }: ScheduleView) =>
    status !== 'ended' && (
      <IconButton
        icon={status === 'active' ? Pause : Play}
        label={`${status === 'active' ? 'Pause' : 'Resume'} ${id}`}
        onClick={() => toggles[status].mutate({ schedule: id })}
      />
    );
  const columns: Column<ScheduleView>[] = [
    { header: 'Schedule', cell: (schedule) => <JobName job={schedule} /> },
    { header: 'When', cell: ({ when }) => when },
    {
      header: 'Next',
      cell: ({ nextAt, status }) =>
        nextAt ? (
          <span className="next">
            <Time at={nextAt} />
          </span>
        ) : (
          <Badge>{status}</Badge>
        ),
    },
    {
      header: 'Runs',
      numeric: true,
      optional: true,
      cell: ({ runs, maxRuns }) => formatCount(runs) + (maxRuns ? ` of ${maxRuns}` : ''),
    },
    {
      header: 'Actions',
      numeric: true,
      cell: (schedule) => (
        <div className="row-buttons">
          {canRun && toggle(schedule)}
          {canRun && (
            <Opener icon={Zap} title={`Run ${schedule.id} now`}>
              {(close) => <RunNow id={schedule.id} close={close} />}
            </Opener>
          )}
          <Opener icon={History} title={`History of ${schedule.id}`}>
            {() => <Ticks id={schedule.id} />}
          </Opener>
          {canRun && (
            <Opener icon={Trash2} title={`Delete ${schedule.id}`}>
              {(close) => <Delete id={schedule.id} close={close} />}
            </Opener>
          )}
        </div>
      ),
    },
  ];
  const nothing = (
    <Empty icon={CalendarClock} title="No schedules">
      A schedule starts a workflow at an interval, by cron or once, while this server is running.
    </Empty>
  );
  return (
    <>
      <ErrorNotice error={toggles.active.error ?? toggles.paused.error} />
      <Card
        title="Runs at set times"
        flush
        actions={canRun && <Opener title="New schedule">{(close) => <Create close={close} />}</Opener>}
      >
        <Loaded query={query}>
          {(rows) =>
            rows.length > 0 ? <Table label="Schedules" columns={columns} rows={rows} keyOf={({ id }) => id} /> : nothing
          }
        </Loaded>
      </Card>
    </>
  );
}

function Create({ close }: { close(): void }) {
  const create = useAction('scheduleCreate');
  const [timing, setTiming] = useState<keyof typeof TIMINGS>('every');
  const submit = (job: Job, fields: FormData) => {
    const text = textOf(fields, 'when')!;
    // The times are those of the person at this page, wherever the server is.
    const when =
      timing === 'at'
        ? { at: new Date(text).toISOString() }
        : timing === 'cron'
          ? { cron: text, timezone: timeZone }
          : { every: text };
    create.mutate({ ...job, ...when }, { onSuccess: close });
  };
  return (
    <JobForm verb="Create the schedule" action={create} onSubmit={submit}>
      <div className="field-pair">
        <Field label="Start it">
          <select value={timing} onChange={({ target }) => setTiming(target.value as typeof timing)}>
            {Object.entries(TIMINGS).map(([value, { name }]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
        </Field>
        <Field label={TIMINGS[timing].label}>
          <input key={timing} name="when" required {...TIMINGS[timing].input} />
        </Field>
      </div>
    </JobForm>
  );
}

function RunNow({ id, close }: { id: string; close(): void }) {
  const start = useAction('scheduleRunNow');
  const [, navigate] = useLocation();
  return (
    <Form
      onSubmit={() => start.mutate({ schedule: id }, { onSuccess: ({ runId }) => navigate(address`/runs/${runId!}`) })}
    >
      <p>This starts one more run. The schedule’s own times stay as they are.</p>
      <ErrorNotice error={start.error} />
      <div className="row dialog-buttons">
        <Button onClick={close}>Cancel</Button>
        <Button type="submit" look="primary" isBusy={start.isPending}>
          Start the run
        </Button>
      </div>
    </Form>
  );
}

function Ticks({ id }: { id: string }) {
  return <Firings query={useOperation('scheduleHistory', { schedule: id }, { everyMs: REFRESH_MS })} />;
}

function Delete({ id, close }: { id: string; close(): void }) {
  return (
    <Confirm verb="Delete" action={useAction('scheduleDelete')} input={{ schedule: id }} close={close}>
      This removes the schedule and its history. Its runs stay.
    </Confirm>
  );
}
