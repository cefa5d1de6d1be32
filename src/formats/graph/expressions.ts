import { type ASTNode, Environment, Optional, type ParseResult } from '@marcbachmann/cel-js';
import { CairnError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { didYouMean } from '../../core/suggest.ts';
import { excerpt } from '../../core/text.ts';

/** A variable that an expression reads, with the fields that it names under it. */
export type Reference = [variable: string, ...fields: string[]];

export interface Expression {
  references: Reference[];
  evaluate(variables: object): unknown;
}

const VARIABLES = 'inputs steps earlier env workflow item index self previous feedback attempt round'.split(' ');

/** An escaped quote opens none, or each one in an unclosed string would be tried to the end of the text. */
export const STRING_LITERAL = /(?<!\\)(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/s;

/** CEL would take the dash of `steps.fix-it` for a minus. */
const DASHED_NAME = new RegExp(
  String.raw`${STRING_LITERAL.source}|(?<![\w.])(steps|inputs)\.(\w+(?:-(?!(?:steps|inputs)\.)\w+)+)`,
  'gs',
);

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

const cel = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true })
  .registerFunction('json(dyn): string', (value) => JSON.stringify(toJson(value), null, 2))
  .registerFunction('fromJson(string): dyn', (text) => JSON.parse(text))
  .registerFunction('lines(string): list<string>', (text: string) => text.split(/\r?\n/).filter(Boolean))
  .registerFunction('text(dyn): string', (value) => asText(toJson(value)))
  .registerFunction('pick(map, list): map', (map, keys: unknown[]) =>
    Object.fromEntries(Object.entries(map).filter(([key]) => keys.includes(key))),
  )
  .registerFunction('merge(map, map): map', (a, b) => ({ ...a, ...b }));
for (const name of VARIABLES) cel.registerVariable(name, 'dyn');
// JSON has one kind of number, which CEL takes for a double, and `1` is an int.
for (const [sign, operate] of Object.entries(ARITHMETIC)) {
  for (const signature of [`double ${sign} int: double`, `int ${sign} double: double`])
    cel.registerOperator(signature, (a, b) => operate(Number(a), Number(b)));
}

/** Throws `BAD_EXPRESSION`, now for bad syntax or types, and from `evaluate` for values that do not fit. */
export function compileExpression(source: string): Expression {
  let program: ParseResult;
  let references: Reference[];
  try {
    program = cel.parse(source.replace(DASHED_NAME, (all, root, name) => (root ? `${root}["${name}"]` : all)));
    const { error } = program.check();
    if (error) throw error;
    references = referencesIn(program.ast);
  } catch (error) {
    throw badExpression(source, error);
  }
  return {
    references,
    evaluate(variables) {
      try {
        return toJson(program(variables));
      } catch (error) {
        throw badExpression(source, error);
      }
    },
  };
}

/** A value as it stands inside a text. */
export function asText(value: unknown): string {
  if (value === null || value === undefined) return '';
  return typeof value === 'object' ? JSON.stringify(value, null, 2) : String(value);
}

function referencesIn(part: unknown): Reference[] {
  if (Array.isArray(part)) return part.flatMap(referencesIn);
  if (!isRecord(part) || !('op' in part)) return [];
  const reference = asReference(part as unknown as ASTNode);
  return reference ? [reference] : referencesIn(part.args);
}

function asReference({ op, args }: ASTNode): Reference | undefined {
  if (op === 'id') return VARIABLES.includes(args) ? [args] : undefined;
  if (op !== '.' && op !== '.?' && op !== '[]' && op !== '[?]') return undefined;
  const [holder, key] = args;
  const field = typeof key === 'string' ? key : key.op === 'value' && String(key.args);
  const outer = field !== false && asReference(holder);
  return outer ? [...outer, field] : undefined;
}

function toJson(value: unknown): unknown {
  if (typeof value === 'bigint') return Number(value);
  if (typeof value !== 'object' || value === null) return value ?? null;
  if (value instanceof Optional) return value.hasValue() ? toJson(value.value()) : null;
  if (Array.isArray(value)) return value.map(toJson);
  if (value instanceof Date) return value.toISOString();
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, item]) => [key, toJson(item)]));
}

function badExpression(source: string, error: unknown): CairnError {
  const { summary, message, code } = Object(error);
  const reason = String(summary ?? message).replace(/\.$/, '');
  const advice: Record<string, string> = {
    unknown_variable: didYouMean(reason.split(' ').at(-1)!, VARIABLES),
    no_such_key: 'For a field that may be absent, write `value.?field.orValue(default)`.',
  };
  return new CairnError('BAD_EXPRESSION', `\`${excerpt(source, 80)}\`: ${reason}. ${advice[code] ?? ''}`.trim());
}
