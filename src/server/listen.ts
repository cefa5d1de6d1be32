import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { badUsage, CairnError, hasCode, toErrorData } from '../core/errors.ts';
import type { Context } from '../operations/context.ts';
import type { ServeOptions } from '../operations/serve/index.ts';
import { tokensOf } from '../operations/tokens.ts';
import { isLoopback } from './access.ts';
import { createApp } from './app.ts';
import { Streams } from './stream.ts';

const DEFAULT_PORT = 4780;
const MIN_PUBLIC_TOKEN_LENGTH = 16;
/** How long the last answers get to reach their readers. */
const GRACE_MS = 2_000;

/** Opens the API. With `onlyRun` it is a guest in that run's process, and does not keep the process alive. */
export async function listen(options: ServeOptions, context: Context, onlyRun?: () => string) {
  const { host = '127.0.0.1', port: wanted = DEFAULT_PORT, token = randomUUID(), allowHost = [] } = options;
  checkToken(token, host);
  const tokens = await tokensOf(context.store);
  const server = createServer({ noDelay: true });
  try {
    await once(server.listen(wanted, host), 'listening');
  } catch (error) {
    const reason = hasCode(error, 'EADDRINUSE') ? 'the port is in use.' : toErrorData(error).message;
    throw new CairnError('CANNOT_LISTEN', `Cannot listen on ${host}, port ${wanted}: ${reason}`, {
      hint: 'Choose another with `--port N`. 0 picks a free one.',
    });
  }
  if (onlyRun) server.unref().on('connection', (socket) => socket.unref());

  const { port } = server.address() as AddressInfo;
  const baseUrl = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const session = {
    sessionId: randomUUID(),
    pid: process.pid,
    host,
    port,
    baseUrl,
    startedAt: new Date().toISOString(),
  };
  const [streams, closing] = [new Streams(), new AbortController()];
  const app = createApp({
    context: { ...context, signal: closing.signal },
    session,
    token,
    tokens,
    allowHost,
    streams,
    onlyRun,
  });
  // A workflow in this process must find the global Request and Response as they are.
  server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));

  async function close(): Promise<void> {
    const closed = once(server.close(), 'close');
    streams.close();
    const sweeper = setInterval(() => server.closeIdleConnections(), 10);
    const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
    await closed;
    clearInterval(sweeper);
    clearTimeout(deadline);
    closing.abort();
  }
  return { session, token, close };
}

function checkToken(token: string, host: string): void {
  const minimum = isLoopback(host) ? 1 : MIN_PUBLIC_TOKEN_LENGTH;
  if (host !== '' && token.length >= minimum && /^[!-~]+$/.test(token)) return;
  const problem =
    host === '' ? 'The host is empty.' : `On ${host}, a token needs ${minimum} or more ASCII characters, and no space.`;
  throw badUsage(problem, 'Leave it out, to get a safe one.');
}
