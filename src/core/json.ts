export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined };

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What comes back from a trip through JSON: no `undefined` is left, and no value is shared. */
export function plainJson(value: unknown): Json {
  return JSON.parse(JSON.stringify(value));
}
