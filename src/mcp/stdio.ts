import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { MAX_RESULT_LENGTH } from '../core/result.ts';
import type { Store } from '../operations/context.ts';
import { createServer } from './server.ts';
import { INSTRUCTIONS, TOOLS } from './tools.ts';

/** Serves until the client goes. Runs have processes of their own, and go on. */
export async function serveOnStdio(store: Store, input: Readable, output: Writable): Promise<void> {
  const transport = new StdioServerTransport(input, output, { maxBufferSize: 2 * MAX_RESULT_LENGTH });
  const served = serveStdio(() => createServer(TOOLS, store, INSTRUCTIONS), { transport });
  await Promise.race([once(input, 'end'), once(input, 'close'), once(input, 'pause')]);
  await served.close();
}
