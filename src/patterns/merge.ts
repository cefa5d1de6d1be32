import { type Evidence, type Finding, type Findings, SEVERITIES, type Verdict } from '../core/findings.ts';
import { canonical } from '../core/key.ts';

const NEAR_LINES = 3;
const CLASS_OF = { upheld: 'real', refuted: 'non-issue', undecided: 'unknown' } as const;
const CLASS_ORDER = ['real', 'conditional', undefined, 'unknown', 'non-issue'];
const STRENGTH = { checked: 2, recorded: 2, unchecked: 1, simulated: 0 };
const FILLERS = new Set('a an the is are of in on to for and or with by not no can be'.split(' '));

type Source = Pick<Findings, 'findings'> | readonly Finding[] | Finding | null | undefined;

/**
 * Makes one list of several answers. Two findings are one if they cite nearly the same line under like titles, or cite no
 * file under the same title. That one has the worse severity and the evidence of both. A `null` is left out.
 */
export function mergeFindings(sources: readonly Source[]): Finding[] {
  /** Each merged finding, with those that it was made of. */
  const parts = new Map<Finding, Finding[]>();
  const byPlace = new Map<string, Finding[]>();
  const ids = new Map<string, number>();
  for (const finding of sources.flatMap(findingsIn)) {
    const neighbours = placesOf(finding, NEAR_LINES).flatMap((place) => byPlace.get(place) ?? []);
    let kept = neighbours.find((other) => isAlike(other.title, finding.title));
    if (kept) absorb(kept, finding);
    else kept = { ...finding, id: unique(finding.id, ids) };
    if (parts.has(kept)) parts.get(kept)!.push(finding);
    else parts.set(kept, [finding]);
    for (const place of placesOf(finding, 0)) {
      const there = byPlace.get(place) ?? [];
      if (!there.includes(kept)) byPlace.set(place, [...there, kept]);
    }
  }
  return Array.from(parts, ([kept, alike]) => (alike.length === 1 ? kept : { ...kept, ...groundsOf(alike) }));
}

/** The worst first and non-issues last. Within a severity: the confirmed, the better evidenced, the more often found. */
export function rankFindings<F extends Finding>(findings: readonly F[]): F[] {
  const rank = ({ classification, severity, evidence, claimedBy }: F) => [
    Number(classification === 'non-issue'),
    SEVERITIES.indexOf(severity),
    CLASS_ORDER.indexOf(classification),
    -evidence.reduce((best, { status }) => Math.max(best, STRENGTH[status]), 0),
    -claimedBy.length,
  ];
  return findings
    .map((finding) => ({ finding, ranks: rank(finding) }))
    .sort((a, b) => a.ranks.map((value, index) => value - b.ranks[index]!).find(Boolean) ?? 0)
    .map(({ finding }) => finding);
}

/** Takes what `refute` made of findings: the upheld are `real`, the refuted `non-issue` and the rest `unknown`. */
export function classifyFindings(verdicts: readonly Verdict<Finding>[]): Finding[] {
  return verdicts.map(({ claim, verdict }) => {
    const staysConditional = verdict === 'upheld' && claim.classification === 'conditional';
    return { ...claim, verdict, classification: staysConditional ? 'conditional' : CLASS_OF[verdict] };
  });
}

function findingsIn(source: Source): readonly Finding[] {
  if (!source) return [];
  return 'findings' in source ? source.findings : 'id' in source ? [source] : source;
}

function placesOf({ evidence, title }: Finding, reach: number): string[] {
  const places = evidence.flatMap(({ path, line = 0 }) =>
    path ? Array.from({ length: 2 * reach + 1 }, (_, index) => `${path}:${line - reach + index}`) : [],
  );
  return places.length > 0 ? places : [wordsOf(title).join(' ')];
}

function isAlike(one: string, other: string): boolean {
  const [a, b] = [new Set(wordsOf(one)), new Set(wordsOf(other))];
  const shared = [...a].filter((word) => b.has(word)).length;
  return one === other || (shared > 0 && 2 * shared >= Math.max(a.size, b.size));
}

function wordsOf(title: string): string[] {
  return (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [title]).filter((word) => !FILLERS.has(word));
}

function absorb(kept: Finding, other: Finding): void {
  if (SEVERITIES.indexOf(other.severity) < SEVERITIES.indexOf(kept.severity)) kept.severity = other.severity;
  // One agent's "non-issue" must not bury another's report.
  if (other.classification !== kept.classification && kept.classification !== undefined)
    kept.classification = 'unknown';
  if (other.verdict !== kept.verdict && kept.verdict !== undefined) kept.verdict = 'undecided';

  if (kept.detail === undefined && other.detail !== undefined) kept.detail = other.detail;
}

function groundsOf(alike: Finding[]): Pick<Finding, 'evidence' | 'claimedBy'> {
  const cited = ({ path, line, quote, command, url }: Evidence) => [path, line, quote, command, url];
  const evidence = alike.flatMap((finding) => finding.evidence);
  const claims = alike.flatMap((finding) => finding.claimedBy);
  return { evidence: distinct(evidence, cited), claimedBy: distinct(claims, (claim) => claim) };
}

function distinct<T>(items: T[], identify: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [canonical(identify(item)), item])).values()];
}

function unique(id: string, counts: Map<string, number>): string {
  const count = (counts.get(id) ?? 0) + 1;
  counts.set(id, count);
  return count === 1 ? id : unique(`${id}-${count}`, counts);
}
