import type * as acp from '@agentclientprotocol/sdk';
import { acpPiece } from '../event-log.ts';
import { parseObject } from '../lines.ts';
import type { Outcome } from '../program.ts';
import type { Call, Channel, Server } from './mode.ts';

/** What a server sends about a session. A listener answers a request for permission with `true`, or refuses it. */
export type Message =
  | { method: 'session/update'; params: acp.SessionNotification }
  | { method: 'session/request_permission'; params: acp.RequestPermissionRequest };

export interface Response {
  result?: acp.PromptResponse & { usage?: { inputTokens: number; outputTokens: number; thoughtTokens?: number } };
  error?: { code: number; message: string; data?: unknown };
}

interface Dialect {
  /** For `clientCapabilities._meta`. */
  wishes?: object;
  /** `say` sends a prompt and waits for the end of the agent's work on it. */
  prompt(call: Call, say: (text: string) => Promise<Response>): Promise<Outcome>;
}

/** As servers, these CLIs tell the model that a person is there, and to ask before larger work. */
const UNATTENDED = 'You work unattended: nobody can answer a question or approve a plan. Decide, and finish the task.';

/**
 * The Agent Client Protocol, for many sessions at once. The protocol's SDK hands over notifications later than
 * responses, and here their order decides which text is the answer.
 */
export async function connectAcp(channel: Channel, cwd: string, { wishes, prompt }: Dialect): Promise<Server> {
  const waiting = new Map<unknown, (response: Response) => void>();
  let lastId = 0;
  const send = (message: object) => channel.write(JSON.stringify({ jsonrpc: '2.0', ...message }));
  const ask = (method: string, params: object) =>
    new Promise<Response>((resolve) => {
      waiting.set(++lastId, resolve);
      send({ id: lastId, method, params });
    });
  const request = async <Result>(method: string, params: object) => {
    const { result, error } = await ask(method, params);
    if (error) throw new Error(error.message);
    return result as Result;
  };

  channel.onLine((line) => {
    const { id, ...message } = parseObject<{ id?: unknown } & (Message | Response)>(line) ?? {};
    if (!('method' in message)) {
      waiting.get(id)?.(message);
      return void waiting.delete(id);
    }
    const isAllowed = channel.deliver(message.params?.sessionId, message, acpPiece(message)) === true;
    if (message.method === 'session/request_permission') {
      // "Always" would be saved in the user's own settings.
      const option = message.params.options.find(({ kind }) => kind === (isAllowed ? 'allow_once' : 'reject_once'));
      const outcome = option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
      send({ id, result: { outcome } });
    } else if (id !== undefined) send({ id, error: { code: -32601, message: 'Method not found' } });
  });

  const { agentCapabilities: can } = await request<acp.InitializeResponse>('initialize', {
    protocolVersion: 1,
    clientCapabilities: { _meta: wishes },
  });
  return {
    async open(sessionId) {
      const params = { sessionId, cwd, mcpServers: [] };
      const opened = await request<acp.NewSessionResponse>(sessionId ? 'session/load' : 'session/new', params);
      return sessionId ?? opened.sessionId;
    },
    prompt: (call) =>
      prompt(call, (said) => {
        call.signal.throwIfAborted();
        const text = `<instructions>\n${UNATTENDED}\n</instructions>\n\n${said}`;
        return ask('session/prompt', { sessionId: call.session, prompt: [{ type: 'text', text }] });
      }),
    cancel: (sessionId) => send({ method: 'session/cancel', params: { sessionId } }),
    close: can?.sessionCapabilities?.close ? (sessionId) => request('session/close', { sessionId }) : undefined,
  };
}

/** Tells the call when its tools run, and gives the text that the update adds to the agent's message. */
export function follow(update: acp.SessionUpdate, call: Call): string {
  if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
    call.tool(update.toolCallId, update.status !== 'completed' && update.status !== 'failed');
  }
  return update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text' ? update.content.text : '';
}

export function failureOf({ result, error }: Response): Outcome | undefined {
  if (error) {
    const message = error.data ? `${error.message} ${JSON.stringify(error.data)}` : error.message;
    return { message, status: error.code > 0 ? error.code : undefined };
  }
  const reason = result?.stopReason;
  if (reason === 'end_turn') return undefined;
  return { message: `It stopped with "${reason}"`, code: reason === 'refusal' ? 'AGENT_REFUSED' : 'AGENT_FAILED' };
}
