import { timingSafeEqual } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { serve } from '@hono/node-server';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { digest } from '../core/key.ts';
import { Store } from '../operations/context.ts';
import { boardTools } from './board-tools.ts';
import { createServer } from './server.ts';

const INSTRUCTIONS = 'The board holds what the steps of this run, other runs and people share.';

// The process that serves the board to one attempt. It reads its token, and prints its address.
void text(process.stdin).then((token) => {
  const store = new Store({});
  const handler = createMcpHandler(() => createServer(boardTools([]), store, INSTRUCTIONS));
  const hashOf = (header: string | null) => Buffer.from(digest(header ?? ''));
  const fetch = (request: Request) =>
    timingSafeEqual(hashOf(request.headers.get('authorization')), hashOf(`Bearer ${token}`))
      ? handler.fetch(request)
      : new Response(null, { status: 401 });
  serve({ fetch, hostname: '127.0.0.1', port: 0 }, ({ port }) =>
    process.stdout.write(`http://127.0.0.1:${port}/mcp\n`),
  );
});
