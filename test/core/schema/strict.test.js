import { Validator } from '@cfworker/json-schema';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { readAnswer } from '../../../src/core/schema/answer.ts';
import { toJsonSchema } from '../../../src/core/schema/json-schema.ts';
import { nodesOf } from '../../../src/core/schema/nodes.ts';
import { wrap } from '../../../src/core/schema/object-root.ts';
import { sample } from '../../../src/core/schema/sample.ts';
import { toStrict } from '../../../src/core/schema/strict.ts';
import { validate } from '../../../src/core/schema/validate.ts';
import { schemas } from './arbitraries.js';

const object = (properties, rest) => ({ type: 'object', properties, ...rest });
const text = { type: 'string' };

test('objects are closed, optional keys become nullable, and other constraints move to the description', () => {
  const schema = object({ a: { ...text, description: 'Name', minLength: 2 }, b: { enum: ['x'] } }, { required: ['a'] });
  expect(toStrict(schema)).toEqual({
    type: 'object',
    properties: {
      a: { type: 'string', description: 'Name (minLength: 2)' },
      b: { anyOf: [{ type: 'string', enum: ['x'] }, { type: 'null' }] },
    },
    required: ['a', 'b'],
    additionalProperties: false,
  });
});

test.each([
  ['any value', object({ a: {} })],
  ['any object', { type: 'object' }],
  ['a record', toJsonSchema(z.record(z.string(), z.number()))],
  ['a loose object', toJsonSchema(z.looseObject({ a: z.string() }))],
  ['a list of anything', { type: 'array' }],
  ['a tuple', toJsonSchema(z.tuple([z.string(), z.number()]))],
  ['an undeclared required key', object({ a: text }, { required: ['b'] })],
  ['too many choices', { enum: Array.from({ length: 1001 }, (_, index) => index) }],
  ['too deep a nesting', Array.from({ length: 11 }).reduce((inner) => object({ inner }), text)],
])('%s has no strict form', (_, schema) => {
  expect(toStrict(schema)).toBeUndefined();
});

test('only the nulls that stand for absent keys are dropped', async () => {
  const schema = z.array(z.object({ a: z.coerce.number().optional(), b: z.string().nullish(), c: z.string() }));
  expect(await readAnswer('{"value": [{"a": null, "b": null, "c": ""}]}', schema)).toEqual({
    json: [{ b: null, c: '' }],
  });
  expect(await readAnswer('{"value": [{"a": null, "b": null, "c": null}]}', schema)).toEqual({
    problem: 'The JSON does not match the schema:\n- [0].c: expected string, got null',
  });
});

test('a wrapper is never mistaken for the answer, nor an answer for a wrapper', async () => {
  const schema = { anyOf: [object({ value: { type: 'number' } }), { type: 'number' }] };
  const [key] = wrap(schema, schema).required;
  expect(await readAnswer(JSON.stringify({ [key]: 1 }), schema)).toEqual({ json: 1 });
  expect(await readAnswer('{"value": 1}', schema)).toEqual({ json: { value: 1 } });
});

const ALLOWED =
  /^(type|description|enum|anyOf|items|properties|required|additionalProperties|\$ref|\$defs|pattern|format|multipleOf|(min|max)(imum|Items)|exclusiveM(in|ax)imum)$/;

test('a strict schema keeps to the documented subset', () => {
  fc.assert(
    fc.property(schemas(), (schema) => {
      const strict = toStrict(schema);
      fc.pre(strict !== undefined);
      expect(strict.type).toBe('object');
      for (const { node } of nodesOf(strict)) {
        expect(Object.keys(node).filter((keyword) => !ALLOWED.test(keyword))).toEqual([]);
        if (node.$ref) expect(Object.keys(node)).toEqual(['$ref']);
        else expect(node.type ?? node.anyOf).toBeDefined();
        if (node.type !== 'object') continue;
        expect(node).toMatchObject({ required: Object.keys(node.properties), additionalProperties: false });
      }
    }),
    { seed: 2, numRuns: 300 },
  );
});

/** What a model held to `node` might write: any branch, any choice, lists of any allowed length. */
function valueOf(node, root, pick, depth = 0) {
  const inner = (child) => valueOf(child, root, pick, depth + 1);
  if (node.$ref) return inner(root.$defs[node.$ref.split('/').at(-1)]);
  if (node.anyOf) return inner(node.anyOf[pick(node.anyOf.length)]);
  if (node.enum) return node.enum[pick(node.enum.length)];
  if (node.type === 'object') return Object.fromEntries(node.required.map((key) => [key, inner(node.properties[key])]));
  if (node.type !== 'array') return sample(node, String(pick(8)));
  return Array.from({ length: (node.minItems ?? 0) + (depth > 8 ? 0 : pick(3)) }, () => inner(node.items));
}

test("any value of the strict schema reads back as valid under the author's", async () => {
  await fc.assert(
    fc.asyncProperty(schemas({ lossless: true }), fc.infiniteStream(fc.nat()), async (schema, picks) => {
      const strict = toStrict(schema);
      const value = valueOf(strict, strict, (size) => picks.next().value % size);
      expect(new Validator(structuredClone(strict)).validate(value).valid).toBe(true);
      const reading = await readAnswer(JSON.stringify(value), schema);
      expect(reading).toHaveProperty('json');
      expect(await validate(schema, reading.json)).toEqual({ value: reading.json });
    }),
    { seed: 3, numRuns: 500 },
  );
});

test('a value under the object root reads back unchanged', async () => {
  await fc.assert(
    fc.asyncProperty(schemas(), async (schema) => {
      const [key] = wrap(schema, schema).required;
      const json = sample(schema, 'seed');
      const value = schema.type === 'object' ? json : { [key]: json };
      expect(await readAnswer(JSON.stringify(value), schema)).toEqual({ json });
    }),
    { seed: 4, numRuns: 300 },
  );
});
