import { once } from 'node:events';
import { createServer } from 'node:http';
import { networkInterfaces } from 'node:os';
import { text } from 'node:stream/consumers';
import { LLMock } from '@copilotkit/aimock';
import { cleanUp } from './clean-up.js';

/** What each scripted answer says that it used. */
export const TOKENS = { inputTokens: 1000, outputTokens: 50 };

const ERROR_TYPES = { 400: 'invalid_request_error', 401: 'authentication_error', 429: 'rate_limit_error' };

/**
 * A model server on loopback, for the current test. `script(request)` gives, or promises, one of:
 * a text, `{ tool, input }` or a list of those, or `{ status, message }` for an HTTP error.
 *
 * A request has `text` (all of its messages), `prompt` (its last user message), `toolResults`, `tools` (their names),
 * and `body`, the request in the form of OpenAI's chat completions. `model.requests` keeps them all, and
 * `model.bodies` keeps them as they were sent.
 */
export async function startModel(script) {
  if (Object.keys(networkInterfaces()).some((name) => name !== 'lo')) {
    throw new Error('Real agents run only where loopback is the whole network: use `npm run test:real`.');
  }
  const requests = [];
  const server = new LLMock({ port: 0, chunkSize: 4096 });
  server.addFixture({
    match: { predicate: () => true },
    async response(body) {
      const request = describe(body);
      requests.push(request);
      return toFixture(await script(request));
    },
  });
  await server.start();
  const bodies = [];
  const front = createServer((request, response) =>
    relay(server.url, bodies, request, response).catch(() => response.destroy()),
  );
  await once(front.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => {
    front.close().closeAllConnections();
    void server.stop();
  });
  return { url: `http://127.0.0.1:${front.address().port}`, requests, bodies };
}

/** aimock keeps only part of a request, and cannot name a tool's namespace. Here `space::tool` does. */
async function relay(url, bodies, request, response) {
  const body = request.method === 'POST' ? await text(request) : undefined;
  if (body) bodies.push(body);
  const answer = await fetch(url + request.url, { method: request.method, body });
  const events = (await answer.text()).replaceAll(/"name":"(\w+)::/g, '"namespace":"$1","name":"');
  response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') ?? 'text/plain' }).end(events);
}

/** An answer that never comes. */
export const silence = () => new Promise(() => {});

function describe(body) {
  const textOf = ({ content }) =>
    Array.isArray(content) ? content.map((part) => part.text).join('\n') : (content ?? '');
  const from = (role) => body.messages.filter((message) => message.role === role).map(textOf);
  return {
    body,
    text: body.messages.map(textOf).join('\n'),
    prompt: from('user').at(-1) ?? '',
    toolResults: from('tool'),
    tools: (body.tools ?? []).map((tool) => (tool.function ?? tool.custom).name),
  };
}

function toFixture(answer) {
  if (answer.status) {
    const { status, message = `Scripted error ${status}`, type = ERROR_TYPES[status] ?? 'api_error' } = answer;
    return { status, error: { message, type } };
  }
  const { inputTokens: input, outputTokens: output } = TOKENS;
  const usage = {
    input_tokens: input,
    output_tokens: output,
    prompt_tokens: input,
    completion_tokens: output,
    promptTokenCount: input,
    candidatesTokenCount: output,
  };
  if (typeof answer === 'string') return { content: answer, usage };
  return {
    toolCalls: [answer].flat().map(({ tool, input }) => ({ name: tool, arguments: JSON.stringify(input) })),
    usage,
  };
}
