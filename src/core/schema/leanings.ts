import type { Json } from '../json.ts';
import { words } from './nodes.ts';
import type { Shape } from './shapes.ts';

// A mock answer leans the way that lets a script go on to its normal end. A field's name says which way that is.

const TROUBLE = words(`more again continue retry remaining pending partial missing incomplete unfinished unresolved next
  needs need needed requires required revise rework changes escalate abort stop halt cancelled skip skipped
  refute refuted reject rejected deny denied dismissed disproved veto false invalid incorrect wrong bad unsafe
  fail fails failed failing failure failures error errors broken breaking blocked blocking blocker blockers stuck
  issue issues problem problems bug bugs concerns gaps conflict conflicts regression regressions violations warnings
  duplicate stale flaky truncated timeout timed empty risky vulnerable critical fatal ambiguous unclear uncertain`);
const SUCCESS = words(`done complete completed finished approved approve accept accepted pass passed passes passing
  success succeeded successful ok yes true valid correct confirmed upheld verified real resolved fixed satisfied
  converged ready clean green good lgtm ship go proceed merge keep safe healthy`);
const NEGATIONS = words('no not non without never cannot free');
const SCORES = words('score scores rating grade quality confidence probability certainty coverage percent accuracy');
const DANGERS = words('severity risk priority impact urgency');
const MILD = words('none info nit trivial low minor medium');
const STRONG = words('certain excellent high strong');

export function leaningBoolean(name: string): boolean {
  const parts = partsOf(name);
  // "issuesResolved" is good news, and "needsFix" or "falsePositive" is not.
  const isGood =
    !hasAny(parts, TROUBLE) || (SUCCESS.includes(parts.at(-1)!) && !/^(needs?|requires|false)$/.test(parts[0]!));
  return isGood !== hasAny(parts, NEGATIONS);
}

/** The choices, the most agreeable first. */
export function rankChoices(choices: Json[], name: string): Json[] {
  const parts = partsOf(name);
  const preferred = hasAny(parts, DANGERS) ? MILD : [...SUCCESS, ...STRONG];
  const rank = (choice: Json): number => {
    if (typeof choice === 'boolean') return choice === leaningBoolean(name) ? 0 : 1;
    if (typeof choice === 'number') return isScore(parts) ? -choice : 0;
    const choiceParts = partsOf(String(choice));
    if (choice === null || !leaningBoolean(String(choice))) return preferred.length + 1;
    const index = preferred.findIndex((word) => choiceParts.includes(word));
    return index === -1 ? preferred.length : index + (choiceParts.length > 1 ? 0.5 : 0);
  };
  return choices.toSorted((a, b) => rank(a) - rank(b));
}

/** The number to come nearest to: the top of the scale for a score, 0 for a count of trouble, and else `ordinal`. */
export function leaningNumber(shape: Shape, name: string, ordinal: number): number {
  const parts = partsOf(name);
  if (isScore(parts)) return topOfScale(shape, parts);
  if (hasAny(parts, ['id', 'number', 'line'])) return ordinal;
  return hasAny(parts, [...TROUBLE, ...DANGERS, 'exit', 'index']) ? 0 : ordinal;
}

/** Whether a value here would read as a failure, or as one more page to fetch. */
export function isBetterAbsent(name: string): boolean {
  return /^(error|error message|failure|blocker|next (page )?(cursor|token|page))$/.test(partsOf(name).join(' '));
}

function topOfScale({ maximum, exclusiveMaximum, description, type }: Shape, parts: string[]): number {
  // Zod gives every integer the largest safe one as its maximum.
  const bound = maximum ?? exclusiveMaximum;
  if (bound !== undefined && bound < Number.MAX_SAFE_INTEGER) return bound;
  const described = /(?:\d\s*(?:-|–|\.\.|to|and)|out of)\s*(\d+)/.exec(description ?? '')?.[1];
  if (described) return Number(described);
  return type === 'number' && hasAny(parts, ['confidence', 'probability']) ? 1 : 100;
}

function isScore(parts: string[]): boolean {
  return hasAny(parts, SCORES) && !hasAny(parts, DANGERS);
}

function partsOf(name: string): string[] {
  return (
    name
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[a-z]+/g) ?? ['']
  );
}

function hasAny(parts: string[], list: string[]): boolean {
  return parts.some((part) => list.includes(part));
}
