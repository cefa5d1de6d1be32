import type { Json } from './json.ts';
import { placeOf } from './place.ts';
import { truncate } from './text.ts';

/** An error as the journal stores it and as `--json` prints it. */
export interface ErrorData {
  code: string;
  message: string;
  /** The next step, usually a command. */
  hint?: string;
  /** Where it happened, as `file:line:column`. */
  place?: string;
  details?: Record<string, Json | undefined>;
  /** The class of an error that Cairn did not make. */
  name?: string;
}

type ErrorExtras = Omit<ErrorData, 'code' | 'message'> & { cause?: unknown; stepKey?: string };

export class CairnError extends Error implements ErrorData {
  override name = 'CairnError';
  readonly code: string;
  declare hint?: string;
  declare place?: string;
  declare details?: ErrorData['details'];
  /** The step whose failure this is. */
  declare stepKey?: string;

  constructor(code: string, message: string, { cause, ...extras }: ErrorExtras = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    Object.assign(this, extras);
  }

  toJSON(): ErrorData {
    return toErrorData(this);
  }
}

const MAX_MESSAGE_LENGTH = 20_000;

export function toErrorData(thrown: unknown, defaultCode = 'ERROR'): ErrorData {
  const error: Partial<CairnError> = Object(thrown);
  const message = typeof error.message === 'string' ? error.message : describeValue(thrown);
  const own = thrown instanceof CairnError;
  return {
    code: typeof error.code === 'string' ? error.code : defaultCode,
    message: truncate(message, MAX_MESSAGE_LENGTH),
    hint: own ? error.hint : undefined,
    place: (own ? error.place : undefined) ?? placeOf(error),
    details: own ? error.details : undefined,
    name: typeof error.name === 'string' && error.name !== 'CairnError' ? error.name : undefined,
  };
}

export function fromErrorData({ code, message, name = 'CairnError', ...rest }: ErrorData, stepKey?: string) {
  return new CairnError(code, message, { ...rest, name, stepKey });
}

export function badUsage(message: string, hint: string): CairnError {
  return new CairnError('BAD_USAGE', message, { hint });
}

export function hasCode(thrown: unknown, ...codes: string[]): boolean {
  return codes.includes(Object(thrown).code);
}

/** The steps whose failures led to `thrown`, however the workflow wrapped them. */
export function blamedSteps(thrown: unknown, seen = new Set<unknown>()): string[] {
  if (!(thrown instanceof Error) || seen.has(thrown)) return [];
  seen.add(thrown);
  const own = thrown instanceof CairnError && thrown.stepKey ? [thrown.stepKey] : [];
  const causes: unknown[] = [thrown.cause, ...(thrown instanceof AggregateError ? thrown.errors : [])];
  return [...own, ...causes.flatMap((cause) => blamedSteps(cause, seen))];
}

/** A short rendering of any value, for messages that say what arrived. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return value;
  return process.getBuiltinModule('node:util').inspect(value, { depth: 1, maxStringLength: 80, breakLength: Infinity });
}
