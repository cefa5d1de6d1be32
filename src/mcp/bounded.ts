import { isRecord } from '../core/json.ts';

/** About 12,000 tokens, which is half of what Claude Code takes from a tool. */
export const MAX_OUTPUT_LENGTH = 48_000;

/** A result as JSON that fits, with a second text that says so if something had to be left out. */
export function bounded(result: unknown): [string] | [string, string] {
  const whole = JSON.stringify(result ?? null);
  if (whole.length <= MAX_OUTPUT_LENGTH) return [whole];
  const note = `The result has ${whole.length} characters, and was shortened where it says so. Narrow the request, or read the rest with \`offset\` or \`page\` where the tool has one.`;
  for (let length = MAX_OUTPUT_LENGTH; ; length = Math.floor(length * 0.7)) {
    const json = JSON.stringify(shorten(result, length));
    if (json.length <= MAX_OUTPUT_LENGTH) return [json, note];
  }
}

/** One part of a result's JSON, so that nothing is out of reach. Escaping it again at most doubles it. */
export function pageOf(result: unknown, page: number) {
  const json = JSON.stringify(result);
  const size = MAX_OUTPUT_LENGTH / 2 - 1000;
  return { page, pages: Math.ceil(json.length / size), json: json.slice((page - 1) * size, page * size) };
}

/** Keeps the start of every long text, list and map, so that short fields such as ids always survive. */
function shorten(value: unknown, length: number): unknown {
  if (typeof value === 'string')
    return value.length > length ? `${value.slice(0, length)}… (${value.length - length} more characters)` : value;
  const count = Math.floor(length / 200);
  if (Array.isArray(value)) {
    const kept = value.slice(0, Math.max(count, Math.min(length, 3))).map((item) => shorten(item, length));
    return kept.length < value.length ? [...kept, `… (${value.length - kept.length} more items)`] : kept;
  }
  if (!isRecord(value)) return value;
  const entries = Object.entries(value);
  const kept = entries
    .slice(0, Math.max(count, Math.min(length, 40)))
    .map(([name, inner]) => [shorten(name, Math.max(length, 100)), shorten(inner, length)]);
  if (kept.length < entries.length) kept.push(['…', `${entries.length - kept.length} more fields`]);
  return Object.fromEntries(kept);
}
