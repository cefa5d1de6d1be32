import { join } from 'node:path';
import { homeOf } from '../process/sandbox/paths.ts';
import type { Agent, Environment, Turn, TurnContext } from './agent.ts';
import { GUARD_DENIED, guardSource } from './guard.ts';
import { compileCache } from './homes.ts';
import { jsonCliAgent, type Launch, type Reader } from './json-cli.ts';
import type { Outcome } from './program.ts';
import type { Progress } from './progress.ts';
import { billedKey, providerCredentials } from './providers.ts';
import { checkSettings, flag, readSettings, scratchFile, systemText } from './settings.ts';
import { type Access, accessOf, toolNames } from './tools.ts';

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

const TOOLS = { read: ['read', 'grep', 'find', 'ls'], edit: ['edit', 'write'], shell: ['bash'] };

/** Its own tools read and write anywhere. */
const guard = ({ isWrapped }: Access) => `
function guard({ toolName, input }) {
  if (toolName === 'bash') return refuseCommand(input.command);
  if (${JSON.stringify(TOOLS.edit)}.includes(toolName)) return refuseWrite(input.path);
  if (${JSON.stringify(isWrapped ? [] : TOOLS.read)}.includes(toolName)) return refuseRead(input.path);
}`;

export const pi: Agent = jsonCliAgent<Event>({
  name: 'pi',
  program: { command: 'pi', install: 'npm install -g @earendil-works/pi-coding-agent' },
  login: 'Run `pi` and enter /login, or set the key of the provider and name the model as provider/model.',
  credentials,
  billing: (env, model) => billedKey(env, credentials(model, env)),
  check: (settings) => checkSettings('pi', settings, ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']),
  controls: { checksCommands: true },
  launch,
  reader,
});

async function launch(turn: Turn, context: TurnContext): Promise<Launch> {
  const servers = Object.keys(turn.mcp ?? {});
  const access = accessOf(pi, turn, context);
  const system = await systemText(turn);
  const needsExtension = access || servers.length > 0;
  return {
    args: [
      // No flag hides a single skill. With its own folder, a session is found from any workspace.
      ...['--print', '--mode', 'json', '--no-skills', '--session-dir', join(context.stateDir, 'pi/sessions')],
      ...(access ? tools(access, servers) : []),
      ...(turn.instructions === false ? ['--no-context-files'] : []),
      ...flag(
        '--extension',
        // It would send a `.js` file through a compiler, which takes 150 ms.
        needsExtension && (await scratchFile(context, 'cairn.mjs', extension(access, turn, context))),
      ),
      ...flag('--append-system-prompt', system && (await scratchFile(context, 'system.md', system))),
      ...flag('--model', turn.model),
      ...flag('--thinking', turn.effort),
      ...flag('--session', turn.session?.id),
    ],
    env: access?.isWrapped ? { NODE_COMPILE_CACHE: compileCache(context.env) } : {},
    stdin: turn.prompt,
  };
}

function tools(access: Access, servers: string[]): string[] {
  const list = [...toolNames(access, TOOLS), ...servers.map((name) => `mcp__${name.replaceAll('-', '_')}__*`)];
  return [
    ...(list.length > 0 ? ['--tools', list.join(',')] : ['--no-tools']),
    ...(servers.length > 0 ? [] : ['--no-mcp']),
  ];
}

/** pi has no flag that adds an MCP server. */
function extension(access: Access | undefined, { mcp = {} }: Turn, { cwd }: TurnContext): string {
  return `${access ? guardSource(access, cwd, guard(access)) : 'const guard = () => {};'}
export default function (pi) {
  for (const [name, server] of ${JSON.stringify(Object.entries(mcp))}) {
    pi.registerMcpServer(name, { ...server, exposure: 'direct' });
  }
  pi.on('tool_call', (call) => {
    const reason = guard(call);
    if (reason) return { block: true, reason };
  });
}`;
}

function reader(progress: Progress): Reader<Event> {
  let last: Outcome | undefined;
  return {
    pieceOf: ({ type }) => (typeof type === 'string' && type.endsWith('_update') ? '' : undefined),
    event(event) {
      switch (event.type) {
        case 'session':
          return progress.session(event.id);
        case 'tool_execution_start':
          return progress.tool(event.toolName, event.args);
        case 'tool_execution_end': {
          const error = event.isError ? textOf(event.result) : '';
          if (GUARD_DENIED.test(error) || /^Tool \S+ not found/.test(error)) progress.denied(event.toolName);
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
