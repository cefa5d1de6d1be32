import { checkOptions, expect } from '../engine/options.ts';
import { AGENT_OPTIONS } from '../steps/agent/options.ts';
import type { FindingsOptions } from './findings.ts';

const MAX_COUNT = 100;

/** The settings of every call of a pattern. A member's own come first. */
export type TeamOptions = Omit<FindingsOptions, 'artifacts' | 'isolation'>;

export const TEAM_OPTIONS = [
  ...AGENT_OPTIONS.filter((name) => !['schema', 'artifacts', 'isolation'].includes(name)),
  'requiresEvidence',
];

export function checkPattern(pattern: string, options: object, own: string[]): void {
  checkOptions(`${pattern}()`, options, [...own, ...TEAM_OPTIONS]);
}

export function expectCount(name: string, count: number, min = 1, max = MAX_COUNT): void {
  expect(Number.isInteger(count) && count >= min && count <= max, name, `a whole number from ${min} to ${max}`, count);
}

export function expectText(name: string, text: unknown): void {
  expect(typeof text === 'string' && /\S/.test(text), name, 'a text that is not blank', text);
}

/** Each may be left out. */
export function expectFunctions(options: Record<string, unknown>): void {
  for (const [name, given] of Object.entries(options))
    expect(given === undefined || typeof given === 'function', name, 'a function', given);
}
