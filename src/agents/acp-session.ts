import * as acp from '@agentclientprotocol/sdk';
import { NO_USAGE } from '../core/usage.ts';
import type { Agent, McpServer, Turn, TurnContext } from './agent.ts';
import { classify } from './failures.ts';
import { appendBounded } from './lines.ts';
import type { Outcome } from './program.ts';
import { trackProgress } from './progress.ts';
import { asPlainText, promptWithSystem, unsupported } from './settings.ts';

type Connection = acp.ClientContext;
type Options = acp.SessionConfigOption[] | null | undefined;

/** Not yet in the protocol, but servers send it. */
interface Tokens {
  inputTokens: number;
  outputTokens: number;
  cachedReadTokens?: number | null;
  cachedWriteTokens?: number | null;
}

const AUTH_REQUIRED = -32000;
const READING_TOOLS = ['read', 'search', 'fetch', 'think'];
/** Copilot's and Codex's servers end a failed turn as a success, with no usage and the error as its text. */
const DISGUISED_ERROR =
  /^\s*((Info|Warning): [^]*)?(Error: |unexpected status \d{3}|exceeded retry limit|stream disconnected|\{"error":)/;

/** Opens or continues a session, and sends one prompt. */
export async function converse(agent: Agent, stream: acp.Stream, turn: Turn, context: TurnContext): Promise<Outcome> {
  const progress = trackProgress(agent, context);
  let text = '';
  let costUsd: number | null = null;
  // Loading a session replays its history.
  let isPrompted = false;

  const onUpdate = (update: acp.SessionUpdate) => {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      if (!text) progress.activity('Writing');
      text = appendBounded(agent.name, text, update.content.text);
    }
    if (update.sessionUpdate === 'tool_call') text = '';
    if ((update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') && update.title) {
      progress.activity(update.title);
    }
    if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD') costUsd = update.cost.amount;
  };

  const exchange = async (server: Connection): Promise<Outcome> => {
    const { sessionId, configOptions } = await openSession(agent, server, turn, context);
    progress.session(sessionId);
    const choose = async (options: Options, category: string, value: string | undefined) => {
      if (value === undefined) return options;
      const configId = findOption(agent, options, category, value);
      return (
        await server.request<acp.SetSessionConfigOptionResponse>('session/set_config_option', {
          sessionId,
          configId,
          value,
        })
      ).configOptions;
    };
    await choose(await choose(configOptions, 'model', turn.model), 'thought_level', turn.effort);

    const prompt = [{ type: 'text' as const, text: asPlainText(await promptWithSystem(turn)) }];
    isPrompted = true;
    const response: acp.PromptResponse & { usage?: Tokens | null } = await server.request('session/prompt', {
      sessionId,
      prompt,
    });
    const { stopReason, usage } = response;
    if (usage) {
      const inputTokens = usage.inputTokens + (usage.cachedReadTokens ?? 0) + (usage.cachedWriteTokens ?? 0);
      progress.used({ inputTokens, outputTokens: usage.outputTokens, costUsd: null });
    }
    if (stopReason === 'refusal') return { message: text, code: 'AGENT_REFUSED' };
    if (stopReason !== 'end_turn') return { message: `It stopped with "${stopReason}"`, code: 'AGENT_FAILED' };
    return !usage && DISGUISED_ERROR.test(text) ? { message: text } : { text };
  };

  try {
    return await acp
      .client({ name: 'cairn' })
      .onRequest('session/request_permission', ({ params }) => {
        // "Always" would be saved in the user's own settings.
        const wanted = mayUse(params.toolCall.kind, context) ? 'allow_once' : 'reject_once';
        const option = params.options.find(({ kind }) => kind === wanted);
        if (option?.kind !== 'allow_once') progress.denied(params.toolCall.title ?? 'tool');
        return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
      })
      .onNotification('session/update', ({ params }) => void (isPrompted && onUpdate(params.update)))
      .connectWith(stream, exchange);
  } catch (error) {
    if (!(error instanceof acp.RequestError)) throw error;
    const message = error.data ? `${error.message} ${JSON.stringify(error.data)}` : error.message;
    return {
      message,
      status: error.code > 0 ? error.code : undefined,
      code: error.code === AUTH_REQUIRED ? 'AGENT_AUTH' : undefined,
    };
  } finally {
    // The cost is the whole session's.
    progress.usedInAll({ ...NO_USAGE, costUsd }, turn.session?.usage);
  }
}

function mayUse(
  toolKind: string | null | undefined,
  { env: { CAIRN_ACP_PERMISSIONS: policy = 'allow' } }: TurnContext,
) {
  return policy === 'allow' || (policy === 'reads-only' && READING_TOOLS.includes(toolKind ?? ''));
}

async function openSession(agent: Agent, server: Connection, turn: Turn, { cwd, env }: TurnContext) {
  const { agentCapabilities: can = {} } = await server.request('initialize', {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  if (env.CAIRN_ACP_AUTH_METHOD) await server.request('authenticate', { methodId: env.CAIRN_ACP_AUTH_METHOD });
  const mcpServers = Object.entries(turn.mcp ?? {}).map(([name, mcp]) => mcpServer(name, mcp));
  if (!can.mcpCapabilities?.http && mcpServers.some((mcp) => 'url' in mcp)) {
    throw unsupported(agent.name, 'MCP servers over HTTP', 'Give the server as a `command`.');
  }
  if (!turn.session) return server.request('session/new', { cwd, mcpServers });

  const params = { sessionId: turn.session.id, cwd, mcpServers };
  try {
    const method = can.sessionCapabilities?.resume ? 'session/resume' : 'session/load';
    const opened = await server.request<acp.LoadSessionResponse>(method, params);
    return { ...opened, sessionId: params.sessionId };
  } catch (error) {
    if (!(error instanceof acp.RequestError) || error.code === AUTH_REQUIRED) throw error;
    throw classify(agent, { code: 'AGENT_SESSION_LOST', message: error.message });
  }
}

/** Which options a server has is known only once it runs, but still before anything is spent. */
function findOption(agent: Agent, options: Options, category: string, value: string): string {
  const option = options?.find((candidate) => candidate.category === category);
  if (option) return option.id;
  const name = category === 'model' ? 'model' : 'effort';
  throw unsupported(agent.name, `${name} "${value}"`, `Remove \`${name}\`, and set it in the server's command line.`);
}

function mcpServer(name: string, server: McpServer): acp.McpServer {
  const pairs = (values = {}) => Object.entries<string>(values).map(([name, value]) => ({ name, value }));
  if ('url' in server) return { type: 'http', name, url: server.url, headers: pairs(server.headers) };
  return { name, command: server.command, args: server.args ?? [], env: pairs(server.env) };
}
