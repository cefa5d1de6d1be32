import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { splitFrontMatter } from '../../src/formats/front-matter.ts';
import { parseDocument } from '../../src/formats/graph/document.ts';
import { expectLinear, fuzz, fuzzGrowth, json, textOf, TIMEOUT_MS, unlessRefused } from './support.js';

vi.setConfig({ testTimeout: TIMEOUT_MS });

const PIECES = [
  ...'\n\n\r\t -.#a"\u2028\u00a0',
  '---',
  '---\n',
  '\n---\n',
  '...',
  'a: ',
  '---json\n',
  '{',
  '&a ',
  '*a',
];

/** The same rule, line by line. */
function byLines(text) {
  const lines = text.split('\n');
  const first = lines.findIndex((line) => line.trim() !== '');
  const last = lines.findIndex((line, index) => index > first && /^(---|\.\.\.)[ \t]*$/.test(line));
  if (first === -1 || last === -1 || !/^\s*---[ \t]*$/.test(lines[first])) return { yaml: undefined, body: text };
  const yaml = lines.slice(0, last).map((line, index) => (index > first ? `${line}\n` : '\n'));
  return { yaml: yaml.join(''), body: lines.slice(last + 1).join('\n') };
}

test('front matter ends at its first closing line, and keeps its line numbers', () =>
  fuzz(3000, fc.constantFrom('', '---\n', '\n ---  \n'), textOf(PIECES, 12), (opening, rest) => {
    expect(splitFrontMatter(opening + rest)).toEqual(byLines(opening + rest));
  }));

test("a Markdown workflow's data comes out as it went in, whatever its body is", () =>
  fuzz(500, json, textOf(PIECES), textOf(PIECES), (value, text, body) => {
    const data = { value, text };
    expect(parseDocument('a.md', `---json\n${JSON.stringify(data, null, 2)}\n---\n${body}`).data).toEqual(data);
  }));

test('any Markdown workflow is read or refused', () =>
  fuzz(1500, fc.constantFrom('', '---\n'), textOf(PIECES), async (opening, rest) => {
    await unlessRefused(() => parseDocument('a.md', opening + rest));
  }));

test('front matter is found in linear time', async () => {
  await expectLinear(splitFrontMatter, '', '\n', '---');
  await fuzzGrowth(300, PIECES, (text) => [text, `---\n${text}`].map(splitFrontMatter));
});
