import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { readAnswer } from '../../../src/core/schema/answer.ts';

const verdict = { type: 'object', properties: { ok: { type: 'boolean' }, why: { type: 'string' } }, required: ['ok'] };
const list = { type: 'array' };
const numbers = { type: 'array', items: { type: 'integer' } };
const choice = { enum: ['approve', 'reject'] };
const fence = (body, tag = 'json') => `\`\`\`${tag}\n${body}\n\`\`\``;
const YES = '{"ok": true}';
const NO = '{"ok": false}';

describe('finds the answer', () => {
  test.each([
    YES,
    fence(YES),
    fence(YES, ''),
    fence(YES, 'javascript'),
    `\`\`\`json ${YES}\`\`\``,
    `\uFEFFHere it is:\r\n\r\n\`\`\`json\r\n{\r\n  "ok": true\r\n}\r\n\`\`\`\r\nAnything else?`,
    `I think ${YES} is right [1].`,
    `For example:\n${fence(NO)}\nBut my answer is ${YES}.`,
    `${YES}\nThe config was:\n${fence('{"port": 80}')}`,
    `<thinking>maybe ${NO} or {"ok": </thinking>\n${YES}`,
    `${YES}\n<think>\n${NO}\n</think>`,
    `hmm {"ok": tr\n</think>\n${YES}`,
    `<answer>${YES}</answer>`,
    `It's in [0, 10) and {braces} and a [link](x)\n${YES}`,
    `${fence('function f() { return { a: 1 }; }', 'js')}\n${YES}`,
    `${fence('{"ok": fals')}\nSorry, again:\n${fence(YES)}`,
    `{"ok": maybe} Oops. Corrected: ${YES}`,
    `The shape is {ok: boolean}, so ${YES}`,
    `The parser chokes on "{" and on '['.\n${YES}`,
    `Line 3 has an unclosed ["a", list.\n\n${fence(YES)}`,
    `The "result": ${YES}`,
    `${YES}\nIt has the form {"ok": ...} as asked.`,
    `[The docs](https://example.com) agree.\n${YES}`,
  ])('%j', async (text) => {
    expect(await readAnswer(text, verdict)).toEqual({ json: { ok: true } });
  });

  test('with fences and tags inside its strings', async () => {
    const json = { ok: true, why: `see\n${fence(NO)}\n<think> </think>` };
    expect(await readAnswer(fence(JSON.stringify(json)), verdict)).toEqual({ json });
  });

  test.each([
    ['[3, 5]\nAs shown in [1].', numbers, [3, 5]],
    ['The lines are [3, 5], see [1, 2].', numbers, [3, 5]],
    ['Answer: [3]. It is documented [1][2].', numbers, [3]],
    ['[3]\n\nSources:\n[1]\n[2] https://example.com', numbers, [3]],
    ['Example:\n[1, 2]\nFinal answer: [3, 4]', numbers, [3, 4]],
    ['I found ["a"].\n- [ ] check string[] and x["k"]', list, ['a']],
    ['I found ["a"], so it is not [].', list, ['a']],
    ['[{"a": 1}]\nOtherwise I would return [].', list, [{ a: 1 }]],
    ['["a"]\nWithout them the result is [].', list, ['a']],
    ['No issues. []', list, []],
    [fence('Fix it', 'text'), { type: 'string' }, 'Fix it'],
    ['Nothing was found: []', list, []],
    ['42', { type: 'integer' }, 42],
    [`I counted 3 times.\n${fence('42')}`, { type: 'integer' }, 42],
    ['The answer is **-1.5**.', { type: 'number' }, -1.5],
    ['Answer: 7\nConfidence: 9', { type: 'number' }, 7],
    ['True.', { type: 'boolean' }, true],
    ['null', { type: ['object', 'null'] }, null],
    ['approve', choice, 'approve'],
    ['I would not approve.\n\n**Verdict:** Reject', choice, 'reject'],
    ['<think>\napprove\n</think>`reject`', choice, 'reject'],
    ['"a [1] {b"', { type: 'string' }, 'a [1] {b'],
    ['<think>hm</think>\nFix the parser\n3', { type: 'string' }, 'Fix the parser\n3'],
    ['Rename it.\n"old"\nbecomes new.', { type: 'string' }, 'Rename it.\n"old"\nbecomes new.'],
    [`Here:\n${fence('"title"')}`, { type: 'string' }, 'title'],
    ['1234567', { type: 'string', pattern: '^[0-9a-f]{7}$' }, '1234567'],
  ])('%j', async (text, schema, json) => {
    expect(await readAnswer(text, schema)).toEqual({ json });
  });

  test('as it was before transforms and defaults', async () => {
    const schema = z.object({ n: z.string().transform(Number), tag: z.string().default('x') });
    expect(await readAnswer('{"n": "3"}', schema)).toEqual({ json: { n: '3' } });
  });
});

