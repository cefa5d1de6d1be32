import { ScrollText } from 'lucide-react';
import type { MouseEvent } from 'react';
import { useSearchParams } from 'wouter';
import type { Enforcement } from '../../../src/core/sandbox.ts';
import type { AuditEntry } from '../../../src/reports/audit/entry.ts';
import type { AuditPage } from '../../../src/server/watch.ts';
import { address } from '../../api/client.ts';
import { useResource } from '../../api/hooks.ts';
import { Button } from '../../components/form.tsx';
import { Card } from '../../components/page.tsx';
import { useQueryParam, withQuery } from '../../components/query-param.ts';
import { Empty, Loaded } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { Time } from '../../components/time.tsx';
import { formatCount, plural } from '../../format.ts';
import type { TabProps } from '../../run-tabs.ts';
import { Citation, Outcome, StepLink, Votes } from './parts.tsx';

const PAGE_SIZE = 100;

export default function AuditTab({ run: { runId } }: TabProps) {
  const [[outcome], [policy], [cursor]] = [useQueryParam('outcome'), useQueryParam('policy'), useQueryParam('cursor')];
  const path = address`/runs/${runId}/audit?outcome=${outcome}&policy=${policy}&cursor=${cursor}&limit=${PAGE_SIZE}`;
  return <Loaded query={useResource<AuditPage>(path, { keepsLast: true })}>{(page) => <Trail page={page} />}</Loaded>;
}

function Trail({ page }: { page: AuditPage }) {
  const { items, counts, total } = page;
  const filters = Object.entries(counts).map(([field, each]) => <Filter key={field} field={field} counts={each} />);
  const isEmpty = Object.keys(counts.outcome).length === 0;
  return (
    <Card title="Audit trail" actions={filters} flush>
      {total > 0 ? (
        <ul className="result-list">
          {items.map((entry, index) => (
            <li key={`${index} ${entry.stepKey}`}>
              <AuditItem entry={entry} />
            </li>
          ))}
          {items.length < total && <Pages page={page} />}
        </ul>
      ) : (
        <Empty icon={ScrollText} title={isEmpty ? 'Nothing to account for yet' : 'No entry fits both filters'}>
          Each answer, check, vote, decision and denial has an entry here, with who gave it and why.
        </Empty>
      )}
    </Card>
  );
}

function Filter({ field, counts }: { field: string; counts: Record<string, number> }) {
  const [params, setParams] = useSearchParams();
  const choose = (value: string) => setParams(withQuery(params, { [field]: value, cursor: '' }), { replace: true });
  return (
    <select
      aria-label={`Filter by ${field}`}
      value={params.get(field) ?? ''}
      onChange={({ target }) => choose(target.value)}
    >
      <option value="">Any {field}</option>
      {Object.entries(counts).map(([value, count]) => (
        <option key={value} value={value}>
          {value} ({formatCount(count)})
        </option>
      ))}
    </select>
  );
}

function Pages({ page: { items, nextCursor, total } }: { page: AuditPage }) {
  const [, setCursor] = useQueryParam('cursor', { replace: false });
  const end = Number(nextCursor ?? total);
  const start = end - items.length;
  const turnTo = (cursor: number) => (event: MouseEvent) => {
    setCursor(String(Math.max(0, cursor)));
    event.currentTarget.closest('.card')!.scrollIntoView();
  };
  return (
    <li className="row">
      <Button disabled={start === 0} onClick={turnTo(start - PAGE_SIZE)}>
        Earlier
      </Button>
      <Button disabled={end === total} onClick={turnTo(end)}>
        Later
      </Button>
      <small>
        {formatCount(start + 1)} to {formatCount(end)} of {formatCount(total)}
      </small>
    </li>
  );
}

export function AuditItem({ entry }: { entry: AuditEntry }) {
  const { stepKey, label, at, policy, outcome, source, by, role, reason, evidence, votes, missing, sandbox } = entry;
  const files = Object.entries(entry.hashes);
  const counts = { vote: votes.length, citation: evidence.length, file: files.length };
  const grounds = [
    ...Object.entries(counts).map(([noun, count]) => count > 0 && plural(count, noun)),
    missing.length > 0 && `${missing.length} missing`,
    sandbox && `sandbox ${sandbox.profile}`,
  ].filter(Boolean);
  return (
    <article className="audit-entry">
      <Outcome word={outcome} />
      <div className="result">
        <div className="row">
          <StepLink stepKey={stepKey}>{label}</StepLink>
          {source === 'flag' && <Badge tone="warn">nobody looked</Badge>}
          {entry.simulated && <Badge tone="warn">simulated</Badge>}
          {entry.superseded && <Badge>since superseded</Badge>}
          <small className="byline">
            {policy} · {by} ({source}){role && ` as ${role}`} · <Time at={at} />
          </small>
        </div>
        <p>{reason}</p>
        {grounds.length > 0 && (
          <details>
            <summary>{grounds.join(', ')}</summary>
            <div className="result">
              <Votes votes={votes} missing={missing} />
              {evidence.map((each, index) => (
                <Citation key={index} evidence={each} />
              ))}
              {files.map(([path, hash]) => (
                <p key={path} className="mono">
                  {path} <span className="muted">{hash?.slice(0, 12) ?? 'no hash'}</span>
                </p>
              ))}
              {sandbox && <Limits sandbox={sandbox} />}
            </div>
          </details>
        )}
      </div>
    </article>
  );
}

function Limits({ sandbox: { profile: _profile, ...limits } }: { sandbox: Enforcement }) {
  return (
    <ul className="votes">
      {Object.entries(limits).map(([name, { enforced, by }]) => (
        <li key={name}>
          <Badge tone={enforced ? 'good' : 'warn'}>{enforced ? 'enforced' : 'not enforced'}</Badge>
          <p>
            {name} <span className="muted">{by}</span>
          </p>
        </li>
      ))}
    </ul>
  );
}
