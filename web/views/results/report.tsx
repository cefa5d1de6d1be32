import { Download, FileText } from 'lucide-react';
import type { Report } from '../../../src/reports/report/report.ts';
import { useAction, useOperation } from '../../api/hooks.ts';
import { Markdown, Value } from '../../components/content.tsx';
import { Button } from '../../components/form.tsx';
import { Card } from '../../components/page.tsx';
import { Empty, ErrorNotice, Loaded, Notice } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { formatCost, formatCount, formatTokens, plural } from '../../format.ts';
import type { TabProps } from '../../run-tabs.ts';
import { AuditItem } from './audit.tsx';
import { Finding } from './finding.tsx';
import { Some, StepLink } from './parts.tsx';

const FILES = [
  ['Markdown', 'markdown', 'md'],
  ['HTML', 'html', 'html'],
  ['SARIF', 'sarif', 'sarif'],
] as const;

const COSTS: Column<Report['costs'][number]>[] = [
  { header: 'Agent', cell: ({ agent, model }) => (model ? `${agent} (${model})` : agent) },
  { header: 'Steps', numeric: true, cell: ({ calls }) => formatCount(calls) },
  { header: 'Input tokens', numeric: true, optional: true, cell: ({ usage }) => formatTokens(usage.inputTokens) },
  { header: 'Output tokens', numeric: true, optional: true, cell: ({ usage }) => formatTokens(usage.outputTokens) },
  {
    header: 'Cost',
    numeric: true,
    cell: ({ usage }) => (usage.costUsd === null ? 'unknown' : formatCost(usage.costUsd)),
  },
];

export default function ReportTab({ run }: TabProps) {
  return <Loaded query={useOperation('report', { run: run.runId })}>{(report) => <Sections report={report} />}</Loaded>;
}

function Sections({ report }: { report: Report }) {
  const { findings, decisions, failures, costs } = report;
  const standing = findings.filter(({ dismissed }) => !dismissed);
  const dismissed = findings.filter((finding) => finding.dismissed);
  return (
    <div className="stack">
      <Answer report={report} />
      {standing.length > 0 && (
        <Card title={plural(standing.length, 'finding')} flush>
          <Some of={standing}>{(finding) => <Finding finding={finding} />}</Some>
        </Card>
      )}
      {dismissed.length > 0 && (
        <details className="card dismissed">
          <summary>{plural(dismissed.length, 'dismissed finding')}</summary>
          <Some of={dismissed}>{(finding) => <Finding finding={finding} />}</Some>
        </details>
      )}
      {decisions.length > 0 && (
        <Card title="Decisions" flush>
          <Some of={decisions}>{(entry) => <AuditItem entry={entry} />}</Some>
        </Card>
      )}
      {failures.length > 0 && (
        <Card title={plural(failures.length, 'failure')} flush>
          <Some of={failures}>
            {({ stepKey, label, error }) => (
              <p className="result">
                <StepLink stepKey={stepKey}>{label}</StepLink>
                <span className="muted">{error.message}</span>
              </p>
            )}
          </Some>
        </Card>
      )}
      {costs.length > 0 && (
        <Card title="Cost" flush>
          <Table label="Cost by agent" columns={COSTS} rows={costs} />
        </Card>
      )}
    </div>
  );
}

function Answer({ report: { runId, answer, status, simulated } }: { report: Report }) {
  const render = useAction('report');
  const downloads = FILES.map(([label, format, extension]) => (
    <Button
      key={format}
      look="quiet"
      icon={Download}
      title={`Download the report as ${label}`}
      onClick={() =>
        render.mutate({ run: runId, format }, { onSuccess: ({ text }) => save(`${runId}.${extension}`, text!) })
      }
    >
      {label}
    </Button>
  ));
  const hasEnded = status === 'succeeded' || status === 'partial';
  return (
    <Card title="Answer" actions={downloads}>
      <ErrorNotice error={render.error} />
      {simulated && <Notice tone="warn">Simulated: the answers came from the mock agent, not from a model.</Notice>}
      {answer.text !== null && <Markdown text={answer.text} />}
      {answer.data !== null && <Value value={answer.data} />}
      {answer.text === null && answer.data === null && hasEnded && (
        <p className="muted">The workflow returned no text.</p>
      )}
      {!hasEnded && (
        <Empty
          icon={FileText}
          title={status === 'failed' || status === 'cancelled' ? 'The run has no answer' : 'No answer yet'}
        >
          Any findings, decisions and failures are listed below.
        </Empty>
      )}
    </Card>
  );
}

function save(name: string, text: string): void {
  // As a file of no type, so that the browser never shows it as a page of this origin.
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
