import type { Context as HonoContext } from 'hono';
import { badUsage } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import type { Context } from '../operations/context.ts';

const MAX_PAGE = 1000;

export interface Variables {
  /** With the caller as its `remote`. */
  context: Context;
  /** The one run that an attached server is for. */
  onlyRun: string | undefined;
}

export type Call = HonoContext<{ Variables: Variables }>;

/** No body is an empty object. */
export async function bodyOf(call: Call): Promise<Record<string, unknown>> {
  const refuse = (problem: string) =>
    badUsage(`The body ${problem}.`, 'Send a JSON object. /openapi.json has its fields.');
  const text = (await call.req.text()).trim();
  let body: unknown;
  try {
    body = JSON.parse(text || '{}');
  } catch (error) {
    throw refuse(`is not JSON: ${(error as Error).message}`);
  }
  if (!isRecord(body)) throw refuse('is not an object');
  return body;
}

export function wholeNumber(name: string, text: string | undefined, minimum = 0): number | undefined {
  if (!text) return undefined;
  if (/^\d{1,15}$/.test(text) && Number(text) >= minimum) return Number(text);
  throw badUsage(`${name} must be a whole number from ${minimum} up, but got ${text}.`, 'Give one, or leave it out.');
}

export function oneOf<Choice extends string>(name: string, text: string | undefined, choices: readonly Choice[]) {
  if (!text || choices.includes(text as Choice)) return (text || undefined) as Choice | undefined;
  throw badUsage(`${name} must be one of ${choices.join(', ')}, but got ${text}.`, 'Give one, or leave it out.');
}

export function limitOf(call: Call, usual: number): number {
  return Math.min(wholeNumber('limit', call.req.query('limit'), 1) ?? usual, MAX_PAGE);
}

export function pageOf<Item>(call: Call, all: Item[]) {
  const start = wholeNumber('cursor', call.req.query('cursor')) ?? 0;
  const end = start + limitOf(call, MAX_PAGE);
  return { items: all.slice(start, end), nextCursor: end < all.length ? String(end) : null, total: all.length };
}
