import { Link } from 'wouter';
import type { RunListing } from '../../../src/operations/inspect.ts';
import { address } from '../../api/client.ts';
import { useResource } from '../../api/hooks.ts';
import { Card, Page } from '../../components/page.tsx';
import { Loaded } from '../../components/states.tsx';
import { StatusBadge } from '../../components/status.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Time } from '../../components/time.tsx';
import { formatCost } from '../../format.ts';

const COLUMNS: Column<RunListing>[] = [
  {
    header: 'Run',
    cell: (run) => (
      <Link className="row-link" href={address`/runs/${run.runId}`}>
        {run.workflow}
      </Link>
    ),
  },
  { header: 'Status', cell: (run) => <StatusBadge status={run.status} /> },
  { header: 'Cost', numeric: true, cell: (run) => formatCost(run.usage.costUsd) },
  { header: 'Started', numeric: true, cell: (run) => <Time at={run.createdAt} /> },
];

export default function Runs() {
  const runs = useResource<{ items: RunListing[] }>('/runs', { everyMs: 2000 });
  return (
    <Page title="Runs">
      <Card flush>
        <Loaded query={runs}>{({ items }) => <Table label="Runs" columns={COLUMNS} rows={items} />}</Loaded>
      </Card>
    </Page>
  );
}
