import { CairnError } from './errors.ts';

export const MAX_RESULT_LENGTH = 32 * 1024 * 1024;
const MAX_DEPTH = 200;

/**
 * A value as JSON text, or `undefined` for `undefined`. A step's result must be `exact`: the workflow gets it back
 * from the text, so anything that the trip would change is refused. Output and input only need to be printable.
 */
export function toJsonText(value: unknown, subject: string, { exact }: { exact: boolean }): string | undefined {
  const flaw = findFlaw(value, exact, 0);
  if (flaw) {
    throw new CairnError(
      'NOT_JSON',
      `The ${subject} is not JSON: ${subject}${flaw.path.slice(0, 80)} is ${flaw.what}.`,
      {
        hint: 'Use plain objects, arrays, strings, finite numbers, booleans and null.',
      },
    );
  }
  const text: string | undefined = JSON.stringify(value);
  if (text !== undefined && text.length > MAX_RESULT_LENGTH) throw tooLarge(subject);
  return text;
}

export function fromJsonText(text: string | undefined): unknown {
  return text === undefined ? undefined : JSON.parse(text);
}

export function tooLarge(subject: string): CairnError {
  return new CairnError('TOO_LARGE', `The ${subject} is over the limit of ${MAX_RESULT_LENGTH / 2 ** 20} MB.`, {
    hint: 'Write it to a file and pass the path on.',
  });
}

function findFlaw(value: unknown, exact: boolean, depth: number): { path: string; what: string } | undefined {
  const flaw = (what: string) => ({ path: '', what });
  if (typeof value === 'bigint' || typeof value === 'symbol' || typeof value === 'function') {
    return flaw(`a ${typeof value}`);
  }
  if (typeof value === 'number') return exact && !Number.isFinite(value) ? flaw(String(value)) : undefined;
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth > MAX_DEPTH) return flaw(`circular, or nested more than ${MAX_DEPTH} deep`);

  const isArray = Array.isArray(value);
  if (!isArray && !isPlain(value)) {
    if (!exact && 'toJSON' in value) return undefined;
    if (exact || Symbol.toStringTag in value) return flaw(`a ${value.constructor.name}`);
  }
  const keys = isArray ? undefined : Object.keys(value);
  for (let index = 0; index < (keys ?? (value as unknown[])).length; index++) {
    const key = keys?.[index] ?? index;
    const inner = findFlaw(Reflect.get(value, key), exact, depth + 1);
    if (inner) return { path: (isArray ? `[${key}]` : `.${key}`) + inner.path, what: inner.what };
  }
  return undefined;
}

function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
