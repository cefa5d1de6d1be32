import { isRecord } from '../json.ts';
import type { JsonSchema } from './types.ts';
import { type Path, valueAt } from './values.ts';

/** A schema inside a schema: `true` accepts anything and `false` nothing. */
export type Node = JsonSchema | boolean;

export const MAP_KEYWORDS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];
export const LIST_KEYWORDS = ['allOf', 'anyOf', 'oneOf', 'prefixItems'];
export const NODE_KEYWORDS = words(`items additionalItems unevaluatedItems contains additionalProperties
  unevaluatedProperties propertyNames not if then else`);

/** Every object in `root` that is a schema, `root` first. */
export function nodesOf(root: JsonSchema): { node: Record<string, unknown>; path: Path }[] {
  const found = [{ node: root, path: [] as Path }];
  for (const { node, path } of found) {
    for (const [keys, child] of childrenOf(node)) {
      if (isRecord(child)) found.push({ node: child, path: [...path, ...keys] });
    }
  }
  return found;
}

/** Whatever stands where `node` should hold a schema. */
export function childrenOf(node: JsonSchema): [Path, unknown][] {
  return Object.entries(node).flatMap(([keyword, value]): [Path, unknown][] => {
    if (Array.isArray(value) && (keyword === 'items' || LIST_KEYWORDS.includes(keyword))) {
      return value.map((child, index) => [[keyword, index], child]);
    }
    if (isRecord(value) && MAP_KEYWORDS.includes(keyword)) {
      return Object.entries(value).map(([key, child]) => [[keyword, key], child]);
    }
    return NODE_KEYWORDS.includes(keyword) ? [[[keyword], value]] : [];
  });
}

/** The target of a `$ref`: a JSON Pointer, an `$anchor` or an `$id` within `root`. */
export function resolveRef(ref: string, root: JsonSchema): Node | undefined {
  const target = /^#(\/|$)/.test(ref)
    ? valueAt(root, parsePointer(ref))
    : nodesOf(root).find(({ node }) => node.$id === ref || `#${node.$anchor}` === ref)?.node;
  return isNode(target) ? target : undefined;
}

export function parsePointer(pointer: string): string[] {
  const keys = pointer.split('/').slice(1);
  return keys.map((key) => percentDecode(key).replaceAll('~1', '/').replaceAll('~0', '~'));
}

function percentDecode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function isNode(value: unknown): value is Node {
  return isRecord(value) || typeof value === 'boolean';
}

/** JSON Schema asks for Unicode mode, but authors also write patterns such as `\-` that only the older mode takes. */
export function compilePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u');
  } catch {
    return new RegExp(pattern);
  }
}

export function cached<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as Result;
  };
}

export function words(text: string): string[] {
  return text.split(/\s+/);
}
