import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Destination } from './settings.ts';

/** Throws what went wrong, as the end of a sentence about the address. */
export async function post({ kind, url, headers }: Destination, data: object, signal: AbortSignal): Promise<void> {
  const isZipped = kind === 'traces';
  const body = isZipped ? await promisify(gzip)(JSON.stringify(data)) : JSON.stringify(data);
  // `fetch` is slow to load, and would take a secret header along a redirect.
  const { request } = url.startsWith('https:') ? await import('node:https') : await import('node:http');
  const sent = request(url, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json', ...(isZipped && { 'content-encoding': 'gzip' }) },
    signal,
  });
  const [response] = await once(sent.on('error', () => {}).end(body), 'response').catch(({ code, message }) => {
    throw new Error(signal.aborted ? 'did not answer in time' : `cannot be reached (${code ?? message})`);
  });
  const { statusCode = 0 } = (response as IncomingMessage).resume();
  if (statusCode >= 200 && statusCode < 300) return;
  const isRefused = statusCode === 401 || statusCode === 403;
  throw new Error(`${isRefused ? `refused the ${isZipped ? 'headers' : 'token'} with` : 'answered'} ${statusCode}`);
}
