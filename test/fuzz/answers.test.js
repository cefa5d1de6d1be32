import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { readAnswer } from '../../src/core/schema/answer.ts';
import { scanJson, skipSpace } from '../../src/core/schema/json-syntax.ts';
import { validate } from '../../src/core/schema/validate.ts';
import { claimsInFence } from '../../src/patterns/result-fence.ts';
import { fuzz, fuzzGrowth, json, textOf, TIMEOUT_MS, unlessRefused } from './support.js';

vi.setConfig({ testTimeout: TIMEOUT_MS });

const SYNTAX = [
  ...'{}[]",:\\\n\r\t -+.e01',
  'true',
  'null',
  '"a"',
  '\\u00e9',
  '\\u12',
  '\\n',
  '\ud800',
  '\0',
  '\u2028',
];
const PROSE = [...SYNTAX, ..."'“`*#>/x", '```', '```json\n', '<think>', '</think>', 'Answer: ', '"ok":', 'yes', '//'];
const verdict = { type: 'object', required: ['ok'], properties: { ok: { type: 'boolean' }, why: { type: 'string' } } };
const schemas = fc.constantFrom(
  verdict,
  { type: 'array', items: { type: 'number' } },
  { enum: ['yes', 'no'] },
  { type: ['string', 'null'] },
  { type: 'integer' },
  { type: 'boolean' },
  {},
);

/** Mostly JSON, with a piece cut out or put in. */
const nearlyJson = fc.tuple(json, fc.nat(), fc.nat(2), textOf(SYNTAX, 2)).map(([value, place, cut, patch]) => {
  const text = JSON.stringify(value);
  const at = place % text.length;
  return text.slice(0, at) + patch + text.slice(at + cut);
});

test('the scanner accepts just what JSON.parse does', () =>
  fuzz(3000, fc.oneof(nearlyJson, textOf(SYNTAX, 6)), (text) => {
    const { end, error } = scanJson(text, skipSpace(text, 0));
    if (error === 'number too large') return;
    const parse = expect(() => JSON.parse(text));
    (!error && skipSpace(text, end) === text.length ? parse.not : parse).toThrow();
  }));

test('any reply gives an answer that fits its schema, or a short problem', () =>
  fuzz(2000, fc.oneof(textOf(PROSE), nearlyJson), schemas, async (text, schema) => {
    const reading = await readAnswer(text, schema);
    if ('json' in reading) expect(await validate(schema, reading.json)).toHaveProperty('value');
    else expect(reading.problem).toMatch(/^The [^]{5,2000}$/);
  }));

const answers = fc.record(
  { ok: fc.boolean(), why: textOf([...PROSE, '{"ok":true}', '\n```\n']) },
  { noNullPrototype: true },
);
const wrappings = fc.constantFrom(
  (body) => body,
  (body) => `\`\`\`json\n${body}\n\`\`\``,
  (body) => `I looked at a[0] and {b}.\n\nThe answer is: ${body}\n\nAsk if [1] is unclear.`,
  (body) => `<think>\nPerhaps {"ok": true}\n</think>\n${body}`,
  (body) => `First try:\n{"ok": "maybe"}\nMended:\n${body}`,
);

test('an answer is found whole, whatever its strings hold', () =>
  fuzz(
    1000,
    answers,
    wrappings,
    fc.constantFrom(0, 2),
    fc.constantFrom('\n', '\r\n'),
    async (value, wrap, indent, end) => {
      const reply = wrap(JSON.stringify(value, null, indent)).replaceAll('\n', end);
      expect(await readAnswer(reply, verdict)).toEqual({ json: value });
    },
  ));

test('a reply that is cut off gives no answer, whatever its strings hold', () =>
  fuzz(1000, answers, fc.nat(), fc.constantFrom(0, 2), async ({ ok, why }, cut, indent) => {
    const text = JSON.stringify({ why, inner: { ok: !ok }, ok }, null, indent);
    expect(await readAnswer(text.slice(0, cut % text.length), verdict)).toHaveProperty('problem');
  }));

test('a reply is read in linear time', () =>
  fuzzGrowth(150, PROSE, (text) => Promise.all([readAnswer(text, verdict), readAnswer(text, { type: 'string' })])));

const FENCED = [...'`~ \n#{}[],:1', '```cw:result\n', '\n```', '{"evidence":["', '{"findings":[', '"]}', 'null', '#L'];

test('a title that is an object is kept as its JSON', async () => {
  const claims = { findings: [{ id: 1, title: { toString: 0 } }] };
  const { findings } = await claimsInFence(`\`\`\`cw:result\n${JSON.stringify(claims)}\n\`\`\``);
  expect(findings).toMatchObject([{ id: '1', title: '{"toString":0}' }]);
});

test('a result block is read or refused', () =>
  fuzz(
    500,
    fc.oneof(
      textOf(FENCED),
      fc
        .record({
          summary: json,
          evidence: json,
          findings: fc.array(fc.record({ id: json, title: json, severity: json })),
        })
        .map((claims) => `\`\`\`cw:result\n${JSON.stringify(claims)}\n\`\`\``),
    ),
    async (text) => void (await unlessRefused(() => claimsInFence(text))),
  ));

test('a result block is found in linear time', () =>
  fuzzGrowth(150, FENCED, (text) => unlessRefused(() => claimsInFence(text))));
