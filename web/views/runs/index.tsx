import { Play, Rocket, SearchX } from 'lucide-react';
import { Link, useSearchParams } from 'wouter';
import type { RunPage } from '../../../src/server/lists.ts';
import { address } from '../../api/client.ts';
import { useCan, useResource } from '../../api/hooks.ts';
import { Card, Page } from '../../components/page.tsx';
import { Progress } from '../../components/progress.tsx';
import { useQueryParam, withQuery } from '../../components/query-param.ts';
import { Chips, SearchBox } from '../../components/search.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Badge, StatusBadge } from '../../components/status.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Time } from '../../components/time.tsx';
import { formatCost, formatCount, formatDuration } from '../../format.ts';

type Run = RunPage['items'][number];

const STATUSES = ['', 'running', 'waiting', 'succeeded', 'partial', 'failed', 'interrupted', 'cancelled'];

const COLUMNS: Column<Run>[] = [
  { header: 'Run', cell: (run) => <Name run={run} /> },
  { header: 'Status', cell: (run) => <StatusBadge status={run.status} /> },
  { header: 'Steps', optional: true, cell: (run) => <Steps groups={run.groups} /> },
  { header: 'Time', numeric: true, optional: true, cell: (run) => formatDuration(run.elapsedMs) },
  { header: 'Cost', numeric: true, optional: true, cell: (run) => formatCost(run.usage.costUsd) },
  {
    header: 'Started',
    numeric: true,
    cell: (run) => (
      <span className="muted">
        <Time at={run.createdAt} />
      </span>
    ),
  },
];

export default function Runs() {
  const [params, setParams] = useSearchParams();
  const [[search], [status], [cursor]] = [useQueryParam('search'), useQueryParam('status'), useQueryParam('cursor')];
  const filter = (change: Record<string, string>) =>
    setParams(withQuery(params, { ...change, cursor: '' }), { replace: true });
  const runs = useResource<RunPage>(address`/runs?brief=true&search=${search}&status=${status}&cursor=${cursor}`, {
    everyMs: 1500,
    keepsLast: true,
  });
  const start = useCan('run') && (
    <Link href="/start" className="button primary">
      <Play /> Start a run
    </Link>
  );
  const nextCursor = runs.data?.nextCursor;

  return (
    <Page title="Runs" actions={start}>
      <div className="toolbar">
        <SearchBox label="Search by workflow or id" value={search} onChange={(value) => filter({ search: value })} />
        <Chips
          label="Status"
          chips={STATUSES.map((value) => ({ value, label: value || 'all' }))}
          value={status}
          onChange={(value) => filter({ status: value })}
        />
      </div>
      <Loaded query={runs}>
        {({ items }) => (
          <Card flush>
            {items.length > 0 ? (
              <Table label="Runs" columns={COLUMNS} rows={items} keyOf={(run) => run.runId} />
            ) : search || status || cursor ? (
              <Empty icon={SearchX} title="No run matches">
                <Link href="/runs">Show all runs</Link>
              </Empty>
            ) : (
              <Empty icon={Rocket} title="No runs yet">
                Start one here, or with <code>cairn run WORKFLOW</code>. With <code>--mock</code> it calls no agent and
                costs nothing.
              </Empty>
            )}
          </Card>
        )}
      </Loaded>
      {(cursor || nextCursor) && (
        <nav className="row" aria-label="Pages">
          {cursor && (
            <Link className="button" href={`/runs?${withQuery(params, { cursor: '' })}`}>
              Newest
            </Link>
          )}
          {nextCursor && (
            <Link className="button" href={`/runs?${withQuery(params, { cursor: nextCursor })}`}>
              Older
            </Link>
          )}
        </nav>
      )}
    </Page>
  );
}

function Name({ run }: { run: Run }) {
  return (
    <div className="run-name">
      <Link className="row-link" href={address`/runs/${run.runId}`}>
        {run.workflow} <span className="mono muted">{run.runId}</span>
      </Link>
      {run.simulated && <Badge tone="warn">simulated</Badge>}
    </div>
  );
}

function Steps({ groups }: { groups: Run['groups'] }) {
  const sum = (field: 'steps' | 'succeeded' | 'failed' | 'waiting' | 'running') =>
    groups.reduce((total, group) => total + group[field], 0);
  const [steps, succeeded, failed, waiting, running] = [
    sum('steps'),
    sum('succeeded'),
    sum('failed'),
    sum('waiting'),
    sum('running'),
  ];
  return (
    <div className="run-steps">
      <Progress
        tally={{ succeeded, failed, waiting, running, queued: steps - succeeded - failed - waiting - running }}
      />
      <small>
        {formatCount(succeeded)} of {formatCount(steps)}
      </small>
    </div>
  );
}
