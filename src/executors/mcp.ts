import {
  Client,
  ReadBuffer,
  serializeMessage,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import type { McpServer } from '../agents/agent.ts';
import { MAX_TIMER_MS } from '../core/duration.ts';
import { CairnError, toErrorData } from '../core/errors.ts';
import { MAX_RESULT_LENGTH } from '../core/result.ts';
import { startProcess } from '../process/run.ts';
import { type Site, withLog } from './local.ts';

/** How long a server may take to exit once its input is closed. */
const LINGER_MS = 1000;
const LAST_WORDS_LENGTH = 2000;

interface ToolCall {
  name: string;
  arguments: Record<string, unknown>;
}

/** Connects to a server, starting it if it is a program, calls one tool, and ends the connection. */
export function runTool(server: McpServer, call: ToolCall, site: Site) {
  if ('url' in server) {
    const transport = new StreamableHTTPClientTransport(new URL(server.url), {
      requestInit: { headers: server.headers },
    });
    return exchange(transport, call, site.signal);
  }
  return withLog(site, async (log) => {
    const stop = new AbortController();
    const incoming = new ReadBuffer({ maxBufferSize: MAX_RESULT_LENGTH });
    const logStderr = log.stream();
    let lastWords = '';
    const { stdin, exited } = startProcess({
      command: server.command,
      args: server.args ?? [],
      cwd: site.cwd,
      env: site.env,
      signal: AbortSignal.any([site.signal, stop.signal]),
      onStdout(text) {
        incoming.append(Buffer.from(text));
        for (let message; (message = incoming.readMessage());) transport.onmessage?.(message);
      },
      onStderr(text) {
        logStderr(text);
        lastWords = site.secrets.mask(lastWords + text).slice(-LAST_WORDS_LENGTH);
      },
    });
    const transport: Transport = {
      start: async () => {},
      send: async (message) => void stdin.write(serializeMessage(message)),
      close: async () => transport.onclose?.(),
    };
    const died = exited.then(({ exitCode, signal }) => {
      throw toolFailed(call, `its server ended with ${signal ?? `code ${exitCode}`}.\n${lastWords}`.trim());
    });
    try {
      return await Promise.race([exchange(transport, call, site.signal), died]);
    } finally {
      stdin.end();
      const linger = setTimeout(() => stop.abort(), LINGER_MS);
      await exited.catch(() => {});
      clearTimeout(linger);
      await transport.close();
    }
  });
}

async function exchange(transport: Transport, call: ToolCall, signal: AbortSignal) {
  const client = new Client({ name: 'cairn', version: '1' });
  // The step's own time limit is the only one.
  const options = { signal, timeout: MAX_TIMER_MS };
  try {
    await client.connect(transport, options);
    const { content, structuredContent, isError } = await client.callTool(call, options);
    const text = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
    if (isError) throw new Error(text);
    return { text, content, structured: structuredContent };
  } catch (error) {
    signal.throwIfAborted();
    throw toolFailed(call, toErrorData(error).message);
  } finally {
    await client.close();
  }
}

function toolFailed({ name }: ToolCall, reason: string): CairnError {
  return new CairnError('TOOL_FAILED', `The tool ${name} failed: ${reason}`);
}
