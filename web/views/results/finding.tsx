import type { ReviewedFinding } from '../../../src/reports/findings.ts';
import { Markdown } from '../../components/content.tsx';
import { Badge } from '../../components/status.tsx';
import { plural } from '../../format.ts';
import { Citation, StepLink, Votes } from './parts.tsx';

const TONES = { P0: 'bad', P1: 'bad', P2: 'warn', P3: 'plain', none: 'plain' } as const;
const NAMED_AUTHORS = 5;

export function Finding({ finding }: { finding: ReviewedFinding }) {
  const { severity, title, detail, evidence, claimedBy, review, dismissed, classification } = finding;
  return (
    <article className="result">
      <h3>
        <Badge tone={dismissed ? 'plain' : TONES[severity]}>{severity}</Badge> {title}
      </h3>
      {detail && <Markdown text={detail} />}
      {evidence.map((each, index) => (
        <Citation key={index} evidence={each} />
      ))}
      <small>
        Claimed by{' '}
        {claimedBy.slice(0, NAMED_AUTHORS).map(({ step, label }, index) => (
          <span key={index}>
            {index > 0 && ', '}
            <StepLink stepKey={step}>{label}</StepLink>
          </span>
        ))}
        {claimedBy.length > NAMED_AUTHORS && ` and ${claimedBy.length - NAMED_AUTHORS} more`}
        {classification && !review && `, as ${classification}`}.{evidence.length === 0 && ' It cites nothing.'}
        {!review && ' No other agent has reviewed it.'}
      </small>
      {review && <Review review={review} />}
    </article>
  );
}

function Review({ review: { verdict, votes, missing } }: { review: NonNullable<ReviewedFinding['review']> }) {
  const upheld = votes.filter(({ vote }) => vote === 'upheld').length;
  return (
    <details>
      <summary>
        <strong>{verdict[0]!.toUpperCase() + verdict.slice(1)}.</strong> {upheld} of{' '}
        {plural(votes.length + missing.length, 'reviewer')} upheld it
        {missing.length > 0 && `, and ${missing.length} gave no vote`}.
      </summary>
      <Votes votes={votes.map((vote) => ({ ...vote, by: vote.voter }))} missing={missing} />
    </details>
  );
}
