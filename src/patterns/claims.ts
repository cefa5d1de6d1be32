import { CairnError } from '../core/errors.ts';
import type { Citation, Evidence, Finding, Findings } from '../core/findings.ts';
import { excerpt } from '../core/text.ts';
import { Citations, type Grounds } from './citations.ts';

const MAX_PROBLEMS = 30;
const SERIOUS = new Set(['P0', 'P1', 'P2']);

/** An answer as the agent gave it. */
export interface Claims {
  summary: string;
  findings: (Omit<Finding, 'evidence' | 'claimedBy' | 'verdict'> & { evidence: Citation[] })[];
  evidence: Citation[];
}

/** With `true`, an answer must cite something. With `'checked'`, only what Cairn can check counts. */
export type EvidenceRule = boolean | 'checked';

export interface Rules {
  requiresEvidence?: EvidenceRule;
  /** A place with no quote is refused. Otherwise it must exist, and stays unchecked. */
  requiresQuotes?: boolean;
  /** The key of the step that made the claims. */
  step?: string;
}

/** Gives the claims with their evidence checked, or throws `CHECK_FAILED` with all that is wrong. */
export function checkClaims(claims: Claims, grounds: Grounds, rules: Rules): Findings {
  const citations = new Citations(grounds);
  const problems: string[] = [];
  const checked = withEvidence(claims, rules.step, (citation, owner) => {
    const isBare = rules.requiresQuotes && citation.path && citation.quote === undefined;
    const result = isBare ? { problem: 'it has no `quote`' } : citations.check(citation);
    if (!('problem' in result)) return result;
    problems.push(`${owner} cites ${describe(citation)}: ${result.problem}.`);
    // It has its problem, and needs no second one for being left without evidence.
    return { status: 'checked' };
  });

  const isStrict = rules.requiresEvidence === 'checked';
  const counts = ({ status }: Evidence) => !isStrict || status !== 'unchecked';
  const wanted = isStrict ? 'a quote of a file or of a recorded command' : 'evidence';
  const ids = new Set<string>();
  for (const { id, severity, evidence } of checked.findings) {
    if (ids.has(id)) problems.push(`Two findings have the id ${excerpt(id)}.`);
    if (SERIOUS.has(severity) && !evidence.some(counts))
      problems.push(`Finding ${excerpt(id)} is ${severity}, and so needs ${wanted}.`);
    ids.add(id);
  }
  if (rules.requiresEvidence && ![checked, ...checked.findings].some(({ evidence }) => evidence.some(counts)))
    problems.push(`The answer needs ${wanted}, and has none.`);
  if (problems.length > 0) throw refusal(problems);
  return checked;
}

/** For claims that nothing can check. */
export function markClaims(claims: Claims, step: string, mark: Pick<Evidence, 'status' | 'note'>): Findings {
  return withEvidence(claims, step, ({ path, line, quote, command, url }) => ({
    ...(path ? { path, line } : command ? { command } : { url }),
    quote,
    ...mark,
  }));
}

export function refusal(problems: string[]): CairnError {
  const rest = problems.length > MAX_PROBLEMS ? [`And ${problems.length - MAX_PROBLEMS} more.`] : [];
  const listed = problems.slice(0, MAX_PROBLEMS);
  return new CairnError('CHECK_FAILED', ['The evidence does not hold:', ...listed, ...rest].join('\n- '), {
    details: { policy: 'evidence', problems: listed },
    hint: 'A resume asks again.',
  });
}

function withEvidence(claims: Claims, step = '', toEvidence: (cited: Citation, owner: string) => Evidence): Findings {
  return {
    summary: claims.summary,
    findings: claims.findings.map(({ id, severity, title, detail, classification, evidence }) => ({
      id,
      severity,
      title,
      detail,
      classification,
      evidence: evidence.map((citation) => toEvidence(citation, `Finding ${excerpt(id)}`)),
      claimedBy: [{ step, id }],
    })),
    evidence: claims.evidence.map((citation) => toEvidence(citation, 'The answer')),
  };
}

function describe({ path, line, command, url }: Citation): string {
  return excerpt(path ? `${path}${line ? `:${line}` : ''}` : command ? `\`${command}\`` : url || 'nothing', 200);
}
