import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { CairnError } from '../errors.ts';
import { isRecord } from '../json.ts';
import { cached, nodesOf } from './nodes.ts';
import type { JsonSchema, Schema } from './types.ts';
import { formatPath, MAX_DEPTH, type Path, show } from './values.ts';

const MAX_SNAPSHOTS = 1000;
const snapshotsByText = new Map<string, JsonSchema>();
const snapshots = new WeakSet<JsonSchema>();

/**
 * The JSON Schema of what may be given to `schema`, as plain JSON that nobody may change.
 * Equal schemas give the same object, so work on one can be cached by identity.
 */
export function toJsonSchema(schema: Schema): JsonSchema {
  if (isStandardSchema(schema)) return convert(schema);
  if (snapshots.has(schema)) return schema;
  if (!isRecord(schema)) {
    throw invalidSchema([], `expected a schema, got ${show(schema)}`, 'Pass a Zod schema or a JSON Schema object.');
  }
  requirePlain(schema, []);
  return snapshot(schema);
}

export function isStandardSchema(schema: unknown): schema is StandardSchemaV1 {
  // ArkType's schemas are functions.
  return (isRecord(schema) || typeof schema === 'function') && '~standard' in schema;
}

export function invalidSchema(path: Path, problem: string, hint: string): CairnError {
  const place = path.length === 0 ? '' : ` at ${formatPath(path)}`;
  return new CairnError('INVALID_SCHEMA', `Invalid schema${place}: ${problem}.`, { hint });
}

const convert = cached((schema: StandardSchemaV1): JsonSchema => {
  const { vendor, jsonSchema } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>;
  if (!jsonSchema) throw invalidSchema([], `this ${vendor} schema cannot describe itself as JSON Schema`, fix(vendor));
  try {
    const { $schema: _dialect, ...described } = jsonSchema.input({ target: 'draft-2020-12' });
    return snapshot(described);
  } catch (error) {
    const hint = 'Describe JSON values only, and convert them in a transform: a date is a string, a set is an array.';
    throw invalidSchema([], (error as Error).message.replace(/\.$/, ''), hint);
  }
});

function fix(vendor: string | undefined): string {
  if (vendor === 'zod') return 'Use Zod 4.2 or later, imported from "zod" and not "zod/mini", or pass a JSON Schema.';
  if (vendor === 'valibot') return 'Wrap it in toStandardJsonSchema() from "@valibot/to-json-schema".';
  return 'Pass a JSON Schema, or use a library that implements Standard JSON Schema, such as Zod 4.';
}

/** Keyed by text, since scripts write a schema anew for each call, or change one between calls. */
function snapshot(schema: JsonSchema): JsonSchema {
  const text = JSON.stringify(schema);
  const known = snapshotsByText.get(text);
  if (known) return known;
  const copy: JsonSchema = JSON.parse(text);
  for (const { node } of nodesOf(copy)) spellOutNullable(node);
  if (snapshotsByText.size >= MAX_SNAPSHOTS) snapshotsByText.clear();
  snapshotsByText.set(text, copy);
  snapshots.add(copy);
  return copy;
}

/** OpenAPI's `nullable: true`, which authors carry over into JSON Schema. */
function spellOutNullable(node: Record<string, unknown>): void {
  if (node.nullable !== true || node.type === undefined) return;
  node.type = [...new Set([node.type, 'null'].flat())];
  if (Array.isArray(node.enum)) node.enum = [...new Set([...node.enum, null])];
  delete node.nullable;
}

/** Refuses what `JSON.stringify` would drop or garble, leaving a schema that accepts anything. */
function requirePlain(value: unknown, path: string[]): void {
  // What z.toJSONSchema() returns is both kinds of schema at once.
  if (isStandardSchema(value) && !('$schema' in value)) {
    const problem = `found a ${value['~standard'].vendor} schema inside a plain object`;
    throw invalidSchema(path, problem, 'Wrap the fields in an object schema, as in z.object({ ... }).');
  }
  if (typeof value === 'function' || typeof value === 'bigint') {
    throw invalidSchema(path, `a ${typeof value} is not JSON`, 'Write a type as { type: "string" }.');
  }
  if (typeof value !== 'object' || value === null) return;
  if (path.length > MAX_DEPTH) {
    const problem = `it contains itself, or is nested more than ${MAX_DEPTH} levels deep`;
    throw invalidSchema(path.slice(0, 4), problem, 'Write recursion as { $ref: "#" }.');
  }
  for (const [key, child] of Object.entries(value)) {
    path.push(key);
    requirePlain(child, path);
    path.pop();
  }
}
