import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../../support/project.js';
import { $, withGraph } from './support.js';

const server = { command: 'node', args: [fileURLToPath(new URL('fixtures/tool-server.mjs', import.meta.url))] };
const calling = (step, options) =>
  withGraph({ mcp: { local: server }, steps: [{ id: 't', server: 'local', ...step }] }, options);

test('the output is the structured result, and is not asked for twice', async () => {
  const h = await calling({ tool: 'add', args: { a: 1, b: $('1 + 1') } });
  expect((await h.start()).output).toEqual({ sum: 3 });
  expect((await h.sdk.resume('r')).counts).toMatchObject({ ran: 0, reused: 1 });
});

test('a server gets only the secrets that it is given', async () => {
  const env = { ONE_TOKEN: 'made-up-token-1', TWO_TOKEN: 'made-up-token-2' };
  const h = await calling(
    { tool: 'env', args: { names: Object.keys(env) }, server: { ...server, env: { ONE_TOKEN: $('env.ONE_TOKEN') } } },
    { env },
  );
  expect((await h.start()).output).toBe('ONE_TOKEN');
});

test.each([
  ['broken', 'out of paper'],
  ['crash', 'the drum is gone'],
])('%s is a failure', async (tool, words) => {
  const h = await calling({ tool });
  expect((await h.start()).error).toMatchObject({ code: 'TOOL_FAILED', message: expect.stringContaining(words) });
});

test('a server that hangs is ended', async () => {
  const h = await calling({ tool: 'hang', timeout: '2s' });
  expect((await h.start()).error.code).toBe('TIMEOUT');
  expect(isAlive(h.read('server.pid'))).toBe(false);
});

test('a server can be a URL', async () => {
  const http = createServer(async (request, response) => {
    const { id, method, params } = JSON.parse((await request.toArray()).join('') || '{}');
    if (id === undefined) return response.writeHead(request.method === 'POST' ? 202 : 405).end();
    const result =
      method === 'initialize'
        ? {
            protocolVersion: params.protocolVersion,
            capabilities: { tools: {} },
            serverInfo: { name: 'h', version: '1' },
          }
        : { content: [{ type: 'text', text: `${params.name} for ${request.headers['x-team']}` }] };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
  await new Promise((resolve) => http.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void http.close());
  const h = await calling({
    tool: 'greet',
    server: { url: `http://127.0.0.1:${http.address().port}`, headers: { 'x-team': 'blue' } },
  });
  expect((await h.start()).output).toBe('greet for blue');
});

test('a search whose limit is no number fails, and does not find nothing', async () => {
  const h = await withGraph({ steps: [{ id: 'web', searchWeb: 'kites', limit: $('"some"') }] });
  expect((await h.start({ mock: true })).error.message).toContain(
    'limit must be a whole number from 1 up, but got "some"',
  );
});
