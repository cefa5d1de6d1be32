import { ScrollText } from 'lucide-react';
import { groupBy } from '../../../src/core/group-by.ts';
import type { Enforcement } from '../../../src/core/sandbox.ts';
import type { AuditEntry } from '../../../src/reports/audit/entry.ts';
import { useOperation } from '../../api/hooks.ts';
import { Card } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { Empty, Loaded } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { Time } from '../../components/time.tsx';
import { formatCount, plural } from '../../format.ts';
import type { TabProps } from '../../run-tabs.ts';
import { Citation, Outcome, Some, StepLink, Votes } from './parts.tsx';

export default function AuditTab({ run }: TabProps) {
  return (
    <Loaded query={useOperation('audit', { run: run.runId })}>{({ entries }) => <Trail entries={entries} />}</Loaded>
  );
}

function Trail({ entries }: { entries: AuditEntry[] }) {
  const [[outcome], [policy]] = [useQueryParam('outcome'), useQueryParam('policy')];
  const wanted = entries.filter(
    (entry) => (outcome || entry.outcome) === entry.outcome && (policy || entry.policy) === entry.policy,
  );
  const filters = (
    <>
      <Filter field="outcome" entries={entries} />
      <Filter field="policy" entries={entries} />
    </>
  );
  return (
    <Card title="Audit trail" actions={filters} flush>
      {wanted.length > 0 ? (
        <Some of={wanted}>{(entry) => <AuditItem entry={entry} />}</Some>
      ) : (
        <Empty
          icon={ScrollText}
          title={entries.length > 0 ? 'No entry fits both filters' : 'Nothing to account for yet'}
        >
          Each answer, check, vote, decision and denial has an entry here, with who gave it and why.
        </Empty>
      )}
    </Card>
  );
}

function Filter({ field, entries }: { field: 'outcome' | 'policy'; entries: AuditEntry[] }) {
  const [chosen, choose] = useQueryParam(field);
  return (
    <select aria-label={`Filter by ${field}`} value={chosen} onChange={({ target }) => choose(target.value)}>
      <option value="">Any {field}</option>
      {[...groupBy(entries, (entry) => entry[field])].map(([value, { length }]) => (
        <option key={value} value={value}>
          {value} ({formatCount(length)})
        </option>
      ))}
    </select>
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
