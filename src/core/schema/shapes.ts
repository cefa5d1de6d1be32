import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../json.ts';
import { cached, compilePattern, type Node, resolveRef, words } from './nodes.ts';
import type { JsonSchema } from './types.ts';
import { hasType, own } from './values.ts';

/** One alternative of a schema: at most one type, with no `$ref`, `allOf`, `anyOf`, `oneOf` or `const` on top. */
export interface Shape extends JsonSchema {
  type?: string;
  enum?: Json[];
  description?: string;
  properties?: Record<string, Node>;
  patternProperties?: Record<string, Node>;
  additionalProperties?: Node;
  required?: string[];
  prefixItems?: Node[];
  items?: Node;
  minItems?: number;
  maxItems?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  /** Every pattern that applies, when `allOf` brings several. */
  patterns?: string[];
  format?: string;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
}

const MAX_SHAPES = 2000;
const TYPES = words('string number boolean object array null');

/** The forms that a value of `node` can take. They guide a walk through a value; only the validator judges one. */
export function shapesOf(node: Node, root: JsonSchema): Shape[] {
  if (typeof node === 'boolean') return node ? [{}] : [];
  return expanderOf(root)(node);
}

/** The schema of the property `key`. */
export function propertyOf(shape: Shape, key: string): Node {
  const byPattern = Object.entries(shape.patternProperties ?? {}).filter(([text]) => compilePattern(text).test(key));
  const nodes = [own(shape.properties, key) as Node | undefined, ...byPattern.map(([, node]) => node)];
  return nodes.reduce(both) ?? shape.additionalProperties ?? true;
}

export function itemOf(shape: Shape, index: number): Node {
  return shape.prefixItems?.[index] ?? shape.items ?? true;
}

/** The type that a shape names, or else the one that its keywords are about. */
export function impliedType(shape: Shape): string | undefined {
  if (shape.type) return shape.type;
  if (shape.properties || shape.required || shape.additionalProperties) return 'object';
  if (shape.items || shape.prefixItems) return 'array';
  if (shape.pattern || shape.format) return 'string';
  return (shape.minimum ?? shape.maximum) === undefined ? undefined : 'number';
}

const expanderOf = cached((root: JsonSchema) =>
  cached((node: JsonSchema): Shape[] => {
    const { $ref, allOf = [], anyOf, oneOf, ...rest } = node;
    if (rest.not === true || isDeepStrictEqual(rest.not, {})) return [];
    const parts = [...($ref ? [resolveRef($ref as string, root) ?? true] : []), ...(allOf as Node[])];
    const unions = [anyOf, oneOf].filter(Boolean) as Node[][];
    return [...parts.map((part) => [part]), ...unions]
      .map((branches) => branches.flatMap((branch) => shapesOf(branch, root)))
      .reduce(
        (shapes, others) => shapes.flatMap((a) => others.flatMap((b) => merge(a, b))).slice(0, MAX_SHAPES),
        splitByType(rest),
      );
  }),
);

function splitByType({ const: only, ...node }: Record<string, unknown>): Shape[] {
  if (only !== undefined) node.enum = [only];
  const pattern = node.pattern ?? node['x-pattern'];
  if (pattern !== undefined) node.patterns = [pattern];
  if (Array.isArray(node.items)) Object.assign(node, { prefixItems: node.items, items: node.additionalItems });
  const types = node.type ?? (node.enum ? TYPES : undefined);
  if (!types) return [node];
  return ([types].flat() as string[]).flatMap((type) => narrowEnum({ ...node, type }));
}

function narrowEnum(shape: Shape): Shape[] {
  if (!shape.enum) return [shape];
  const values = shape.enum.filter((value) => hasType(value, shape.type));
  return values.length > 0 ? [{ ...shape, enum: values }] : [];
}

/** What both shapes accept: one shape, or none if they exclude each other. */
function merge(a: Shape, b: Shape): Shape[] {
  const merged: Record<string, unknown> = { ...b, ...a };
  if (a.type && b.type && a.type !== b.type) {
    if (![a.type, b.type].every((type) => type === 'number' || type === 'integer')) return [];
    merged.type = 'integer';
  }
  for (const keyword of Object.keys(a).filter((key) => key in b)) {
    const pair = [a[keyword], b[keyword]] as number[];
    if (/^(min|exclusiveMin)/.test(keyword)) merged[keyword] = Math.max(...pair);
    if (/^(max|exclusiveMax)/.test(keyword)) merged[keyword] = Math.min(...pair);
  }
  if (a.enum && b.enum) merged.enum = a.enum.filter((x) => b.enum?.some((y) => isDeepStrictEqual(x, y)));
  if (a.patterns && b.patterns) merged.patterns = [...a.patterns, ...b.patterns];
  if (a.required && b.required) merged.required = [...new Set([...a.required, ...b.required])];
  if (a.properties || b.properties) {
    const keys = Object.keys({ ...a.properties, ...b.properties });
    merged.properties = Object.fromEntries(keys.map((key) => [key, both(propertyOf(a, key), propertyOf(b, key))]));
  }
  for (const keyword of ['items', 'additionalProperties'] as const) {
    if (keyword in merged) merged[keyword] = both(a[keyword], b[keyword]);
  }
  return narrowEnum(merged);
}

function both(a: Node | undefined, b: Node | undefined): Node | undefined {
  if (a === undefined || b === undefined) return a ?? b;
  if (a === true || b === true) return a === true ? b : a;
  return { allOf: [a, b] };
}
