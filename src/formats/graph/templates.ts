import { CairnError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import type { Path } from '../../core/schema/values.ts';
import { asText, type Expression, STRING_LITERAL } from './expressions.ts';

/** Gives a value with its expressions filled in. What they give is never read as a template again. */
export type Template<T = unknown> = (variables: object) => T;

export const OPENING = '${{';

const TOKEN = new RegExp(`${STRING_LITERAL.source}|[{}]`, 'gs');

/** A text that is one expression keeps that expression's type. `compile` gets each, or the fault that stands for it. */
export function compileTemplate(
  value: unknown,
  path: Path,
  compile: (source: string | CairnError, path: Path) => Expression,
): Template {
  if (!hasExpression(value)) return () => value;
  if (Array.isArray(value)) {
    const items = value.map((item, index) => compileTemplate(item, [...path, index], compile));
    return (variables) => items.map((item) => item(variables));
  }
  if (isRecord(value)) {
    const fields = Object.keys(value).map(
      (key) => [key, compileTemplate(value[key], [...path, key], compile)] as const,
    );
    return (variables) => Object.fromEntries(fields.map(([key, field]) => [key, field(variables)]));
  }
  const text = value as string;
  const parts = split(text).map((part, index) => (index % 2 === 0 ? (part as string) : compile(part, path)));
  if (isOneExpression(text)) return (parts[1] as Expression).evaluate;
  return (variables) =>
    parts.map((part) => (typeof part === 'string' ? part : asText(part.evaluate(variables)))).join('');
}

export function hasExpression(value: unknown): boolean {
  if (typeof value === 'string') return value.includes(OPENING);
  return typeof value === 'object' && value !== null && Object.values(value).some(hasExpression);
}

export function isOneExpression(text: string): boolean {
  if (!text.startsWith(OPENING)) return false;
  const parts = split(text);
  // A block scalar ends in a newline.
  return parts.length === 3 && (parts[2] === '' || parts[2] === '\n');
}

/** A template without its expressions. */
export function textOutsideExpressions(text: string): string {
  return split(text)
    .filter((_, index) => index % 2 === 0)
    .join('');
}

/** For translators: the template that gives exactly `value`. */
export function literal<T>(value: T): T {
  if (!hasExpression(value)) return value;
  // After a lone expression, a newline would be taken for the end of a block scalar.
  if (value === `${OPENING}\n`) return expression(JSON.stringify(value)) as T;
  if (typeof value === 'string') return value.replaceAll(OPENING, () => expression(`'${OPENING}'`)) as T;
  if (Array.isArray(value)) return value.map(literal) as T;
  return Object.fromEntries(Object.entries(value as object).map(([key, item]) => [key, literal(item)])) as T;
}

export function expression(source: string): string {
  return `${OPENING} ${source} }}`;
}

/** The source of an expression that gives a step's output, whatever characters its id has. */
export function outputOf(id: string): string {
  return `steps[${JSON.stringify(id)}].output`;
}

/** Text and the sources of expressions in turn, beginning and ending with text. */
function split(text: string): (string | CairnError)[] {
  const parts: (string | CairnError)[] = [];
  let from = 0;
  for (let start = text.indexOf(OPENING); start !== -1; start = text.indexOf(OPENING, from)) {
    const end = endOfExpression(text, start + OPENING.length);
    parts.push(text.slice(from, start));
    if (end === undefined) return [...parts, unclosed(), ''];
    parts.push(text.slice(start + OPENING.length, end).trim());
    from = end + '}}'.length;
  }
  return [...parts, text.slice(from)];
}

function endOfExpression(text: string, start: number): number | undefined {
  let depth = 0;
  TOKEN.lastIndex = start;
  for (let token = TOKEN.exec(text); token; token = TOKEN.exec(text)) {
    if (token[0] === '{') depth += 1;
    if (token[0] === '}' && depth-- === 0) return text[token.index + 1] === '}' ? token.index : undefined;
  }
  return undefined;
}

function unclosed(): CairnError {
  return new CairnError(
    'BAD_EXPRESSION',
    `This ${OPENING} has no }}. For those characters, write ${literal(OPENING)}.`,
  );
}
