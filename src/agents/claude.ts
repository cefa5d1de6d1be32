import { basename, join } from 'node:path';
import type { Agent, Environment, Turn, TurnContext } from './agent.ts';
import { guardHooks, guardsCommands } from './guard.ts';
import { jsonCliAgent, type Launch, type Reader } from './json-cli.ts';
import type { Progress } from './progress.ts';
import { AWS_CREDENTIALS, billedKey, VERTEX_CREDENTIALS } from './providers.ts';
import { checkSettings, flag, mapValues, OWN_SKILL, scratchFile, systemText } from './settings.ts';
import { accessOf, toolNames } from './tools.ts';

interface Tokens {
  input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_read_input_tokens?: number;
  output_tokens?: number;
}

type Block =
  | { type: 'text'; text: string }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; content: unknown; is_error?: boolean };

type Event =
  | { type: 'system'; subtype: 'init'; session_id: string }
  | { type: 'system'; subtype: 'api_retry'; error: string; error_status: number | null; retry_delay_ms: number }
  | { type: 'rate_limit_event'; rate_limit_info?: { status: string; resetsAt?: number } }
  | { type: 'assistant' | 'user'; message: { id?: string; content: Block[] | string; usage?: Tokens } }
  | {
      type: 'result';
      subtype: string;
      is_error: boolean;
      result?: string;
      errors?: string[];
      stop_reason?: string;
      api_error_status?: number | null;
      total_cost_usd?: number;
      usage?: Tokens;
      permission_denials?: { tool_name: string; tool_input: unknown }[];
    };

const TOOLS = {
  read: ['Read', 'Grep', 'Glob', 'Skill'],
  edit: ['Edit', 'Write', 'NotebookEdit'],
  web: ['WebFetch', 'WebSearch'],
  shell: ['Bash'],
};

export const claude: Agent = jsonCliAgent<Event>({
  name: 'claude',
  program: { command: 'claude', install: 'npm install -g @anthropic-ai/claude-code' },
  login: 'Run `claude auth login`, or set ANTHROPIC_API_KEY.',
  credentials: (_model, env) => credentials(env),
  billing: (env) => billedKey(env, credentials(env)),
  check: (settings) => checkSettings('claude', settings, ['low', 'medium', 'high', 'xhigh', 'max']),
  // On Linux its own sandbox is bubblewrap too, and Cairn's takes its place.
  controls: { confinesShell: ({ edit }) => edit && process.platform === 'darwin', checksCommands: true },
  launch,
  reader,
});

