import { isRecord, type Json } from '../json.ts';
import { toJsonSchema } from './json-schema.ts';
import { nodesOf } from './nodes.ts';
import { shapesOf } from './shapes.ts';
import type { JsonSchema } from './types.ts';

/** The schema as the input of a tool, which must be a plain object at its root. `readAnswer` takes the wrapper off. */
export function toObjectRoot(schema: JsonSchema): JsonSchema {
  const root = toJsonSchema(schema);
  // A vendor's validator refuses a draft that it has not loaded.
  const { $schema: _dialect, ...inner } = structuredClone(root);
  for (const { node } of nodesOf(inner)) loosenTuple(node);
  if (inner.type === 'object' && !['anyOf', 'oneOf', 'allOf', '$ref'].some((keyword) => keyword in inner)) return inner;
  const key = wrapperKey(root);
  // Under an `$id`, pointers already start from the inner schema.
  for (const { node } of inner.$id ? [] : nodesOf(inner)) {
    if (typeof node.$ref === 'string') node.$ref = node.$ref.replace(/^#(?=\/|$)/, `#/properties/${key}`);
  }
  return wrap(inner, root);
}

/** The drafts spell a tuple in ways that exclude each other. A list of its item types reads the same in all of them. */
function loosenTuple(node: Record<string, unknown>): void {
  const [fixed, rest = true] = Array.isArray(node.items)
    ? [node.items, node.additionalItems]
    : [node.prefixItems, node.items];
  if (!Array.isArray(fixed)) return;
  node.description = `${node.description ?? ''} (In order: ${JSON.stringify(fixed)})`.trim();
  node.items = rest === true ? {} : { anyOf: rest === false ? fixed : [...fixed, rest] };
  if (rest === false && fixed.length === 0) Object.assign(node, { items: {}, maxItems: 0 });
  delete node.prefixItems;
  delete node.additionalItems;
}

export function wrap(inner: JsonSchema, root: JsonSchema): JsonSchema {
  const key = wrapperKey(root);
  return { type: 'object', properties: { [key]: inner }, required: [key], additionalProperties: false };
}

export function unwrap(json: Json, root: JsonSchema): Json {
  const key = wrapperKey(root);
  return isRecord(json) && key in json && Object.keys(json).length === 1 ? (json[key] as Json) : json;
}

/** Where the answer may itself be an object, the key is one that no author uses, so a wrapper is never in doubt. */
function wrapperKey(root: JsonSchema): string {
  return shapesOf(root, root).some(({ type = 'object' }) => type === 'object') ? 'cairn_answer' : 'value';
}
