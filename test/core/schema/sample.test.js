import { Validator } from '@cfworker/json-schema';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { toJsonSchema } from '../../../src/core/schema/json-schema.ts';
import { sample } from '../../../src/core/schema/sample.ts';
import { validate } from '../../../src/core/schema/validate.ts';
import { schemas } from './arbitraries.js';

const field = (name, schema) => sample({ type: 'object', properties: { [name]: schema } }, 'seed')[name];

test('a sample conforms, and its seed decides it', () => {
  fc.assert(
    fc.property(schemas(), fc.string(), (schema, seed) => {
      const value = sample(schema, seed);
      expect(new Validator(JSON.parse(JSON.stringify(schema))).validate(value).errors).toEqual([]);
      expect(JSON.parse(JSON.stringify(value))).toEqual(sample(schema, seed));
    }),
    { seed: 5, numRuns: 1000 },
  );
});

const expression = z.lazy(() => z.union([z.object({ left: expression, right: expression }), z.number()]));

test.each([
  z.object({ email: z.email(), url: z.url(), id: z.uuid(), at: z.iso.datetime(), day: z.iso.date(), ip: z.ipv4() }),
  z.object({ took: z.iso.duration(), time: z.iso.time(), data: z.base64(), id: z.ulid(), net: z.cidrv4() }),
  z.string().startsWith('fix: ').endsWith('.').min(20),
  z.string().regex(/^[\w-.]+\/\d+$/),
  z.string().regex(/^\p{Lu}\p{Ll}+$/u),
  z.string().regex(/^[一-龥]{2}$/),
  z.record(z.enum(['a', 'b']), z.int().negative()),
  z.record(z.string().regex(/^k\d$/), z.boolean()),
  z.tuple([z.string(), z.number().gt(0).lt(0.001)], z.boolean()),
  z.intersection(z.object({ a: z.string() }), z.object({ b: z.int().multipleOf(7).min(1) })),
  z.json(),
  expression,
  {
    type: 'array',
    uniqueItems: true,
    minItems: 300,
    items: { type: 'object', properties: { id: { type: 'integer' } } },
  },
  { type: 'array', items: { type: 'integer' }, contains: { minimum: 99 } },
  { properties: { a: { type: 'string' }, b: { type: 'string' } }, oneOf: [{ required: ['a'] }, { required: ['b'] }] },
  { type: 'string', pattern: '^(?=.*QQQQ)(?=.*ZZZZ)', examples: ['QQQQZZZZ'] },
])('a sample passes schema %#', async (schema) => {
  expect(await validate(schema, sample(toJsonSchema(schema), 'seed'))).toHaveProperty('value');
});

test('lists are short and distinct, optional properties are present, and strings say what they are', () => {
  const schema = z.object({ findings: z.array(z.object({ title: z.string(), file: z.string().optional() })) });
  const { findings } = sample(toJsonSchema(schema), 'seed');
  const finding = { title: expect.stringContaining('simulated'), file: expect.stringContaining('simulated') };
  expect(findings).toEqual([finding, finding]);
  expect(findings[0].title).not.toBe(findings[1].title);
});

test('seeds give different answers, but few enough that a search runs dry', () => {
  const answers = new Set(Array.from({ length: 200 }, (_, seed) => sample({ type: 'string' }, `call ${seed}`)));
  expect(answers.size).toBe(8);
});

test.each([
  ...['done', 'approved', 'isReal', 'tests_pass', 'noIssues', 'issuesResolved', 'errorFree'].map((name) => [
    name,
    true,
  ]),
  ...['hasMore', 'refuted', 'needsFix', 'is_false_positive', 'issuesFound', 'notDone'].map((name) => [name, false]),
])('%s leans to %s', (name, value) => {
  expect(field(name, { type: 'boolean' })).toBe(value);
});

test.each([
  ['verdict', { enum: ['REQUEST_CHANGES', 'not_approved', 'APPROVE'] }, 'APPROVE'],
  ['status', { enum: ['failed', 'partial', 'shipped'] }, 'shipped'],
  ['severity', { enum: ['critical', 'high', 'low'] }, 'low'],
  ['confidence', { enum: ['low', 'medium', 'high'] }, 'high'],
  ['score', { type: 'integer', minimum: 1, maximum: 10 }, 10],
  ['score', { type: 'number', description: 'From 1 to 5' }, 5],
  ['confidence', { type: 'number' }, 1],
  ['riskScore', { type: 'number', minimum: 0, maximum: 10 }, 0],
  ['failedCount', { type: 'integer' }, 0],
  ['error', { type: 'string' }, undefined],
  ['result', { oneOf: ['error', 'ok'].map((kind) => ({ properties: { kind: { const: kind } } })) }, { kind: 'ok' }],
])('%s leans to a normal end: %j', (name, schema, value) => {
  expect(field(name, schema)).toEqual(value);
});

test.each([
  { type: 'object', properties: { a: { $ref: '#' }, b: { $ref: '#' } }, required: ['a', 'b'] },
  { type: 'string', pattern: '^a$', minLength: 2 },
])('a schema that nothing fits is an error, never a wrong answer: %#', (schema) => {
  expect(() => sample(schema, 'seed')).toThrow(expect.objectContaining({ code: 'CANNOT_SIMULATE' }));
});
