import type { OperationName, Operations, ResultOf } from '../../src/operations/index.ts';
import { signal, storedSignal } from './signal.ts';

export type InputOf<Name extends OperationName> = Parameters<Operations[Name]['handle']>[0];

export const token = storedSignal('cairn.token');
export const isConnected = signal(true);

/** A refusal, as the server words it. The code `OFFLINE` means that no answer came. */
export class ApiError extends Error {
  readonly code: string;
  readonly hint: string | undefined;

  constructor({ code, message, hint }: { code: string; message: string; hint?: string }) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

interface Options {
  /** With it, the request is a POST. */
  body?: object;
  signal?: AbortSignal;
  /** In place of the token that is signed in. */
  as?: string;
}

async function send(path: string, { body, signal: abort, as = token.get() ?? '' }: Options = {}) {
  const response = await fetch(path, {
    method: body ? 'POST' : 'GET',
    headers: { Authorization: `Bearer ${as}` },
    body: body && JSON.stringify(body),
    signal: abort,
  }).catch(() => abort?.throwIfAborted());
  // A proxy answers for a server that is gone.
  if (!response || response.status > 500) {
    isConnected.set(false);
    throw new ApiError({ code: 'OFFLINE', message: 'Cairn does not answer.', hint: '`cairn ui` starts it again.' });
  }
  isConnected.set(true);
  if (response.ok) return response;
  if (response.status === 401 && as === token.get()) token.set(null);
  throw new ApiError(await response.json());
}

export async function request<Result>(path: string, options?: Options): Promise<Result> {
  return (await send(path, options)).json();
}

/** Performs an operation. A list comes whole, however many pages it takes. */
export async function perform<Name extends OperationName>(name: Name, body: InputOf<Name>, abort?: AbortSignal) {
  const pages = [];
  for (let path: string | undefined = `/operations/${name}`; path;) {
    const response: Response = await send(path, { body, signal: abort });
    pages.push(await response.json());
    path = /<(.+)>; rel="next"/.exec(response.headers.get('Link') ?? '')?.[1];
  }
  return (pages.length === 1 ? pages[0] : pages.flat()) as ResultOf<Name>;
}

/** A template tag that keeps each value one part of the address. */
export function address(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}
