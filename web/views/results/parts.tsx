import { type ReactNode, useState } from 'react';
import type { Evidence, Missing } from '../../../src/core/findings.ts';
import { checkOf, sourceOf } from '../../../src/reports/wording.ts';
import { Button } from '../../components/form.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { Badge } from '../../components/status.tsx';
import { formatCount } from '../../format.ts';

const AT_ONCE = 50;
const TONES: Record<string, 'good' | 'bad' | 'warn' | 'wait'> = {
  accepted: 'good',
  upheld: 'good',
  selected: 'good',
  refused: 'bad',
  refuted: 'bad',
  failed: 'bad',
  denied: 'bad',
  undecided: 'warn',
  unsure: 'warn',
  missing: 'warn',
  waiting: 'wait',
};

export function Outcome({ word }: { word: string }) {
  return <Badge tone={TONES[word]}>{word}</Badge>;
}

/** Opens the step beside the tab. */
export function StepLink({ stepKey, children }: { stepKey: string | null | undefined; children: ReactNode }) {
  const [, open] = useQueryParam('step', { replace: false });
  if (!stepKey) return children;
  return (
    <button className="step-link" onClick={() => open(stepKey)}>
      {children}
    </button>
  );
}

/** The start of a list, and the rest on request. */
export function Some<Item>({ of, children }: { of: Item[]; children: (item: Item) => ReactNode }) {
  const [shown, setShown] = useState(AT_ONCE);
  return (
    <ul className="result-list">
      {of.slice(0, shown).map((item, index) => (
        <li key={index}>{children(item)}</li>
      ))}
      {of.length > shown && (
        <li>
          <Button onClick={() => setShown(shown * 4)}>Show more ({formatCount(of.length - shown)} left)</Button>
        </li>
      )}
    </ul>
  );
}

export function Citation({ evidence }: { evidence: Evidence }) {
  const { quote, line, status } = evidence;
  const isChecked = status === 'checked' || status === 'recorded';
  return (
    <figure className="citation">
      <figcaption>
        <span className="mono">{sourceOf(evidence)}</span>
        <span className={isChecked ? 'tone-good' : 'tone-warn'}>{checkOf(evidence)}</span>
      </figcaption>
      {quote && (
        <div className="citation-code mono">
          {quote.split('\n').map((text, index) => (
            <div key={index} data-line={line === undefined ? undefined : line + index}>
              {text}
            </div>
          ))}
        </div>
      )}
    </figure>
  );
}

interface Voice {
  by: string;
  step?: string;
  vote: string;
  reason: string;
}

/** Those who gave no vote are listed too, since they count for neither side. */
export function Votes({ votes, missing }: { votes: Voice[]; missing: Missing[] }) {
  const absent = missing.map(({ name, step, error }) => ({ by: name, step, vote: 'missing', reason: error.message }));
  if (votes.length + absent.length === 0) return null;
  return (
    <ul className="votes">
      {[...votes, ...absent].map(({ by, step, vote, reason }, index) => (
        <li key={index}>
          <Outcome word={vote} />
          <p>
            <StepLink stepKey={step}>{by}</StepLink> <span className="muted">{reason}</span>
          </p>
        </li>
      ))}
    </ul>
  );
}
