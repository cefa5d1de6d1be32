import type { JsonSchema } from './types.ts';

/** The schema of an object that has no other properties than these. */
export function closedObject(properties: Record<string, object>, required = Object.keys(properties)): JsonSchema {
  return { type: 'object', required, properties, additionalProperties: false };
}
