import { toJsonSchema } from './json-schema.ts';
import { cached, type Node, nodesOf, resolveRef, words } from './nodes.ts';
import { wrap } from './object-root.ts';
import { impliedType, type Shape, shapesOf } from './shapes.ts';
import type { JsonSchema } from './types.ts';

// The subset and the limits are those of OpenAI's Structured Outputs guide, under "Supported schemas".
const LIMITS = { depth: 10, properties: 5000, enumValues: 1000, text: 120_000, longEnum: 250, longEnumText: 15_000 };
const FORMATS = words('date-time time date duration email hostname ipv4 ipv6 uuid');
const NUMBER_KEYWORDS = words('minimum maximum exclusiveMinimum exclusiveMaximum multipleOf');
const KEYWORDS: Record<string, string[]> = {
  string: ['pattern', 'format', 'minLength', 'maxLength'],
  number: NUMBER_KEYWORDS,
  integer: NUMBER_KEYWORDS,
  array: ['minItems', 'maxItems', 'uniqueItems', 'contains'],
  object: ['minProperties', 'dependentRequired'],
};
const UNSUPPORTED = words('minLength maxLength uniqueItems contains minProperties dependentRequired not default');
/** With these, an object that has exactly its declared keys may be unable to pass. */
const OPEN_ENDED = words('patternProperties maxProperties if dependentSchemas dependencies');

interface Translation {
  root: JsonSchema;
  /** By the `$ref` that the author wrote. */
  definitions: Map<string, { name: string; schema?: JsonSchema }>;
}

class Inexpressible extends Error {}

/**
 * The schema in the subset that strict structured output takes, or `undefined` if that would rule out answers
 * that the author wants. A constraint outside the subset moves to the description, and Cairn still checks it.
 */
export function toStrict(schema: JsonSchema): JsonSchema | undefined {
  return translateRoot(toJsonSchema(schema));
}

const translateRoot = cached((root: JsonSchema): JsonSchema | undefined => {
  const translation: Translation = { root, definitions: new Map() };
  try {
    const body = translateShapes(shapesOf(root, root), 1, translation);
    const $defs = Object.fromEntries([...translation.definitions.values()].map(({ name, schema }) => [name, schema]));
    const strict = {
      ...(body.type === 'object' ? body : wrap(body, root)),
      ...(translation.definitions.size > 0 && { $defs }),
    };
    return isWithinLimits(strict) ? strict : undefined;
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
});

function translate(node: Node, depth: number, translation: Translation): JsonSchema {
  const { root, definitions } = translation;
  const { $ref, description, title: _title, ...others } = typeof node === 'boolean' ? ({} as JsonSchema) : node;
  if (typeof $ref !== 'string' || Object.keys(others).length > 0) {
    return translateShapes(shapesOf(node, root), depth, translation);
  }
  let definition = definitions.get($ref);
  if (!definition) {
    definition = { name: `type${definitions.size + 1}` };
    definitions.set($ref, definition);
    definition.schema = translateShapes(shapesOf(resolveRef($ref, root) ?? true, root), depth, translation);
  }
  const reference = { $ref: `#/$defs/${definition.name}` };
  // A `$ref` may have nothing beside it.
  return description ? { description, anyOf: [reference] } : reference;
}

function translateShapes(shapes: Shape[], depth: number, translation: Translation): JsonSchema {
  const [first, ...others] = shapes.map((shape) => translateShape(shape, depth, translation));
  if (!first) throw new Inexpressible();
  return others.length === 0 ? first : { anyOf: [first, ...others] };
}

function translateShape(shape: Shape, depth: number, translation: Translation): JsonSchema {
  const type = impliedType(shape);
  if (!type) throw new Inexpressible();
  const strict = { type, ...constraints(shape, type) };
  if (type !== 'object' && type !== 'array')
    return shape.enum && type !== 'null' ? { ...strict, enum: shape.enum } : strict;
  if (shape.enum || shape.prefixItems || depth > LIMITS.depth) throw new Inexpressible();
  if (type === 'array') return { ...strict, items: translate(shape.items ?? true, depth + 1, translation) };
  const properties = translateProperties(shape, depth + 1, translation);
  return { ...strict, properties, required: Object.keys(properties), additionalProperties: false };
}

function translateProperties(shape: Shape, depth: number, translation: Translation): JsonSchema {
  const { properties = {}, required = [], additionalProperties } = shape;
  const declared = Object.entries(properties).filter(([, node]) => shapesOf(node, translation.root).length > 0);
  const isRecord = additionalProperties === undefined ? declared.length === 0 : additionalProperties !== false;
  const needsOtherKeys = required.some((key) => !declared.some(([name]) => name === key));
  if (isRecord || needsOtherKeys || OPEN_ENDED.some((keyword) => keyword in shape)) throw new Inexpressible();
  return Object.fromEntries(
    declared.map(([key, node]) => {
      const strict = translate(node, depth, translation);
      return [key, required.includes(key) ? strict : orNull(strict)];
    }),
  );
}

function orNull(strict: JsonSchema): JsonSchema {
  const branches = (strict.anyOf ?? [strict]) as JsonSchema[];
  if (branches.some(({ type }) => type === 'null')) return strict;
  return { ...(strict.anyOf ? strict : {}), anyOf: [...branches, { type: 'null' }] };
}

function constraints(shape: Shape, type: string): JsonSchema {
  const present = [...(KEYWORDS[type] ?? []), 'not', 'default'].filter((keyword) => keyword in shape);
  const kept = present.filter((keyword) => isSupported(keyword, shape[keyword]));
  const notes = present.filter((key) => !kept.includes(key)).map((key) => `${key}: ${JSON.stringify(shape[key])}`);
  const description = [shape.description, notes.length > 0 && `(${notes.join(', ')})`].filter(Boolean).join(' ');
  return { ...(description && { description }), ...Object.fromEntries(kept.map((key) => [key, shape[key]])) };
}

function isSupported(keyword: string, value: unknown): boolean {
  if (keyword === 'format') return FORMATS.includes(value as string);
  // A pattern becomes a grammar, which has no lookaround, backreference, word boundary or Unicode class.
  if (keyword === 'pattern') return !/\(\?<?[=!]|\\[1-9kbBpP]/.test(value as string);
  return !UNSUPPORTED.includes(keyword);
}

function isWithinLimits(strict: JsonSchema): boolean {
  const nodes = nodesOf(strict).map(({ node }) => node as Shape);
  const names = nodes.flatMap((node) => Object.keys(node.properties ?? {}));
  const enums = nodes.map((node) => node.enum ?? []);
  return (
    names.length <= LIMITS.properties &&
    enums.flat().length <= LIMITS.enumValues &&
    [...names, ...Object.keys(strict.$defs ?? {}), ...enums.flat()].join('').length <= LIMITS.text &&
    enums.every((values) => values.length <= LIMITS.longEnum || values.join('').length <= LIMITS.longEnumText)
  );
}
