import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { toErrorData } from '../core/errors.ts';
import type { Destination } from './settings.ts';

const TIMEOUT_MS = 10_000;

/** Throws what went wrong, as the end of a sentence about the address. */
export async function post({ kind, url, headers }: Destination, data: object, stop?: AbortSignal): Promise<void> {
  const json = JSON.stringify(data);
  const isZipped = kind === 'traces';
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json', ...(isZipped && { 'content-encoding': 'gzip' }) },
    body: isZipped ? await promisify(gzip)(json) : json,
    // A header of any name may be a secret, and would follow a redirect.
    redirect: 'manual',
    signal: AbortSignal.any(stop ? [stop, timeout] : [timeout]),
  }).catch((error: Error) => {
    if (stop?.aborted || timeout.aborted) throw new Error('did not answer in time');
    const cause = Object(error.cause ?? error);
    throw new Error(`cannot be reached (${cause.code ?? toErrorData(cause).message})`);
  });
  await response.body?.cancel();
  if (response.ok) return;
  const isRefused = response.status === 401 || response.status === 403;
  throw new Error(
    `${isRefused ? `refused the ${isZipped ? 'headers' : 'token'} with` : 'answered'} ${response.status}`,
  );
}
