import { format, type OutputUnit, type Schema as LibrarySchema, validate } from '@cfworker/json-schema';
import { isRecord } from '../json.ts';
import { cached, compilePattern, type Node, nodesOf, resolveRef } from './nodes.ts';
import type { JsonSchema } from './types.ts';

/** The validator library, set up for one schema. */
export interface Matcher {
  /** A working copy of the schema. Nodes passed to the methods come from it. */
  root: JsonSchema;
  /** Every keyword that the schema uses. */
  keywords: Set<string>;
  matches(value: unknown, node?: Node): boolean;
  /** With `all`, goes on after the first wrong property or item. */
  errors(value: unknown, options?: { node?: Node; all?: boolean }): OutputUnit[];
}

export const matcherFor = cached((schema: JsonSchema): Matcher => {
  const root = structuredClone(schema);
  const nodes = nodesOf(root).map(({ node }) => node);
  // With a table of our own, the library neither marks the schema nor ties it to a draft.
  const targets: Record<string, LibrarySchema | boolean> = Object.create(null);
  for (const node of nodes) {
    if (typeof node.$ref === 'string') targets[node.$ref] ??= resolveRef(node.$ref, root) as LibrarySchema;
    adaptStringChecks(node);
    putTagsFirst(node);
  }
  const errors: Matcher['errors'] = (value, { node = root, all = false } = {}) =>
    validate(value, node as LibrarySchema, undefined, targets, !all).errors;
  return {
    root,
    keywords: new Set(nodes.flatMap(Object.keys)),
    matches: (value, node) => errors(value, { node }).length === 0,
    errors,
  };
});

/** A wrong branch of a recursive union must fail on its tag before it recurs, or checking takes exponential time. */
function putTagsFirst(node: Record<string, unknown>): void {
  if (!isRecord(node.properties)) return;
  const rank = ([, child]: [string, unknown]) => (isRecord(child) && ('const' in child || 'enum' in child) ? 0 : 1);
  node.properties = Object.fromEntries(Object.entries(node.properties).sort((a, b) => rank(a) - rank(b)));
}

function adaptStringChecks(node: Record<string, unknown>): void {
  // The library's "url" refuses localhost and backtracks exponentially.
  if (node.format === 'url') node.format = 'uri';
  if (typeof node.pattern !== 'string') return;
  const pattern = compilePattern(node.pattern);
  if (pattern.unicode) return;
  // The library compiles patterns in Unicode mode only, so this one runs as a custom format.
  // It stays in the schema under another name, for the mock agent.
  format[String(pattern)] = (text) => pattern.test(text);
  node.format = String(pattern);
  node['x-pattern'] = node.pattern;
  delete node.pattern;
}
