import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { FromSchema, JSONSchema } from 'json-schema-to-ts';

export type JsonSchema = { readonly [keyword: string]: unknown };

/** A Standard Schema (Zod, Valibot, ArkType, ...) or a JSON Schema. */
export type Schema = StandardSchemaV1 | JsonSchema;

/** The type of a value that has passed `S`. */
export type Infer<S> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<S>
  : S extends JSONSchema
    ? FromSchema<S>
    : unknown;

/** The type of a value that may be given to `S`, before its defaults apply. */
export type InferInput<S> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferInput<S>
  : S extends JSONSchema
    ? FromSchema<S, { keepDefaultedPropertiesOptional: true }>
    : unknown;

export type Validation = { value: unknown } | { problems: string[] };
