import { expect, test } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { toJsonSchema } from '../../../src/core/schema/json-schema.ts';
import { validate } from '../../../src/core/schema/validate.ts';

const problemsOf = async (schema, value) => (await validate(schema, value)).problems;
const object = (properties, rest) => ({ type: 'object', properties, ...rest });

const report = z.strictObject({ summary: z.string(), findings: z.array(z.object({ line: z.int() })) });
const event = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('move'), x: z.number() }),
  z.object({ kind: z.literal('say'), text: z.string() }),
]);

test('each problem has the path, what was expected and what came', async () => {
  const value = { sumary: 'x', findings: [{ line: 1 }, { line: 1.5 }, { line: '12' }] };
  expect(await problemsOf(toJsonSchema(report), value)).toEqual([
    'summary: expected string, got nothing (found "sumary")',
    'findings[1].line: expected integer, got 1.5',
    'findings[2].line: expected integer, got "12"',
    'sumary: unknown key. Did you mean "summary"?',
  ]);
  expect(await problemsOf(report, value)).toEqual([
    'summary: expected string, got nothing',
    'findings[1].line: expected integer, got 1.5',
    'findings[2].line: expected number, got "12"',
    'sumary: unknown key. Did you mean "summary"?',
  ]);
});

test.each([
  [{ enum: ['low', 'high'] }, 'mid', 'expected "low" or "high", got "mid"'],
  [{ type: 'string', enum: ['a'] }, 1, 'expected "a", got 1'],
  [{ maximum: 10 }, 11, 'expected at most 10, got 11'],
  [{ minLength: 3 }, 'ab', 'expected at least 3 characters, got 2'],
  [{ minItems: 1 }, [], 'expected at least 1 item, got an array of 0 items'],
  [{ pattern: '^a$' }, 'b', 'expected a string matching /^a$/, got "b"'],
  [{ pattern: '^\\_$' }, 'b', 'expected a string in the format /^\\_$/, got "b"'],
  [{ format: 'date' }, 'today', 'expected a string in the format date, got "today"'],
  [{ anyOf: [{ type: 'string' }, { type: 'null' }] }, 1, 'expected string or null, got 1'],
  [{ anyOf: [object({ a: { type: 'string' } }), { type: 'null' }] }, { a: 1 }, 'a: expected string, got 1'],
  [
    { oneOf: [{ type: 'number' }, { type: 'integer' }] },
    1,
    'expected exactly one of the allowed forms, but several fit',
  ],
  [toJsonSchema(event), { kind: 'say', text: 1 }, 'text: expected string, got 1'],
  [toJsonSchema(event), { kind: 'jump' }, 'kind: expected "move" or "say", got "jump"'],
  [
    object({ 'a/b %': { $ref: '#/$defs/n' } }, { $defs: { n: { minimum: 1 } } }),
    { 'a/b %': 0 },
    '["a/b %"]: expected at least 1, got 0',
  ],
  [{ propertyNames: { pattern: '^a' } }, { b: 1 }, 'b: expected the key to be a string matching /^a/'],
  [{ required: ['constructor'] }, {}, 'constructor: expected a value, got nothing'],
  [{}, { at: new Date() }, 'at: expected a JSON value, got a Date'],
  [{ type: 'number' }, NaN, 'expected a JSON value, got NaN'],
  [{ type: 'object' }, undefined, 'expected a JSON value, got nothing'],
  [z.union([z.string(), z.number()]), true, 'expected string or number, got true'],
  [z.union([z.string(), z.object({ a: z.string() })]), { a: 1 }, 'a: expected string, got 1'],
  [z.string().refine(async () => false, 'must exist'), 'x', 'must exist, got "x"'],
  [z3.object({ a: z3.string() }).strict(), { a: 'x', b: 1 }, 'b: unknown key'],
])('one fault is one problem: %#', async (schema, value, problem) => {
  expect(await problemsOf(schema, value)).toEqual([problem]);
});

test('defaults are filled in on a copy, through lists, references and unions', async () => {
  const branch = (kind, size) => object({ kind: { const: kind }, size: { default: size } });
  const schema = Object.freeze(
    object(
      { tags: { default: [] }, note: { type: 'string', default: null }, items: { items: { $ref: '#/$defs/item' } } },
      { required: ['tags'], $defs: { item: { anyOf: [branch('a', 1), branch('b', 2)] } } },
    ),
  );
  const given = Object.freeze({ tags: undefined, items: [Object.freeze({ kind: 'b' })] });
  const { value } = await validate(schema, given);
  expect(value).toStrictEqual({ tags: [], items: [{ kind: 'b', size: 2 }] });
  value.tags.push('changed');
  expect((await validate(schema, {})).value).toEqual({ tags: [] });
});

test('undefined is absent, nullable allows null, and __proto__ stays a key', async () => {
  const schema = object({ a: { type: 'string', nullable: true } }, { additionalProperties: false });
  expect(await validate(schema, { a: null, b: undefined })).toStrictEqual({ value: { a: null } });
  const { value } = await validate(object({ a: { default: 1 } }), JSON.parse('{"__proto__":{"admin":true}}'));
  expect([value.admin, Object.keys(value)]).toEqual([undefined, ['__proto__', 'a']]);
});

test('a Standard Schema gives its output', async () => {
  expect(await validate(z.string().transform(Number), '3')).toEqual({ value: 3 });
});

test('a huge or circular value gives a short report', async () => {
  const circular = {};
  circular.self = circular;
  expect(await problemsOf({}, circular)).toEqual(['self: nested more than 128 levels deep']);
  expect(await problemsOf({ items: { type: 'string' } }, Array(500).fill(1))).toHaveLength(21);
  expect(await problemsOf({ items: { type: 'string' } }, Array(300_000).fill(1))).toEqual([
    '[0]: expected string, got 1',
  ]);
  const wide = Object.fromEntries(Array.from({ length: 100_000 }, (_, index) => [`k${index}`, 1]));
  expect((await problemsOf({ items: { additionalProperties: false } }, [wide])).join().length).toBeLessThan(1000);
});

test('checks that could take for ever are quick or refused', async () => {
  const tree = { anyOf: ['a', 'b', 'c'].map((kind) => object({ child: { $ref: '#' }, kind: { const: kind } })) };
  const value = Array.from({ length: 100 }).reduce((child) => ({ kind: 'c', child }), { kind: 'a' });
  expect(await validate(tree, value)).toEqual({ value });
  expect(await problemsOf({ uniqueItems: true }, [...Array(10_001).keys()])).toEqual([
    'a schema with uniqueItems takes lists of at most 10000 items, got 10001',
  ]);
});
