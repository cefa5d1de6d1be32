import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'echo', version: '1.0.0' },
  }),
  ping: () => ({}),
  'tools/list': () => ({
    tools: [{ name: 'shout', description: 'Says the word', inputSchema: { type: 'object', properties: {} } }],
  }),
  'tools/call': (_params, word) => ({ content: [{ type: 'text', text: `The word is ${word}` }] }),
};

/** An MCP server with one tool, which says a word. Gives nothing for a notification. */
export function respond({ id, method, params }, word) {
  if (id === undefined) return undefined;
  const answer = results[method]
    ? { result: results[method](params, word) }
    : { error: { code: -32601, message: method } };
  return JSON.stringify({ jsonrpc: '2.0', id, ...answer });
}

/** Serves it over HTTP, with the word from a header, and gives the URL. */
export async function serveEcho() {
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const body = respond(await json(request), request.headers['x-word']);
    response.writeHead(body ? 200 : 202, { 'content-type': 'application/json' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}/mcp`;
}
