import type { Agent, Environment, McpServer, Turn, TurnContext } from './agent.ts';
import { classify, type Failure } from './failures.ts';
import { makeGeminiHome, readGeminiSettings } from './gemini-home.ts';
import { GUARD_DENIED, guardHooks, guardsCommands } from './guard.ts';
import { jsonCliAgent, type Launch, type Reader } from './json-cli.ts';
import { appendBounded } from './lines.ts';
import type { Command } from './program.ts';
import type { Progress } from './progress.ts';
import { billedKey, VERTEX_CREDENTIALS } from './providers.ts';
import { checkSettings, flag, mapValues, OWN_SKILL, promptWithSystem, scratchFile, unsupported } from './settings.ts';
import { type Access, accessOf, toolNames } from './tools.ts';

type Event =
  | { type: 'init'; session_id: string }
  | { type: 'message'; role: string; content: string }
  | { type: 'tool_use'; tool_id: string; tool_name: string; parameters: unknown }
  | { type: 'tool_result'; tool_id: string; error?: { type: string; message: string } }
  | { type: 'error'; severity: string; message: string }
  | {
      type: 'result';
      status: string;
      error?: { message: string };
      stats?: { input_tokens: number; output_tokens: number; total_tokens: number };
    };

export const TOOLS = {
  read: ['read_file', 'read_many_files', 'list_directory', 'glob', 'grep_search', 'activate_skill'],
  edit: ['write_file', 'replace'],
  web: ['web_fetch', 'google_web_search'],
  shell: ['run_shell_command'],
};
const WHOLE_SHELL = 'allowRedirection = true\nallowCommandSubstitution = true';
/** It cuts off the rest, and goes on. */
const MAX_STDIN_BYTES = 8 * 2 ** 20;
/** With a full context it sends nothing and claims success, or exits before it has printed even that. */
export const OVERFLOW: Failure = { code: 'AGENT_CONTEXT_OVERFLOW', message: 'it stopped without an answer' };

export const gemini: Agent = jsonCliAgent<Event>({
  name: 'gemini',
  program: { command: 'gemini', install: 'npm install -g @google/gemini-cli' },
  login: 'Run `gemini` and sign in, or set GEMINI_API_KEY.',
  credentials: (_model, env) => credentials(env),
  billing: (env) => billedKey(env, credentials(env)),
  check(settings) {
    checkSettings('gemini', settings, []);
    if (settings.instructions === false) {
      throw unsupported(
        'gemini',
        '`instructions: false`',
        'It always loads GEMINI.md. Remove the option, or use another agent.',
      );
    }
  },
  controls: { checksCommands: true },
  launch,
  reader,
  warm: async () => (await import('./warm/gemini.ts')).warmGemini,
});

async function launch(turn: Turn, context: TurnContext): Promise<Launch> {
  const access = accessOf(gemini, turn, context);
  const prompt = await promptWithSystem(turn);
  // `@path` attaches a file of the workspace. The escape stays in the text, so it is used only where reading is barred.
  const stdin = access?.read === false ? prompt.replaceAll(/(?<!\\)@/g, '\\@') : prompt;
  if (Buffer.byteLength(stdin) > MAX_STDIN_BYTES) {
    throw classify(gemini, { code: 'AGENT_CONTEXT_OVERFLOW', message: 'it reads at most 8 MB' });
  }
  const guards = access ? await guardHooks(access, TOOLS, context) : [];
  const { args, env } = await geminiProgram(turn, context, { guards });
  return { args: ['--output-format', 'stream-json', ...args, ...flag('--resume', turn.session?.id)], env, stdin };
}

/** The program with the step's settings and limits. Its tools are checked by `guards`, and it `asks` before some. */
export async function geminiProgram(
  turn: Turn,
  context: TurnContext,
  { guards = [], asks = [] }: { guards?: object[]; asks?: string[] },
): Promise<Command> {
  const { mcp = {} } = turn;
  const access = accessOf(gemini, turn, context);
  const own = readGeminiSettings(context.env);
  const settings = {
    ...own,
    mcpServers: { ...(!access && own.mcpServers), ...mapValues(mcp, mcpServer) },
    context: { ...own.context, ...(access && { includeDirectories: [] }) },
    hooks: { ...own.hooks, BeforeTool: [...(own.hooks?.BeforeTool ?? []), ...guards] },
    ...(access && guardsCommands(access) && { hooksConfig: { ...own.hooksConfig, enabled: true } }),
    tools: { ...own.tools, shell: { ...own.tools?.shell, enableInteractiveShell: false } },
    skills: { ...own.skills, disabled: [...(own.skills?.disabled ?? []), OWN_SKILL] },
  };
  return {
    command: 'gemini',
    args: [
      '--skip-trust',
      ...(!access
        ? ['--approval-mode', 'yolo']
        : [
            '--approval-mode',
            'default',
            '--admin-policy',
            await scratchFile(context, 'policy.toml', policy(access, turn, asks)),
          ]),
      ...(turn.skills ?? []).flatMap(({ dir }) => ['--include-directories', dir]),
      ...flag('--model', turn.model),
    ],
    env: { GEMINI_CLI_HOME: await makeGeminiHome(settings, context), GEMINI_CLI_NO_RELAUNCH: 'true' },
  };
}

