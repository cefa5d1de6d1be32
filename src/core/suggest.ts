import { onDemand } from './library.ts';

const levenshtein = onDemand<typeof import('fastest-levenshtein')>('fastest-levenshtein');

/** "Did you mean …? " for a likely misspelling of one of `known`, or else nothing. */
export function didYouMean(given: string, known: readonly string[]): string {
  if (known.length === 0 || given.length > 200) return '';
  const { closest, distance } = levenshtein();
  const nearest = closest(given, known);
  const isNear = distance(given.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, given.length / 3);
  return isNear ? `Did you mean "${nearest}"? ` : '';
}