// `--json-schema` is left out: a model that writes its JSON as text, as the prompt asks, would be paid for again.
async function launch(turn: Turn, context: TurnContext): Promise<Launch> {
  const { mcp = {}, skills = [] } = turn;
  const system = await systemText(turn);
  const { args, allow, deny = [], settings } = await limits(turn, context);
  const mcpServers = mapValues(mcp, (server) => ({ type: 'url' in server ? 'http' : 'stdio', ...server }));
  const permissions = {
    allow: [
      ...allow,
      ...Object.keys(mcp).map((name) => `mcp__${name}`),
      ...skills.map(({ dir }) => `Read(/${dir}/**)`),
    ],
    deny: [...deny, `Skill(${OWN_SKILL})`],
  };
  const allSettings = { ...settings, permissions, skillOverrides: { [OWN_SKILL]: 'off' } };
  return {
    args: [
      ...['--print', '--output-format', 'stream-json', '--verbose'],
      ...args,
      ...flag('--settings', await scratchFile(context, 'settings.json', allSettings)),
      ...flag('--mcp-config', turn.mcp && (await scratchFile(context, 'mcp.json', { mcpServers }))),
      ...flag('--append-system-prompt-file', system && (await scratchFile(context, 'system.md', system))),
      ...flag('--model', turn.model),
      ...flag('--effort', turn.effort),
      ...flag('--resume', turn.session?.id),
      // By default a resumed session keeps the system prompt of its first turn.
      ...flag('--system-prompt-snapshot', Boolean(turn.session && system) && 'off'),
    ],
    env: {
      // Both would go on after the turn's result.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      CLAUDE_CODE_DISABLE_WORKFLOWS: '1',
      // `@path` in a prompt would attach that file, whatever the sandbox.
      CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
      ...(turn.instructions === false && { CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1' }),
    },
    stdin: turn.prompt,
  };
}

async function limits(
  turn: Turn,
  context: TurnContext,
): Promise<{ args: string[]; allow: string[]; deny?: string[]; settings?: object }> {
  const access = accessOf(claude, turn, context);
  if (!access) {
    // Claude Code refuses to bypass permissions as root. There, each tool is allowed by name.
    const mode = process.getuid?.() === 0 ? 'acceptEdits' : 'bypassPermissions';
    return { args: ['--permission-mode', mode], allow: Object.values(TOOLS).flat() };
  }
  const tools = [...toolNames(access, TOOLS), ...(access.edit ? ['Agent'] : [])];
  const args = [
    '--permission-mode',
    access.edit ? 'acceptEdits' : 'dontAsk',
    `--tools=${tools}`,
    '--strict-mcp-config',
  ];
  const settings = {
    // A rule such as "allow Write" in the user's settings would let the edit tools out of the workspace.
    hooks: { PreToolUse: await guardHooks(access, TOOLS, context) },
    ...(guardsCommands(access) && { disableAllHooks: false }),
  };
  if (access.isWrapped) return { args, allow: tools, settings: { ...settings, sandbox: { enabled: false } } };

  // Its skills and plans are in its own folder.
  const hidden = access.hidden.map((path) => (basename(path) === '.claude' ? join(path, '.credentials.json') : path));
  const sandbox = {
    enabled: true,
    failIfUnavailable: true,
    allowUnsandboxedCommands: false,
    autoAllowBashIfSandboxed: true,
    filesystem: { denyWrite: access.protect, denyRead: hidden },
  };
  return {
    args,
    allow: toolNames(access, { read: ['Skill'], web: TOOLS.web }),
    deny: hidden.flatMap((path) => [`Read(/${path})`, `Read(/${path}/**)`]),
    settings: { ...settings, ...(access.shell && { sandbox }) },
  };
}

function reader(progress: Progress, turn: Turn): Reader<Event> {
  const counted = new Set<string | undefined>();
  let resetAt: number | undefined;
  return {
    event(event) {
      if (event.type === 'system' && event.subtype === 'init') progress.session(event.session_id);
      if (event.type === 'system' && event.subtype === 'api_retry') {
        progress.retrying(
          { message: event.error, status: event.error_status, ...(resetAt && { resetAt }) },
          event.retry_delay_ms,
        );
      }
      if (event.type === 'rate_limit_event') {
        const { status, resetsAt } = event.rate_limit_info ?? {};
        resetAt = status === 'rejected' && resetsAt ? resetsAt * 1000 : undefined;
      }
      if (event.type === 'assistant' || event.type === 'user') {
        const { id, content, usage } = event.message;
        // A turn that is cut off has no result, so tokens are counted as they come. Each block repeats its message's.
        if (usage && !counted.has(id)) progress.used(toUsage(usage));
        counted.add(id);
        if (Array.isArray(content)) for (const block of content) show(block, event.type, progress);
      }
      if (event.type !== 'result') return;

      for (const denial of event.permission_denials ?? []) progress.denied(denial.tool_name, denial.tool_input);
      // The tokens are this turn's, but the cost is the whole session's.
      const earlierCost = { inputTokens: 0, outputTokens: 0, costUsd: turn.session?.usage.costUsd ?? null };
      progress.usedInAll(toUsage(event.usage, event.total_cost_usd), earlierCost);
      const message = event.result || event.errors?.join('\n') || event.subtype;
      if (event.stop_reason === 'refusal') return { message, code: 'AGENT_REFUSED' };
      // A failed request has the subtype "success" too.
      if (event.is_error || event.subtype !== 'success') return { message, status: event.api_error_status, resetAt };
      return { text: event.result ?? '' };
    },
  };
}

function show(block: Block, role: string, progress: Progress): void {
  if (block.type === 'text' && role === 'assistant') progress.activity(block.text);
  if (block.type === 'tool_use') progress.tool(block.name, block.input);
  if (block.type === 'tool_result' && block.is_error) {
    const withheld = /No such tool available: (\w+)/.exec(String(block.content))?.[1];
    if (withheld) progress.denied(withheld);
  }
}

function toUsage(tokens: Tokens = {}, costUsd: number | null = null) {
  const { input_tokens = 0, cache_creation_input_tokens = 0, cache_read_input_tokens = 0, output_tokens = 0 } = tokens;
  const inputTokens = input_tokens + cache_creation_input_tokens + cache_read_input_tokens;
  return { inputTokens, outputTokens: output_tokens, costUsd };
}

function credentials(env: Environment): string[] {
  if (isOn(env.CLAUDE_CODE_USE_BEDROCK)) return AWS_CREDENTIALS;
  if (isOn(env.CLAUDE_CODE_USE_VERTEX)) return VERTEX_CREDENTIALS;
  if (isOn(env.CLAUDE_CODE_USE_FOUNDRY)) return ['ANTHROPIC_FOUNDRY_API_KEY'];
  return ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'];
}

function isOn(value = ''): boolean {
  return /^(1|true|yes|on)$/i.test(value);
}