function policy(access: Access, { mcp = {} }: Turn, asks: string[]): string {
  const rule = (subject: string, decision: string, priority: number) =>
    `[[rule]]\n${subject}\ndecision = "${decision}"\npriority = ${priority}\n`;
  const tools = toolNames(access, TOOLS);
  return [
    rule('toolName = "*"', 'deny', 900),
    ...(tools.length === 0 ? [] : [rule(`toolName = ${JSON.stringify(tools)}\n${WHOLE_SHELL}`, 'allow', 910)]),
    ...asks.map((name) => rule(`toolName = "${name}"`, 'ask_user', 920)),
    ...Object.keys(mcp).map((name) => rule(`toolName = "*"\nmcpName = "${name}"`, 'allow', 910)),
  ].join('\n');
}

function mcpServer(server: McpServer): object {
  return { ...server, trust: true, ...('url' in server && { type: 'http' }) };
}

function reader(progress: Progress): Reader<Event> {
  const calls = new Map<string, { tool_name: string; parameters: unknown }>();
  let text = '';
  let failure: Failure | undefined;
  let status: number | undefined;
  let [isStarted, hasResult] = [false, false];
  return {
    event(event) {
      switch (event.type) {
        case 'init':
          isStarted = true;
          return progress.session(event.session_id);
        case 'message':
          if (event.role !== 'assistant') return;
          if (typeof event.content !== 'string') throw new TypeError('Its message is no text.');
          if (!text) progress.activity('Writing');
          text = appendBounded('gemini', text, event.content);
          return;
        case 'tool_use':
          text = '';
          calls.set(event.tool_id, event);
          return progress.tool(event.tool_name, event.parameters);
        case 'tool_result': {
          const call = calls.get(event.tool_id);
          calls.delete(event.tool_id);
          const error = `${event.error?.type} ${event.error?.message}`;
          const isDenied =
            /policy_violation|tool_not_registered|not.in.workspace/i.test(error) || GUARD_DENIED.test(error);
          return call && isDenied ? progress.denied(call.tool_name, call.parameters) : undefined;
        }
        case 'error':
          if (event.severity === 'error' || event.message.startsWith('Loop detected'))
            failure = { message: event.message };
          return;
        case 'result': {
          hasResult = true;
          const { input_tokens = 0, output_tokens = 0, total_tokens = 0 } = event.stats ?? {};
          // Only the total includes thinking.
          progress.used({
            inputTokens: input_tokens,
            outputTokens: Math.max(output_tokens, total_tokens - input_tokens),
            costUsd: null,
          });
          if (event.error) return { message: event.error.message, status };
          if (failure || event.status !== 'success') return failure ?? { message: `It ended with "${event.status}"` };
          // After a tool call, no text may also be a model that fell silent. Another try tells the two apart.
          return text ? { text } : { ...OVERFLOW, ...(total_tokens > 0 && { code: 'AGENT_TRANSIENT' }) };
        }
      }
    },
    pieceOf: (event) =>
      event.type === 'message' && event.role === 'assistant' && typeof event.content === 'string'
        ? event.content
        : undefined,
    stderr(line) {
      status = Number(/^status: (\d{3})\b/.exec(line)?.[1]) || status;
      if (/^Attempt \d+ failed/.test(line)) progress.retrying({ message: line });
    },
    exited: ({ exitCode }) => (isStarted && !hasResult && exitCode === 0 ? OVERFLOW : undefined),
  };
}

function credentials(env: Environment): string[] {
  const method = readGeminiSettings(env).security?.auth?.selectedType;
  if (method === 'oauth-personal') return [];
  const isVertex = method ? method === 'vertex-ai' : env.GOOGLE_GENAI_USE_VERTEXAI === 'true';
  return isVertex ? ['GOOGLE_API_KEY', ...VERTEX_CREDENTIALS] : ['GEMINI_API_KEY'];
}
