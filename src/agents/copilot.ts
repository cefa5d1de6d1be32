import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { addUsage, NO_USAGE, type Usage } from '../core/usage.ts';
import type { Environment, Turn, TurnContext } from './agent.ts';
import type { Failure } from './failures.ts';
import { jsonCliAgent, type Launch, type Reader } from './json-cli.ts';
import { parseObject } from './lines.ts';
import type { Progress } from './progress.ts';
import { checkSettings, flag, mapValues, promptWithSystem, scratchFile, withSkillCopies } from './settings.ts';

type Event =
  | { type: 'assistant.message'; data: { content: string; parentToolCallId?: string } }
  | { type: 'tool.execution_start'; data: { toolCallId: string; toolName: string; arguments: unknown } }
  | { type: 'tool.execution_complete'; data: { toolCallId: string; error?: { code?: string; message: string } } }
  | { type: 'model.call_failure'; data: { statusCode?: number; errorMessage?: string } }
  | { type: 'session.error'; data: { statusCode?: number; message: string } }
  | { type: 'result'; exitCode: number };

interface UsageFile {
  modelMetrics?: Record<string, { usage: { inputTokens: number; outputTokens: number } }>;
}

const READ_TOOLS = ['view', 'grep', 'rg', 'glob'];
const EDIT_TOOLS = ['create', 'edit', 'apply_patch', 'web_fetch'];
const PROVIDER_KEYS = ['COPILOT_PROVIDER_BEARER_TOKEN', 'COPILOT_PROVIDER_API_KEY'];

export const copilot = jsonCliAgent<Event>({
  name: 'copilot',
  program: {
    get command() {
      return programIn(process.env);
    },
    install: 'npm install -g @github/copilot',
  },
  login: 'Run `copilot login`, or set COPILOT_GITHUB_TOKEN.',
  credentials(_model, env) {
    if (env.COPILOT_PROVIDER_BASE_URL) return [...PROVIDER_KEYS, 'COPILOT_PROVIDER_API_KEY_COMMAND'];
    // It uses only the first, and the others may be able to push.
    return [['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'].find((name) => env[name]) ?? 'COPILOT_GITHUB_TOKEN'];
  },
  billing: (env) => (env.COPILOT_PROVIDER_BASE_URL ? PROVIDER_KEYS.find((name) => env[name]) : undefined),
  check: (settings) => checkSettings('copilot', settings, ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']),
  launch,
  reader,
});

async function launch(turn: Turn, context: TurnContext): Promise<Launch> {
  const mcpServers = mapValues(turn.mcp, (server) => ({
    type: 'url' in server ? 'http' : 'local',
    args: [],
    tools: ['*'],
    ...server,
  }));
  const mcpFile = turn.mcp && (await scratchFile(context, 'mcp.json', { mcpServers }));
  const copied = await withSkillCopies(turn, context);
  // Its own stream names the session only at the end.
  const session = turn.session?.id ?? randomUUID();
  return {
    command: programIn(context.env),
    args: [
      ...['--output-format', 'json', '--no-ask-user', '--usage-output-file', usageFile(context)],
      ...access(turn, context),
      ...(turn.instructions === false ? ['--no-custom-instructions'] : []),
      ...(copied.skills ?? []).flatMap(({ dir }) => ['--add-dir', dir]),
      ...flag('--additional-mcp-config', mcpFile && `@${mcpFile}`),
      ...flag('--model', turn.model),
      ...flag('--reasoning-effort', turn.effort),
      `${turn.session ? '--resume' : '--session-id'}=${session}`,
    ],
    env: { COPILOT_ALLOW_ALL: undefined },
    stdin: await promptWithSystem(copied),
    session,
  };
}

/** No flag hides a single skill, so the `skill` tool is never offered. */
function access({ sandbox = 'workspace-write', mcp = {} }: Turn, { cwd }: TurnContext): string[] {
  if (sandbox === 'none') return ['--allow-all', '--excluded-tools=skill'];
  const servers = Object.keys(mcp);
  const tools = { 'locked-down': ['none'], readonly: READ_TOOLS, 'workspace-write': [...READ_TOOLS, ...EDIT_TOOLS] }[
    sandbox
  ];
  return [
    ...['--disallow-temp-dir', '--disable-builtin-mcps', '--available-tools', ...tools, ...servers],
    ...servers.map((name) => `--allow-tool=${name}`),
    ...(sandbox === 'workspace-write'
      ? [
          '--allow-tool=write',
          ...['.git', '.cairn'].map((dir) => `--deny-tool=write(${cwd}/${dir}/**)`),
          '--allow-all-urls',
        ]
      : []),
  ];
}

function reader(progress: Progress, turn: Turn, context: TurnContext, { session }: Launch): Reader<Event> {
  const calls = new Map<string, { toolName: string; arguments: unknown }>();
  let text: string | undefined;
  let failure: Failure | undefined;
  return {
    event(event) {
      progress.session(session);
      switch (event.type) {
        case 'assistant.message':
          if (event.data.parentToolCallId) return;
          [text, failure] = [event.data.content, undefined];
          return progress.activity(text);
        case 'tool.execution_start':
          calls.set(event.data.toolCallId, event.data);
          return progress.tool(event.data.toolName, event.data.arguments);
        case 'tool.execution_complete': {
          const { toolCallId, error } = event.data;
          const call = calls.get(toolCallId);
          calls.delete(toolCallId);
          const isDenied = error?.code === 'denied' || /^Tool .* does not exist/.test(error?.message ?? '');
          return call && isDenied ? progress.denied(call.toolName, call.arguments) : undefined;
        }
        case 'model.call_failure': {
          const { statusCode: status, errorMessage: message = 'The request failed' } = event.data;
          return progress.retrying({ message, status });
        }
        case 'session.error':
          failure = { message: event.data.message, status: event.data.statusCode };
          return;
        case 'result':
          return failure ?? (event.exitCode === 0 && text !== undefined ? { text } : undefined);
      }
    },
    exited() {
      progress.usedInAll(readUsage(usageFile(context)), turn.session?.usage);
      return failure;
    },
  };
}

/** The stream has no token counts. */
function readUsage(path: string): Usage {
  const file = existsSync(path) ? parseObject<UsageFile>(readFileSync(path, 'utf8')) : undefined;
  const models = Object.values(file?.modelMetrics ?? {});
  return models.reduce((sum, { usage }) => addUsage(sum, { ...usage, costUsd: null }), NO_USAGE);
}

function usageFile({ scratchDir }: TurnContext): string {
  return join(scratchDir, 'usage.json');
}

function programIn(env: Environment): string {
  return env.WF_COPILOT_BIN || 'copilot';
}
