import type { Candidate, Judgement, Records, Score, Selection, Verdict } from '../../core/findings.ts';
import { excerpt, plural, textOrJson } from '../../core/text.ts';
import { isFinding } from '../findings.ts';
import type { RunRecord } from '../record.ts';
import { type AuditEntry, entryOf, type Facts } from './entry.ts';

const OUTCOMES = {
  upheld: 'accepted',
  pass: 'accepted',
  selected: 'accepted',
  refuted: 'refused',
  fail: 'refused',
  undecided: 'undecided',
} as const;

/** What machines checked and other agents reviewed. */
export function judgementsOf(record: RunRecord): AuditEntry[] {
  return [
    ...record.records('findings').map(({ step, value }) => {
      const evidence = [...value.evidence, ...value.findings.flatMap((finding) => finding.evidence)];
      const held = evidence.filter(({ status }) => status === 'checked' || status === 'recorded').length;
      const reason = `${plural(value.findings.length, 'finding')}; ${held} of ${plural(evidence.length, 'citation')} checked.`;
      return entryOf(step, { ...checked('evidence', reason), about: [value.step], evidence });
    }),
    ...record.records('artifacts').map(({ step, value }) => {
      const reason = value.artifacts.map(({ path, status, checks }) => `${path} (${checks.join(', ') || status})`);
      const hashes = Object.fromEntries(value.artifacts.map(({ path, hash }) => [path, hash]));
      return entryOf(step, {
        ...checked('artifacts', reason.join('; ')),
        about: value.step ? [value.step] : [],
        hashes,
      });
    }),
    ...record.records('verdict').map(({ step, value }) => entryOf(step, review(value))),
    ...record.records('judgement').map(({ step, value }) => entryOf(step, panel(value))),
    ...record.records('selection').map(({ step, value }) => {
      const { candidates } = record.resultOf(record.history.step(value.among)) as Records['candidates'];
      return entryOf(step, selection(value, candidates));
    }),
    ...record.records('join').map(({ step, value }) =>
      entryOf(step, {
        ...checked('join', `${value.pattern}: ${value.outcome}`),
        outcome: 'concluded',
        missing: value.missing,
      }),
    ),
  ];
}

function checked(policy: Facts['policy'], reason: string): Facts {
  return { policy, outcome: 'accepted', source: 'machine', reason };
}

function review({ claim, verdict, votes, missing, quorum }: Verdict<unknown>): Facts {
  const title = isFinding(claim) ? claim.title : textOrJson(claim);
  const count = (side: string) => votes.filter(({ vote }) => vote === side).length;
  return {
    policy: 'review',
    outcome: OUTCOMES[verdict],
    source: 'reviewers',
    by: votes.map(({ voter }) => voter).join(', ') || 'nobody',
    reason: `"${excerpt(title, 200)}" is ${verdict}: ${count('upheld')} for and ${count('refuted')} against, with ${quorum} needed.`,
    about: isFinding(claim) ? claim.claimedBy.map(({ step }) => step) : [],
    votes: votes.map(({ voter, step, vote, reason }) => ({ by: voter, step, vote, reason })),
    missing,
  };
}

function panel({ subject, verdict, score, aggregate, threshold, quorum, votes, missing }: Judgement): Facts {
  return {
    policy: 'panel',
    outcome: OUTCOMES[verdict],
    source: 'reviewers',
    by: judgesIn(votes),
    reason:
      score === null
        ? `"${subject}" got ${plural(votes.length, 'vote')}, with ${quorum} needed.`
        : `"${subject}" scored ${score} (the ${aggregate}), with ${threshold} needed.`,
    votes: votes.map((vote) => voteOf(vote)),
    missing,
  };
}

function selection({ verdict, winner, reason, by, ranking, missing }: Selection, candidates: Candidate[]): Facts {
  const out = candidates.flatMap(({ name, disqualified }) =>
    disqualified ? ` ${name} was out: ${excerpt(disqualified, 200)}` : [],
  );
  const scores = ranking.map(({ name, score }) => `${name} ${score === null ? 'unscored' : score}`);
  return {
    policy: 'selection',
    outcome: OUTCOMES[verdict],
    source: by === 'judges' ? 'reviewers' : 'person',
    by: by === 'judges' ? judgesIn(ranking.flatMap(({ votes }) => votes)) : by,
    reason: `${winner ?? 'Nothing'} was selected${scores.length > 0 ? ` (${scores.join(', ')})` : ''}. ${reason}${out.join('')}`,
    about: candidates.flatMap(({ step }) => step ?? []),
    votes: ranking.flatMap(({ name, votes }) => votes.map((vote) => voteOf(vote, name))),
    missing,
  };
}

function voteOf({ judge, step, total, rationale }: Score, candidate?: string): AuditEntry['votes'][number] {
  return { by: judge, step, vote: `${total}/10${candidate ? ` for ${candidate}` : ''}`, reason: rationale };
}

function judgesIn(votes: Score[]): string {
  return [...new Set(votes.map(({ judge }) => judge))].join(', ') || 'nobody';
}
