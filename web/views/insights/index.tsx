import { ChartColumn } from 'lucide-react';
import { useState } from 'react';
import type { Stats } from '../../../src/reports/stats/stats.ts';
import { useOperation } from '../../api/hooks.ts';
import { Button } from '../../components/form.tsx';
import { Card, Page } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { Empty, Loaded, Notice } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCount, formatDuration, plural } from '../../format.ts';
import { Sparkline } from './chart.tsx';
import { figureColumns, Trends } from './trends.tsx';
import { formatShare, type Group, meanCost, nameOf, totalCost, unitOf } from './wording.ts';

const GROUPS_AT_ONCE = 12;
const REFRESH_MS = 15_000;
const GROUPINGS = {
  '': 'By workflow',
  version: 'By version',
  agent: 'By agent',
  model: 'By model',
  reporter: 'By reporter',
};
const SPANS = { '7d': 'Last 7 days', '': 'Last 30 days', '90d': 'Last 90 days', all: 'All time' };
const SOURCES = { '': 'All real runs', here: 'Run here', team: 'Reported by the team', simulated: 'Simulated runs' };

export default function Insights() {
  const [[name], [by], [since], [source]] = [
    useQueryParam('workflow'),
    useQueryParam('by'),
    useQueryParam('since'),
    useQueryParam('source'),
  ];
  const scope = {
    since: since === 'all' ? undefined : since || '30d',
    ...(source === 'simulated' ? { simulated: true } : { source: (source || 'all') as 'all' }),
  };
  const options = { keepsLast: true, everyMs: REFRESH_MS };
  const query = useOperation(
    'stats',
    { ...scope, name: name || undefined, by: (by || 'workflow') as Stats['by'] },
    options,
  );
  const everything = useOperation('stats', { ...scope, name: undefined, by: 'workflow' }, options);
  const workflows = [name, ...(everything.data?.groups.map(nameOf) ?? [])].filter(Boolean).sort();
  const filters = (
    <>
      <Choice
        label="Workflow"
        param="workflow"
        among={[['', 'All workflows'], ...[...new Set(workflows)].map((each) => [each, each])]}
      />
      <Choice label="Group" param="by" among={Object.entries(GROUPINGS)} />
      <Choice label="Runs to count" param="source" among={Object.entries(SOURCES)} />
      <Choice label="Time" param="since" among={Object.entries(SPANS)} />
    </>
  );
  return (
    <Page title="Insights" actions={filters}>
      <Loaded query={query}>
        {(stats) => (stats.total.runs > 0 ? <Figures stats={stats} /> : <Nothing stats={stats} />)}
      </Loaded>
    </Page>
  );
}

function Choice({ label, param, among }: { label: string; param: string; among: string[][] }) {
  const [chosen, choose] = useQueryParam(param);
  return (
    <select
      className="insights-choice"
      aria-label={label}
      value={chosen}
      onChange={({ target }) => choose(target.value)}
    >
      {among.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

function Figures({ stats }: { stats: Stats }) {
  const [focus, setFocus] = useQueryParam('of');
  const group = stats.groups.find((each) => nameOf(each) === focus);
  return (
    <>
      {stats.simulated && (
        <Notice tone="warn" title="These runs were simulated.">
          Their answers came from the mock agent, so they say nothing of how a model does.
        </Notice>
      )}
      <Tiles stats={stats} />
      <Groups stats={stats} focused={group} onFocus={(each) => setFocus(each === group ? '' : nameOf(each))} />
      <div className="row trend-head">
        <h2>
          {group ? nameOf(group) : 'All runs'}, by {stats.interval}
        </h2>
        {group && <Button onClick={() => setFocus('')}>Show all</Button>}
      </div>
      <Trends stats={stats} group={group} />
    </>
  );
}

function Tiles({ stats: { total, saved, reported, leftOut, simulated } }: { stats: Stats }) {
  const { runs, succeeded, partial, failed, unpricedCalls, calls } = total;
  const sources = [
    reported > 0 && `${formatCount(reported)} from the team`,
    leftOut > 0 && `${formatCount(leftOut)} ${simulated ? 'real' : 'simulated'} left out`,
  ];
  const tiles = [
    ['Runs', formatCount(runs), sources.filter(Boolean).join(', ') || plural(calls, 'agent call')],
    [
      'Success rate',
      formatShare(total.successRate),
      `${formatCount(succeeded)} of ${formatCount(succeeded + partial + failed)} that ended`,
    ],
    [
      'Cost',
      totalCost(total),
      unpricedCalls > 0
        ? `${plural(unpricedCalls, 'call')} of unknown cost`
        : calls > 0
          ? `${meanCost(total)} per run`
          : 'No agent was called',
    ],
    [
      'Saved by resuming',
      saved.usage.costUsd === null ? plural(saved.steps, 'step') : totalCost(saved),
      saved.steps > 0
        ? `${plural(saved.calls, 'agent call')}, ${formatDuration(saved.ms)} of work`
        : 'No resume has reused a step',
    ],
  ];
  return (
    <dl className="tiles">
      {tiles.map(([name, figure, note]) => (
        <div key={name} className="card">
          <dt>{name}</dt>
          <dd className="tile-figure">{figure}</dd>
          <dd>{note}</dd>
        </div>
      ))}
    </dl>
  );
}

function Groups({
  stats,
  focused,
  onFocus,
}: {
  stats: Stats;
  focused: Group | undefined;
  onFocus(group: Group): void;
}) {
  const [shown, setShown] = useState(GROUPS_AT_ONCE);
  const { by, groups, periods } = stats;
  if (groups.length === 0) return <Notice>None of these runs called an agent.</Notice>;
  const sharesOf = ({ trend }: Group) =>
    periods.map((date) => trend.find(({ period }) => period === date)?.successRate ?? null);
  const columns: Column<Group>[] = [
    {
      header: by[0]!.toUpperCase() + by.slice(1),
      cell: (group) => (
        <button
          className="row-link"
          title="Show its trend"
          aria-pressed={group === focused}
          onClick={() => onFocus(group)}
        >
          {nameOf(group)}
        </button>
      ),
    },
    { header: 'Success over time', optional: true, cell: (group) => <Sparkline shares={sharesOf(group)} /> },
    ...figureColumns(unitOf(by)),
  ];
  return (
    <div className="stack insights-groups">
      <Card flush>
        <Table label={`By ${by}`} columns={columns} rows={groups.slice(0, shown)} />
      </Card>
      {groups.length > shown && (
        <Button onClick={() => setShown(shown * 4)}>Show more ({formatCount(groups.length - shown)} left)</Button>
      )}
    </div>
  );
}

function Nothing({ stats: { leftOut, simulated } }: { stats: Stats }) {
  return (
    <Card>
      <Empty icon={ChartColumn} title="No runs to count">
        {leftOut > 0 && !simulated
          ? `Left out: ${plural(leftOut, 'simulated run')}. Choose “Simulated runs” above to see those.`
          : 'Success rate, cost and time appear here once a workflow has run. Older runs are under “All time”.'}
      </Empty>
    </Card>
  );
}
