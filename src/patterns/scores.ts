import type { Criteria, Judgement, Score } from '../core/findings.ts';
import { isRecord } from '../core/json.ts';
import { expect } from '../engine/options.ts';

/** Names, or for each name what it means and how much it counts. */
export type CriteriaOption = readonly string[] | Record<string, string | { description?: string; weight?: number }>;

export const AGGREGATES = ['median', 'mean', 'min'] as const;

export function toCriteria(given: CriteriaOption = { overall: 'how correctly and fully it does its job' }): Criteria {
  const entries = Array.isArray(given) ? given.map((name) => [name, '']) : isRecord(given) ? Object.entries(given) : [];
  expect(entries.length > 0, 'criteria', 'a list of names, or a map of names to descriptions', given);
  return Object.fromEntries(
    entries.map(([name, each]) => {
      const { description = '', weight = 1 } = typeof each === 'string' ? { description: each } : Object(each);
      expect(typeof name === 'string' && /\S/.test(name), "A criterion's name", 'a text', name);
      expect(Number.isFinite(weight) && weight > 0, `The weight of ${name}`, 'a number above 0', weight);
      return [name, { description, weight }];
    }),
  );
}

export function totalOf(scores: Score['scores'], criteria: Criteria): number {
  const weights = Object.entries(criteria).map(([name, { weight }]) => [scores[name]! * weight, weight] as const);
  return rounded(sum(weights.map(([part]) => part)) / sum(weights.map(([, weight]) => weight)));
}

export function aggregateOf(votes: readonly Score[], how: Judgement['aggregate']): number {
  const totals = votes.map(({ total }) => total).sort((a, b) => a - b);
  const middle = totals.slice(Math.floor((totals.length - 1) / 2), Math.floor(totals.length / 2) + 1);
  const counted = { min: totals.slice(0, 1), mean: totals, median: middle }[how];
  return rounded(sum(counted) / counted.length);
}

/** The best first, and the unscored last. Medians often tie, and then the mean decides, and then the given order. */
export function ranked<T extends { score: number | null; votes: Score[] }>(entries: readonly T[]): T[] {
  const mean = ({ votes }: T) => aggregateOf(votes, 'mean') || 0;
  return entries.toSorted((a, b) => (b.score ?? -1) - (a.score ?? -1) || mean(b) - mean(a));
}

/** The scores that people gave with `cairn candidate score`, which are signals that no step claims. A judge's last counts. */
export function givenScores(history: { unclaimedSignals: Signal[] }, waitKey: string, candidate: string) {
  const given = history.unclaimedSignals.filter(({ topic }) => topic === scoreTopic(waitKey, candidate));
  const votes = [
    ...new Map(
      given.map(({ decision }) => [decision.actor, { ...Object(decision.value), judge: decision.actor } as Score]),
    ).values(),
  ];
  return { name: candidate, score: votes.length > 0 ? aggregateOf(votes, 'mean') : null, votes };
}

export function scoreTopic(waitKey: string, candidate: string): string {
  return `score ${waitKey} ${candidate}`;
}

interface Signal {
  topic: string;
  decision: { actor: string; value?: unknown };
}

function sum(numbers: number[]): number {
  return numbers.reduce((a, b) => a + b, 0);
}

function rounded(number: number): number {
  return Math.round(number * 100) / 100;
}
