import { CairnError, describeValue } from '../core/errors.ts';
import { didYouMean } from '../core/suggest.ts';
import type { Context, Right } from './context.ts';

/** A flat JSON Schema property. One with no `type` takes any JSON. */
export interface Field {
  description: string;
  type?: 'string' | 'integer' | 'number' | 'boolean' | 'array';
  items?: { type: 'string' };
  enum?: readonly string[];
  minimum?: number;
}

type Fields = Record<string, Field>;
type Types = { string: string; integer: number; number: number; boolean: boolean; array: string[] };
type ValueOf<F> = F extends { enum: readonly (infer Choice)[] }
  ? Choice
  : F extends { type: keyof Types }
    ? Types[F['type']]
    : unknown;

export type InputOf<F extends Fields, Required extends keyof F = never> = {
  -readonly [Name in keyof F]?: ValueOf<F[Name]>;
} & { -readonly [Name in Required]: ValueOf<F[Name]> };

/** One thing that a user can do. The CLI and the SDK are projections of the table of these. */
export interface Operation<Input = never, Result = unknown, Subject extends string = string> {
  summary: string;
  /** The right that a remote caller must have. Without it, the operation is for the CLI and the SDK alone. */
  needs?: Right;
  fields: Fields;
  /** The fields that are given without a name, in order. The first is what the operation acts on. */
  positional: readonly [Subject?, ...string[]];
  required: readonly string[];
  handle(input: Input, context: Context): Promise<Result>;
}

export function operation<
  const F extends Fields,
  Result,
  const Subject extends keyof F & string = never,
  const Required extends keyof F & string = never,
>(definition: {
  summary: string;
  needs?: Right;
  fields: F;
  positional?: readonly [Subject, ...(keyof F & string)[]];
  required?: readonly Required[];
  handle(input: InputOf<F, Required>, context: Context): Promise<Result>;
}): Operation<InputOf<F, Required>, Result, Subject> {
  return { positional: [], required: [], ...definition };
}

/** Every way in goes through here, so that all give the same results and the same errors. */
export async function execute(name: string, definition: Operation, input: Record<string, unknown>, context: Context) {
  const { fields, required, handle } = definition;
  const words = name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const refuse = (problem: string, hint?: string) => new CairnError('BAD_USAGE', `${words}: ${problem}.`, { hint });
  for (const field of required)
    if (input[field] === undefined) throw refuse(`${field} is missing`, fields[field]!.description);
  for (const [field, value] of Object.entries(input)) {
    const known = Object.keys(fields);
    if (!known.includes(field))
      throw refuse(`there is no option "${field}"`, `${didYouMean(field, known)}It takes ${known.join(', ')}.`);
    const expected = value === undefined ? undefined : mismatch(fields[field]!, value);
    if (expected)
      throw refuse(`${field} must be ${expected}, but got ${describeValue(value)}`, fields[field]!.description);
  }
  const admitted = context.remote ? await (await import('./remote.ts')).admit(name, definition, input, context) : input;
  return handle(admitted as never, context);
}

// Loading a JSON Schema validator would take a fifth of the time of a short run.
function mismatch({ type, minimum = -Infinity, enum: choices }: Field, value: unknown): string | undefined {
  if (choices) return choices.includes(value as string) ? undefined : `one of ${choices.join(', ')}`;
  if (type === 'array')
    return Array.isArray(value) && value.every((item) => typeof item === 'string') ? undefined : 'a list of texts';
  if (type !== 'integer' && type !== 'number')
    return type === undefined || typeof value === type ? undefined : `a ${type}`;
  const fits = (type === 'integer' ? Number.isInteger(value) : Number.isFinite(value)) && (value as number) >= minimum;
  return fits
    ? undefined
    : `a ${type === 'integer' ? 'whole ' : ''}number${minimum === -Infinity ? '' : ` from ${minimum} up`}`;
}
