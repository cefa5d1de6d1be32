import { join } from 'node:path';
import type { Environment, Sandbox, Turn, TurnContext } from './agent.ts';
import { jsonCliAgent, type Launch, type Reader } from './json-cli.ts';
import type { Outcome } from './program.ts';
import type { Progress } from './progress.ts';
import { billedKey, homeOf, providerCredentials } from './providers.ts';
import { checkSettings, flag, readSettings, scratchFile, systemText } from './settings.ts';
import { WRITE_DENIED, writeGuard } from './write-guard.ts';

interface Message {
  role: string;
  content: { type: string; text?: string }[];
  usage: { input: number; output: number; cacheRead: number; cacheWrite: number; cost: { total: number } };
  stopReason: string;
  errorMessage?: string;
}

type Event =
  | { type: 'session'; id: string }
  | { type: 'message_end'; message: Message }
  | { type: 'tool_execution_start'; toolName: string; args: unknown }
  | { type: 'tool_execution_end'; toolName: string; isError: boolean; result: Pick<Message, 'content'> }
  | { type: 'auto_retry_start'; errorMessage: string; delayMs: number }
  | { type: 'agent_settled' };

const READ_TOOLS = ['read', 'grep', 'find', 'ls'];

export const pi = jsonCliAgent<Event>({
  name: 'pi',
  program: { command: 'pi', install: 'npm install -g @earendil-works/pi-coding-agent' },
  login: 'Run `pi` and enter /login, or set the key of the provider and name the model as provider/model.',
  credentials,
  billing: (env, model) => billedKey(env, credentials(model, env)),
  check: (settings) => checkSettings('pi', settings, ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']),
  launch,
  reader,
});

async function launch(turn: Turn, context: TurnContext): Promise<Launch> {
  const { sandbox = 'workspace-write', mcp = {} } = turn;
  const system = await systemText(turn);
  const needsExtension = sandbox === 'workspace-write' || Object.keys(mcp).length > 0;
  return {
    args: [
      // No flag hides a single skill. With its own folder, a session is found from any workspace.
      ...['--print', '--mode', 'json', '--no-skills', '--session-dir', join(context.stateDir, 'pi')],
      ...tools(sandbox, Object.keys(mcp)),
      ...(turn.instructions === false ? ['--no-context-files'] : []),
      ...flag('--extension', needsExtension && (await scratchFile(context, 'cairn.js', extension(turn, context)))),
      ...flag('--append-system-prompt', system && (await scratchFile(context, 'system.md', system))),
      ...flag('--model', turn.model),
      ...flag('--thinking', turn.effort),
      ...flag('--session', turn.session?.id),
    ],
    stdin: turn.prompt,
  };
}

function tools(sandbox: Sandbox, servers: string[]): string[] {
  if (sandbox === 'none') return [];
  if (sandbox === 'locked-down') return ['--no-tools', '--no-mcp'];
  const edit = sandbox === 'readonly' ? [] : ['edit', 'write'];
  const list = [...READ_TOOLS, ...edit, ...servers.map((name) => `mcp__${name.replaceAll('-', '_')}__*`)];
  return ['--tools', list.join(','), ...(servers.length > 0 ? [] : ['--no-mcp'])];
}

/** pi has no flag that adds an MCP server, and its edit tools write anywhere. */
function extension({ sandbox, mcp = {} }: Turn, { cwd }: TurnContext): string {
  return writeGuard(
    cwd,
    `
export default function (pi) {
  for (const [name, server] of ${JSON.stringify(Object.entries(mcp))}) {
    pi.registerMcpServer(name, { ...server, exposure: 'direct' });
  }
  pi.on('tool_call', ({ toolName, input }) => {
    if (${sandbox === 'none'} || !['write', 'edit'].includes(toolName)) return;
    const reason = refusal(input.path);
    if (reason) return { block: true, reason };
  });
}`,
  );
}

function reader(progress: Progress): Reader<Event> {
  let last: Outcome | undefined;
  return {
    event(event) {
      switch (event.type) {
        case 'session':
          return progress.session(event.id);
        case 'tool_execution_start':
          return progress.tool(event.toolName, event.args);
        case 'tool_execution_end': {
          const error = event.isError ? textOf(event.result) : '';
          if (WRITE_DENIED.test(error) || /^Tool \S+ not found/.test(error)) progress.denied(event.toolName);
          return;
        }
        case 'auto_retry_start':
          return progress.retrying({ message: event.errorMessage });
        case 'message_end': {
          if (event.message.role !== 'assistant') return;
          const { usage, stopReason, errorMessage = `It stopped with "${stopReason}"` } = event.message;
          const inputTokens = usage.input + usage.cacheRead + usage.cacheWrite;
          progress.used({ inputTokens, outputTokens: usage.output, costUsd: usage.cost.total });
          // pi exits with 0 after a failed request.
          last = stopReason === 'stop' ? { text: textOf(event.message) } : { message: errorMessage };
          return stopReason === 'error' ? undefined : progress.activity(textOf(event.message));
        }
        case 'agent_settled':
          return last;
      }
    },
  };
}

function textOf({ content }: Pick<Message, 'content'>): string {
  return content.map((block) => block.text ?? '').join('');
}

/** The usual keys of the provider, and the variables that the user's definition of it names. */
function credentials(model: string | undefined, env: Environment): string[] {
  const dir = env.PI_CODING_AGENT_DIR ?? join(homeOf(env), '.pi/agent');
  const { defaultProvider } = readSettings<{ defaultProvider?: string }>(join(dir, 'settings.json'));
  const { providers } = readSettings<{ providers?: Record<string, object> }>(join(dir, 'models.json'));
  const provider = model?.includes('/') ? model.split('/')[0] : defaultProvider;
  const named = JSON.stringify(providers?.[provider ?? ''] ?? '').match(/(?<=\$\{?)\w+/g) ?? [];
  return [...providerCredentials(provider), ...named];
}
