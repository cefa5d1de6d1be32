import type { Finding, Missing, Vote } from '../core/findings.ts';
import { classifyFindings, mergeFindings, rankFindings } from '../patterns/merge.ts';
import type { RunRecord } from './record.ts';

export interface ReviewedFinding extends Finding {
  claimedBy: { step: string; id: string; label: string }[];
  /** `null` if no other agent has looked at it. */
  review: { step: string; verdict: NonNullable<Finding['verdict']>; votes: Vote[]; missing: Missing[] } | null;
  /** Its reviewers refuted it, or its own author called it a non-issue. */
  dismissed: boolean;
}

/**
 * Every finding of a run, merged and ranked. Claims, evidence and verdicts come from the steps that checked them, and
 * never from the workflow's output, which an agent may have written.
 */
export function findingsOf(record: RunRecord): ReviewedFinding[] {
  const claims = new Map<string, Finding>();
  for (const { value } of record.records('findings'))
    for (const finding of value.findings) claims.set(nameOf(finding.claimedBy[0]!), finding);

  const reviewed = record
    .records('verdict')
    .reverse()
    .flatMap(({ step, value: { claim, ...result } }) => {
      const names = isFinding(claim) ? claim.claimedBy.map(nameOf) : [];
      const same = names.flatMap((name) => claims.get(name) ?? []);
      // The latest review of a claim stands.
      for (const name of names) claims.delete(name);
      const { verdict, votes, missing } = result;
      const classified = classifyFindings(mergeFindings(same).map((each) => ({ ...result, claim: each })));
      return classified.map((finding) => ({ ...finding, review: { step: step.key, verdict, votes, missing } }));
    });
  // A verdict on one claim says nothing of a like one that its reviewers never saw.
  const others = mergeFindings([...claims.values()]).map((finding) => ({ ...finding, review: null }));

  return rankFindings([...reviewed.reverse(), ...others]).map((finding) => ({
    ...finding,
    claimedBy: finding.claimedBy.map((claim) => ({ ...claim, label: record.labelOf(claim.step) })),
    dismissed: finding.classification === 'non-issue',
  }));
}

export function isFinding(value: unknown): value is Finding {
  const { claimedBy, title } = Object(value);
  return typeof title === 'string' && Array.isArray(claimedBy) && claimedBy.every((claim) => claim?.step);
}

function nameOf({ step, id }: Finding['claimedBy'][number]): string {
  return `${step} ${id}`;
}
