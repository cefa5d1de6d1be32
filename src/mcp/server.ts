import { isInputRequiredResult, Server } from '@modelcontextprotocol/server';
import { badUsage, toErrorData } from '../core/errors.ts';
import { didYouMean } from '../core/suggest.ts';
import type { Store } from '../operations/context.ts';
import { ownVersion } from '../workspace/shipped.ts';
import { bounded } from './bounded.ts';
import type { Tool } from './tool.ts';

/** The SDK's plain server leaves the checking of input to the operations, so that errors are the same everywhere. */
export function createServer(tools: Record<string, Tool>, store: Store, instructions: string): Server {
  const server = new Server({ name: 'cairn', version: ownVersion() }, { capabilities: { tools: {} }, instructions });

  server.setRequestHandler('tools/list', () => ({
    tools: Object.entries(tools).map(([name, { description, fields, required, annotations }]) => ({
      name,
      description,
      inputSchema: { type: 'object', properties: fields as {}, required: [...required], additionalProperties: false },
      annotations,
    })),
  }));

  server.setRequestHandler('tools/call', async ({ params: { name, arguments: input = {} } }, { mcpReq }) => {
    try {
      if (!Object.hasOwn(tools, name))
        throw badUsage(`There is no tool "${name}".`, didYouMean(name, Object.keys(tools)));
      const result = await tools[name]!.call(input, { store, server, request: mcpReq });
      if (isInputRequiredResult(result)) return result;
      return { content: bounded(result).map((text) => ({ type: 'text', text })) };
    } catch (thrown) {
      const [text] = bounded({ error: toErrorData(thrown, 'INTERNAL') });
      return { isError: true, content: [{ type: 'text', text }] };
    }
  });
  return server;
}
