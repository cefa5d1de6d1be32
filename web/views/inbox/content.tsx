import { useState } from 'react';
import type { reviewOf } from '../../../src/operations/review.ts';
import { Code, Diff, Markdown, Value } from '../../components/content.tsx';
import { Button } from '../../components/form.tsx';
import { Card, Facts } from '../../components/page.tsx';
import { Notice } from '../../components/states.tsx';
import { StatusIcon } from '../../components/status.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCost, formatCount, formatDuration, formatTokens } from '../../format.ts';

export type Shown = ReturnType<typeof reviewOf>;

const CAPS: Record<string, [string, (amount: number) => string]> = {
  maxAgents: ['Agent calls', formatCount],
  maxCost: ['Cost', formatCost],
  maxTokens: ['Tokens', formatTokens],
  maxTime: ['Time', formatDuration],
};

const isShort = (value: unknown) => value != null && typeof value !== 'object' && /^.{0,80}$/.test(String(value));

/** Everything that the decision covers. */
export function Content({ shown: { wait, files } }: { shown: Shown }) {
  const { kind, proposal } = wait;
  if (kind === 'budget')
    return (
      <div className="stack">
        <Budget wait={wait} />
      </div>
    );
  if (kind === 'host') return <Document title="Prompt" value={Object(proposal).prompt ?? ''} isCode />;
  if (kind === 'reconcile') return <Card>{String(proposal)}</Card>;
  const { diff, check, commits, ...rest } = Object(proposal);
  const isChange = typeof diff === 'string';
  const isObject = typeof proposal === 'object' && proposal !== null && !Array.isArray(proposal);
  const others = isChange && typeof check !== 'string' ? { ...rest, check } : rest;
  const fields = isObject ? Object.entries(isChange ? others : proposal) : [['Proposal', proposal] as const];
  const facts = isObject ? fields.filter(([, value]) => isShort(value)) : [];
  return (
    <div className={isChange ? 'stack has-diff' : 'stack'}>
      {facts.length > 0 && (
        <Card>
          <Facts facts={Object.fromEntries(facts.map(([name, value]) => [name, String(value)]))} />
        </Card>
      )}
      {fields.map(
        ([name, value]) =>
          value != null &&
          !facts.some(([shown]) => shown === name) && <Document key={name} title={name} value={value} />,
      )}
      {isChange && (diff ? <Diff patch={diff} /> : <Notice>It changes no file.</Notice>)}
      {isChange && commits && (
        <small className="mono clip">Commits {String(commits).replace(/\b([\da-f]{10})[\da-f]{30,}/g, '$1')}</small>
      )}
      {files.map(({ path, text, omitted }) =>
        text === undefined ? (
          <Notice key={path} tone="warn" title={`${path} is not shown, but the decision covers it.`}>
            {omitted}
          </Notice>
        ) : (
          <Document key={path} title={path} value={text} isCode={!/\.(?:md|markdown)$/i.test(path)} />
        ),
      )}
    </div>
  );
}

/** Markdown can keep text out of sight, so its source is a click away. */
function Document({ title, value, isCode = false }: { title: string; value: unknown; isCode?: boolean }) {
  const [showsSource, setShowsSource] = useState(isCode);
  if (typeof value !== 'string')
    return (
      <Card title={title}>
        <Value value={value} />
      </Card>
    );
  if (value.startsWith('diff --git '))
    return (
      <Card title={title}>
        <Diff patch={value} />
      </Card>
    );
  const toggle = (
    <Button look="quiet" onClick={() => setShowsSource(!showsSource)}>
      {showsSource ? 'Rendered' : 'Source'}
    </Button>
  );
  return (
    <Card title={title} actions={!isCode && toggle}>
      {showsSource ? <Code text={value} /> : <Markdown text={value} />}
    </Card>
  );
}

function Budget({ wait }: { wait: Shown['wait'] }) {
  type Row = [string, Record<string, number>];
  const figure = (header: string, field: string): Column<Row> => ({
    header,
    numeric: true,
    cell: ([cap, figures]) => CAPS[cap]![1](figures[field] ?? Object(wait.grants)[cap]),
  });
  const columns: Column<Row>[] = [
    { header: 'Cap', cell: ([cap]) => CAPS[cap]![0] },
    figure('Used', 'used'),
    figure('Limit', 'limit'),
    figure('Estimate', 'estimate'),
    figure('New limit', 'granted'),
  ];
  return (
    <Card flush>
      <Table label="Caps" columns={columns} rows={Object.entries<Row[1]>(Object(wait.proposal).estimate)} />
    </Card>
  );
}

/** A landing brings the report of its own check. Any other gate has the commands that ran just before it. */
export function Checks({ shown: { wait, checks } }: { shown: Shown }) {
  const { diff, check } = Object(wait.proposal);
  if (wait.kind !== 'gate') return null;
  if (typeof check === 'string' && typeof diff === 'string' && check.startsWith('None: '))
    return (
      <Notice tone="warn" title="No check ran.">
        It would land unverified.
      </Notice>
    );
  if (typeof diff === 'string' && typeof check === 'string')
    return (
      <Card title="Checks">
        <Code text={check} />
      </Card>
    );
  if (checks.length === 0) return null;
  return (
    <Card title="Commands just before">
      {checks.map(({ stepKey, label, passed, output }) => (
        <details key={stepKey} className="check" open={!passed || checks.length === 1}>
          <summary>
            <StatusIcon status={passed ? 'succeeded' : 'failed'} />
            <span className="clip">{label}</span>
          </summary>
          <Code text={output || 'It printed nothing.'} />
        </details>
      ))}
    </Card>
  );
}