describe('takes no fragment', () => {
  test.each([
    '{"findings": []}',
    '[{"a": []}, {"b": [',
    '[\n  [],\n  [1,,2],\n  []\n]',
    "[{'tags': []}, None]",
    '[{"a": "he said "x}]" then", "b": []}]',
    `[{"a": "see\n${fence('[]')}\n"}]`,
    '[1]], "b": []}',
    '"findings": []',
    '[None, []]',
    '["a"] b"]',
    '{\n  a]": 1,\n  "b": [\n    [],\n    1\n  ]\n}',
    '[oops\n[]\n]',
    '[1], [2]',
    'I could not do it, see [1].',
    '<think>\n[]',
  ])('%j', async (text) => {
    expect(await readAnswer(text, list)).toHaveProperty('problem');
  });

  test('nor an example, when the real answer is cut off', async () => {
    const { problem } = await readAnswer(`Such as:\n${NO}\nMine:\n{"ok": true, "why": "be`, verdict);
    expect(problem).toContain('cut off');
  });

  test('nor a choice that a sentence only mentions', async () => {
    expect(await readAnswer('I cannot approve', choice)).toHaveProperty('problem');
  });
});

test.each([
  ['', 'The reply is empty.'],
  ['Done!', 'The reply holds no JSON answer.'],
  ['{"ok": "yes"} [1]', 'The JSON does not match the schema:\n- ok: expected boolean, got "yes"'],
  [
    'Here:\n{"ok": true, "why": "C:\\dir"}',
    'The JSON is invalid at line 2, column 24: invalid backslash escape \\d; write a backslash as \\\\. Near: {"ok": true, "why": "C:\\dir"}',
  ],
  ['{"ok": true,}', 'column 12: trailing comma before "}"'],
  ["{'ok': true}", 'column 2: expected a key in double quotes'],
  ['{"why": "a\nb"}', 'raw control character in a string; write it as \\n'],
  ['{"ok": true, "n": 1e999}', 'number too large'],
  [`{"ok": 1}\n${fence('{"unrelated": "and a good deal longer"}')}`, 'ok: expected boolean'],
])('names the problem in %j', async (text, problem) => {
  expect((await readAnswer(text, verdict)).problem).toContain(problem);
});

describe('properties', () => {
  const options = { seed: 1, numRuns: 500 };
  const json = fc.jsonValue({ maxDepth: 4 }).map((value) => JSON.parse(JSON.stringify(value)));
  const structure = fc.oneof(fc.array(json), fc.dictionary(fc.string(), json, { noNullPrototype: true }));
  const prose = fc.constantFrom(
    '',
    'See [1].',
    "It's {fine}.",
    'Use x[0] or "y".',
    '<think>{"a": [</think>',
    '- [ ] a',
  );
  const indent = fc.constantFrom(0, 2);

  test('any JSON reads back from any wrapping', async () => {
    const wrapping = fc.constantFrom(String, fence, (body) => `<json>${body}</json>`);
    await fc.assert(
      fc.asyncProperty(structure, indent, wrapping, prose, prose, async (value, spaces, wrap, before, after) => {
        const text = `${before}\n${wrap(JSON.stringify(value, null, spaces))}\n${after}`;
        expect(await readAnswer(text, {})).toEqual({ json: value });
      }),
      options,
    );
  });

  test('no part of a cut-off answer is accepted', async () => {
    await fc.assert(
      fc.asyncProperty(structure, indent, fc.nat(), prose, async (value, spaces, cut, before) => {
        const whole = JSON.stringify(value, null, spaces);
        const text = `${before}\n${whole.slice(0, 1 + (cut % (whole.length - 1)))}`;
        expect(await readAnswer(text, {})).toHaveProperty('problem');
      }),
      { ...options, numRuns: 2000 },
    );
  });

  test('an answer with one character lost or added is read whole or not at all', async () => {
    const patch = fc.constantFrom('', '"', '\\', ',', 'x', '\n');
    await fc.assert(
      fc.asyncProperty(structure, indent, fc.nat(), patch, async (value, spaces, place, added) => {
        const whole = JSON.stringify({ first: [], value, last: [[]] }, null, spaces);
        const at = 1 + (place % (whole.length - 1));
        const text = whole.slice(0, at) + added + whole.slice(added ? at : at + 1);
        const reading = await readAnswer(text, {});
        if ('json' in reading) expect(reading.json).toEqual(JSON.parse(text));
        else if (!reading.problem.includes('number too large')) expect(() => JSON.parse(text)).toThrow(SyntaxError);
      }),
      { ...options, numRuns: 3000 },
    );
  });

  test('noise never throws', async () => {
    const piece = fc.constantFrom(...'{}[]",:\\\n 1a\'', '```', '<think>', '</think>', 'null', '\\u12', '\ud800');
    const schema = fc.constantFrom(verdict, list, choice, { type: 'string' }, {});
    await fc.assert(
      fc.asyncProperty(fc.string({ unit: piece, maxLength: 40, size: 'max' }), schema, async (text, wanted) => {
        expect(Object.keys(await readAnswer(text, wanted)).join()).toMatch(/^(json|problem)$/);
      }),
      { ...options, numRuns: 3000 },
    );
  });
});

// A search that is quadratic, or that recurses on the text, does not finish these at all.
test.each([
  '[',
  '{"a":',
  '{',
  '{} ',
  '[x',
  '"',
  '\\',
  '\n',
  'a\n',
  '["\\n',
  '<think>',
  ' <think',
  '```\n',
  '[ ',
  '"a\n',
])('megabytes of %j give a short problem', async (unit) => {
  const { problem } = await readAnswer(`x\n${unit.repeat(2 ** 21 / unit.length)}x`, verdict);
  expect(problem.length).toBeLessThan(300);
});
