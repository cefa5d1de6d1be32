import { CairnError, toErrorData } from '../core/errors.ts';

export const FAILURES = {
  400: 'invalid_body',
  401: 'unauthorized',
  403: 'forbidden',
  404: 'not_found',
  409: 'conflict',
  413: 'too_large',
  429: 'too_many_requests',
  500: 'internal_error',
} as const;

type Status = keyof typeof FAILURES;

/** Any other error of Cairn's is a fault in the request. */
const STATUS_OF_CODE: [RegExp, Status][] = [
  [/^UNAUTHORIZED$|SIGNATURE/, 401],
  [/^(?:FORBIDDEN|NOT_ALLOWED)$/, 403],
  [/^UNKNOWN_(?!AGENT)/, 404],
  [/CONFLICT$|^STALE_|^(?:NO_WAIT|WAIT_CLOSED|RUN_ACTIVE|RUN_CANCELLED|AMBIGUOUS_STEP|NO_SOURCE)$/, 409],
  [/_TOO_LARGE$/, 413],
  [/^TOO_MANY_EVENTS$/, 429],
  [/^STORE_|^(?:DISK_FULL|INTERNAL)$/, 500],
];

/** The error as every other interface gives it, with the word for its status as `error`. */
export function failure(thrown: unknown): Response {
  const data = toErrorData(thrown, 'INTERNAL');
  const status =
    thrown instanceof CairnError ? (STATUS_OF_CODE.find(([code]) => code.test(data.code))?.[1] ?? 400) : 500;
  const headers: Record<string, string> = status === 401 ? { 'WWW-Authenticate': 'Bearer' } : {};
  return Response.json({ error: FAILURES[status], ...data }, { status, headers });
}
