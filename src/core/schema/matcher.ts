import { format, type OutputUnit, type Schema as LibrarySchema, validate } from '@cfworker/json-schema';
import { cached, compilePattern, type Node, nodesOf, resolveRef } from './nodes.ts';
import type { JsonSchema } from './types.ts';

/** The validator library, set up for one schema. */
export interface Matcher {
  /** A working copy of the schema. Nodes passed to the methods come from it. */
  root: JsonSchema;
  hasDefaults: boolean;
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
  }
  const errors: Matcher['errors'] = (value, { node = root, all = false } = {}) =>
    validate(value, node as LibrarySchema, undefined, targets, !all).errors;
  return {
    root,
    hasDefaults: nodes.some((node) => 'default' in node),
    matches: (value, node) => errors(value, { node }).length === 0,
    errors,
  };
});

function adaptStringChecks(node: Record<string, unknown>): void {
  // The library's "url" refuses localhost and backtracks exponentially.
  if (node.format === 'url') node.format = 'uri';
  if (typeof node.pattern !== 'string') return;
  const pattern = compilePattern(node.pattern);
  if (pattern.unicode) return;
  // The library compiles patterns in Unicode mode only, so this one runs as a custom format.
  format[String(pattern)] = (text) => pattern.test(text);
  node.format = String(pattern);
  node['x-pattern'] = node.pattern;
  delete node.pattern;
}
