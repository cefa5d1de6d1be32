import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Placeholders } from '../../src/formats/fulcrum/placeholders.ts';
import { compileExpression } from '../../src/formats/graph/expressions.ts';
import { compileTemplate, literal } from '../../src/formats/graph/templates.ts';
import { toArguments } from '../../src/steps/command-template.ts';
import { expectLinear, fuzz, fuzzGrowth, json, textOf, TIMEOUT_MS, unlessRefused } from './support.js';

vi.setConfig({ testTimeout: TIMEOUT_MS });

const PIECES = [...'${}"\'\\\n .-+()[]1a', '${{', '}}', '${', '$&', 'inputs.a', 'steps.', 'plan', '\\"'];
const text = textOf(PIECES, 12);

function fill(template, variables) {
  const compile = (source) => {
    if (typeof source !== 'string') throw source;
    return compileExpression(source);
  };
  return compileTemplate(template, [], compile)(variables);
}

test('any value can be written as a template that gives exactly it', () =>
  fuzz(1000, fc.oneof(text, fc.tuple(text, json), fc.dictionary(text, text, { noNullPrototype: true })), (value) => {
    expect(fill(literal(value), {})).toEqual(value);
  }));

test('a literal keeps the newline after a lone opening', () => {
  expect(fill(literal('${{\n'), {})).toBe('${{\n');
});

test('what an expression gives is never read as a template', () =>
  fuzz(1000, text, text, text, (before, a, after) => {
    expect(fill(`<${literal(before)} \${{ inputs.a }}${literal(after)}`, { inputs: { a } })).toBe(
      `<${before} ${a}${after}`,
    );
  }));

test('braces and quotes inside a string do not end an expression', () =>
  fuzz(1000, text, (value) => {
    expect(fill(`\${{ {"k": {"k": ${JSON.stringify(value)}}}.k.k}}`, {})).toBe(value);
  }));

test('any template is filled or refused', () =>
  fuzz(2000, text, text, async (inside, after) => {
    await unlessRefused(() => fill(`\${{${inside}}}${after}`, { inputs: { a: 1 }, steps: {} }));
  }));

test("Fulcrum's placeholders are filled, and the text around them stays", () =>
  fuzz(1000, text, text, text, (before, output, after) => {
    fc.pre(!/\$\{(?: |\n)*(?:plan|inputs)/.test(before + after));
    const template = new Placeholders(['plan']).fill(`<${before}\${plan}${after}`, () => {});
    expect(fill(template, { steps: { plan: { output } } })).toBe(`<${before}${output}${after}`);
  }));

test('templates are read in linear time', async () => {
  const read = (template) => unlessRefused(() => fill(`\${{${template}}}`, { inputs: { a: 1 } }));
  const translate = (template) => new Placeholders(['plan']).fill(`\${${template}}`, () => {});
  await expectLinear(read, '"', '\\"', '');
  await expectLinear(read, '', '-inputs.a', '');
  await expectLinear(translate, '', 'a.', '');
  await fuzzGrowth(100, PIECES, read);
  await fuzzGrowth(100, PIECES, translate);
});

const SHELL = [...' \n\'"\\|;$`*a', '&&', '>', '-c', 'sh'];
// After `sh -c`, a word that mixes text and a value is rightly refused.
const argument = textOf(SHELL.slice(0, -1), 6);

test("a command's values are whole arguments, whatever they hold", () =>
  fuzz(1000, argument, fc.array(argument), argument, (one, several, quoted) => {
    const words = toArguments(['run ', ' ', ' -- "a b"', ''], [one, several, quoted]);
    expect(words).toEqual(['run', one, ...several, '--', `a b${quoted}`]);
  }));

test('any command is split or refused, in linear time', () =>
  fuzzGrowth(25, SHELL, (own) => unlessRefused(() => toArguments([own, own], ['value']))));
