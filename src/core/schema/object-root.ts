import { isRecord, type Json } from '../json.ts';
import { shapesOf } from './shapes.ts';
import type { JsonSchema } from './types.ts';

/** Structured output must be an object at its root. `unwrap` takes the wrapper off the answer. */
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
