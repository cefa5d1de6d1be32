import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { checkSchema } from '../../../src/core/schema/check-schema.ts';
import { isStandardSchema, toJsonSchema } from '../../../src/core/schema/json-schema.ts';

function failureOf(action) {
  try {
    action();
  } catch (error) {
    expect(error.code).toBe('INVALID_SCHEMA');
    return `${error.message} ${error.hint}`;
  }
}

test('a Standard Schema is described by its input, and equal schemas give one object', () => {
  const make = () => z.object({ n: z.string().transform(Number), tag: z.string().default('x') });
  expect(toJsonSchema(make())).toEqual({
    type: 'object',
    properties: { n: { type: 'string' }, tag: { type: 'string', default: 'x' } },
    required: ['n'],
  });
  expect(toJsonSchema(make())).toBe(toJsonSchema(make()));
  expect([make(), {}, null, 'string'].map(isStandardSchema)).toEqual([true, false, false, false]);
});

test('a schema that a script changes between calls is read anew', () => {
  const schema = { enum: ['a'], description: undefined };
  const before = toJsonSchema(schema);
  schema.enum.push('b');
  expect([before, toJsonSchema(schema)]).toStrictEqual([{ enum: ['a'] }, { enum: ['a', 'b'] }]);
});

test('a schema with no JSON form is refused with the fix', () => {
  expect(failureOf(() => toJsonSchema(z3.string()))).toContain('Use Zod 4');
  expect(failureOf(() => toJsonSchema(z.object({ at: z.date() })))).toContain('a date is a string');
});

const circular = { type: 'array' };
circular.items = circular;

test.each([
  [{ properties: { a: { type: 'strng' } } }, 'at properties.a.type: unknown type "strng". Did you mean "string"?'],
  [{ type: 'int' }, 'Did you mean "integer"?'],
  [{ pattern: '(' }, 'at pattern: Invalid regular expression'],
  [{ pattern: /a/ }, 'at pattern: expected a string'],
  [{ items: { $ref: '#/$defs/nod' }, $defs: { node: {} } }, 'points to nothing. Did you mean "#/$defs/node"?'],
  [{ anyOf: [{ $ref: '#' }] }, 'at anyOf[0].$ref: it refers only to itself'],
  [{ minimum: 5, maximum: 1 }, 'no value fits both minimum 5 and maximum 1'],
  [{ type: 'integer', exclusiveMinimum: 0, exclusiveMaximum: 1 }, 'no value fits'],
  [{ minItems: 2, maxItems: 1 }, 'minItems 2 and maxItems 1'],
  [{ enum: [] }, 'at enum: the list is empty'],
  [{ type: 'string', enum: [1] }, 'no value here is of type string'],
  [{ properties: { name: {} }, required: ['nmae'], additionalProperties: false }, 'forbids it. Did you mean "name"?'],
  [{ properties: { a: { type: 'string', required: true } } }, 'at properties.a.required: expected a list'],
  [{ properties: { a: 'number' } }, 'such as { type: "number" }'],
  [{ type: 'object', requierd: ['a'] }, 'Did you mean "required"?'],
  [{ name: z.string() }, 'at name: found a zod schema inside a plain object. Wrap the fields'],
  [{ title: 'string', findings: { type: 'array' } }, '"findings" is not a JSON Schema keyword'],
  [{ name: String }, 'at name: a function is not JSON'],
  ['string', 'expected a schema, got "string"'],
  [circular, 'it contains itself'],
])('a bad schema is refused: %#', (schema, message) => {
  expect(failureOf(() => checkSchema(schema))).toContain(message);
});

test.each([
  {},
  { description: 'anything' },
  { type: 'string', pattern: '^[\\w-.]+\\_$', example: 'a_', note: 'free text', 'x-order': 1 },
  { type: 'object', properties: { type: { type: 'string' }, required: true }, required: ['undeclared'] },
  { type: 'object', properties: { a: z.toJSONSchema(z.string()) } },
  { $id: 'Node', type: 'array', items: { $ref: 'Node' } },
  { type: 'string', nullable: true, enum: ['a'], default: { type: 'not a schema' } },
  toJsonSchema(z.object({ email: z.email(), any: z.json(), pair: z.tuple([z.int(), z.url()]) })),
])('a sound schema passes: %#', (schema) => {
  expect(failureOf(() => checkSchema(schema))).toBeUndefined();
});
