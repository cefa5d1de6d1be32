import { useState } from 'react';
import type { reviewOf } from '../../../src/operations/review.ts';
import { isRecord } from '../../../src/core/json.ts';
import { Code, Diff, Markdown, Value } from '../../components/content.tsx';
import { Button } from '../../components/form.tsx';
import { Card, Facts } from '../../components/page.tsx';
import { revealed } from '../../components/revealed.ts';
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

const COMMITS = /^[\da-f]{40,}\.\.[\da-f]{40,}$/;
const NO_CHECK = /^None: (?=.+$)/;

const isShort = (value: unknown) => (value === null || typeof value !== 'object') && /^.{0,80}$/.test(String(value));

/** Each field of a proposal is in one part, so that none goes unshown. */
function partsOf({ kind, proposal }: Shown['wait']) {
  const fields = new Map(isRecord(proposal) ? Object.entries(proposal) : []);
  const take = (name: string, fits: (text: string) => boolean) => {
    const value = fields.get(name);
    return typeof value === 'string' && fits(value) && fields.delete(name) ? value : undefined;
  };
  const diff = take('diff', () => true);
  const check = take('check', () => kind === 'gate' && diff !== undefined);
  const commits = take('commits', (text) => COMMITS.test(text));
  const facts = [...fields].filter(([, value]) => isShort(value));
  const documents = [...fields].filter(([, value]) => !isShort(value));
  if (!isRecord(proposal) && proposal != null) documents.push(['Proposal', proposal]);
  return { diff, check, commits, facts, documents };
}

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
  const { diff, commits, facts, documents } = partsOf(wait);
  return (
    <div className={diff ? 'stack has-diff' : 'stack'}>
      {facts.length > 0 && (
        <Card>
          <Facts facts={Object.fromEntries(facts.map(([name, value]) => [revealed(name), revealed(String(value))]))} />
        </Card>
      )}
      {documents.map(([name, value]) => (
        <Document key={name} title={name} value={value} />
      ))}
      {diff === '' && <Notice>It changes no file.</Notice>}
      {diff && (commits ? <Diff patch={diff} /> : <Document title="diff" value={diff} isDiff />)}
      {commits && <small className="mono clip">Commits {commits.replace(/([\da-f]{10})[\da-f]+/g, '$1')}</small>}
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

/** What is rendered leaves out its own syntax, so the source is a click away. */
function Document({
  title,
  value,
  isCode = false,
  isDiff = false,
}: {
  title: string;
  value: unknown;
  isCode?: boolean;
  isDiff?: boolean;
}) {
  const [showsSource, setShowsSource] = useState(false);
  const heading = revealed(title);
  if (typeof value !== 'string')
    return (
      <Card title={heading}>
        <Value value={value} />
      </Card>
    );
  const rendered =
    isDiff || value.startsWith('diff --git ') ? <Diff patch={value} /> : !isCode && <Markdown text={value} />;
  const toggle = (
    <Button look="quiet" onClick={() => setShowsSource(!showsSource)}>
      {showsSource ? 'Rendered' : 'Source'}
    </Button>
  );
  return (
    <Card title={heading} actions={rendered && toggle}>
      {(!showsSource && rendered) || <Code text={value} />}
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
  const { check } = partsOf(wait);
  if (wait.kind !== 'gate') return null;
  if (check && NO_CHECK.test(check)) return <Notice tone="warn" title={check.replace(NO_CHECK, 'No check ran: ')} />;
  if (check)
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
