import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { addUsage, NO_USAGE, type Usage } from '../core/usage.ts';
import { inHome } from '../process/sandbox/paths.ts';
import type { Agent, Environment, Turn, TurnContext } from './agent.ts';
import type { Failure } from './failures.ts';
import { jsonCliAgent, type Launch, type Reader } from './json-cli.ts';
import { parseObject } from './lines.ts';
import { type Command, prepareOnce } from './program.ts';
import type { Progress } from './progress.ts';
import {
  checkSettings,
  flag,
  mapValues,
  promptWithSystem,
  readSettings,
  scratchFile,
  withSkillCopies,
} from './settings.ts';
import { accessOf, toolNames } from './tools.ts';

export type Event =
  | { type: 'assistant.message'; data: { content: string; parentToolCallId?: string } }
  | { type: 'tool.execution_start'; data: { toolCallId: string; toolName: string; arguments: unknown } }
  | { type: 'tool.execution_complete'; data: { toolCallId: string; error?: { code?: string; message: string } } }
  | { type: 'model.call_failure'; data: { statusCode?: number; errorMessage?: string } }
  | { type: 'session.error'; data: { statusCode?: number; message: string } }
  | { type: 'result'; exitCode: number };

interface UsageFile {
  modelMetrics?: Record<string, { usage: { inputTokens: number; outputTokens: number } }>;
}

const TOOLS = {
  read: ['view', 'grep', 'rg', 'glob'],
  edit: ['create', 'edit', 'apply_patch'],
  web: ['web_fetch'],
  shell: ['bash', 'read_bash', 'write_bash', 'stop_bash', 'list_bash'],
};
const GITHUB_TOKENS = ['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'];
const PROVIDER_KEYS = ['COPILOT_PROVIDER_BEARER_TOKEN', 'COPILOT_PROVIDER_API_KEY'];

export const copilot: Agent = jsonCliAgent<Event>({
  name: 'copilot',
  program: {
    get command() {
      return programIn(process.env);
    },
    install: 'npm install -g @github/copilot',
  },
  login: 'Run `copilot login`, or set COPILOT_GITHUB_TOKEN.',
  savesLate: true,
  credentials(_model, env) {
    if (env.COPILOT_PROVIDER_BASE_URL) return [...PROVIDER_KEYS, 'COPILOT_PROVIDER_API_KEY_COMMAND'];
    // It uses only the first, and the others may be able to push.
    return [GITHUB_TOKENS.find((name) => env[name]) ?? 'COPILOT_GITHUB_TOKEN'];
  },
  billing: (env) => (env.COPILOT_PROVIDER_BASE_URL ? PROVIDER_KEYS.find((name) => env[name]) : undefined),
  check: (settings) => checkSettings('copilot', settings, ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']),
  controls: {
    whyUnwrappable(env) {
      if (env.COPILOT_PROVIDER_BASE_URL || GITHUB_TOKENS.some((name) => env[name])) return undefined;
      const saved = readSettings(join(env.COPILOT_HOME ?? inHome('.copilot', env), 'config.json'));
      if (Object.keys(saved).some((name) => /^copilot_?tokens$/i.test(name))) return undefined;
      return {
        why: 'its login is in the keyring or with gh, which bubblewrap hides',
        fix: 'Set COPILOT_GITHUB_TOKEN.',
      };
    },
  },
  launch,
  reader,
  warm: async () => (await import('./warm/copilot.ts')).warmCopilot,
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
  const program = await copilotProgram(turn, context);
  return {
    ...program,
    args: [
      ...['--output-format', 'json', '--usage-output-file', usageFile(context)],
      ...program.args,
      ...(copied.skills ?? []).flatMap(({ dir }) => ['--add-dir', dir]),
      ...flag('--additional-mcp-config', mcpFile && `@${mcpFile}`),
      `${turn.session ? '--resume' : '--session-id'}=${session}`,
    ],
    stdin: await promptWithSystem(copied),
    session,
  };
}

/** The program with the step's model and limits, in any of its modes. */
export async function copilotProgram(turn: Turn, context: TurnContext): Promise<Command> {
  if (context.confinement?.wrap) await unpack(context);
  return {
    command: programIn(context.env),
    args: [
      '--no-ask-user',
      ...limits(turn, context),
      ...(turn.instructions === false ? ['--no-custom-instructions'] : []),
      ...flag('--model', turn.model),
      ...flag('--reasoning-effort', turn.effort),
    ],
    env: { COPILOT_ALLOW_ALL: undefined },
  };
}

/** Each version unpacks itself on its first run, into a cache that a sandbox must not write. */
function unpack({ env }: TurnContext): Promise<unknown> {
  const program = { command: programIn(env), args: ['--no-auto-update', '--version'], cwd: '/', env };
  return prepareOnce(inHome('.cache/copilot', env), () => program);
}

/** No flag hides a single skill, so the `skill` tool is never offered. */
function limits(turn: Turn, context: TurnContext): string[] {
  const access = accessOf(copilot, turn, context);
  if (!access) return ['--allow-all', '--excluded-tools=skill'];
  const servers = Object.keys(turn.mcp ?? {});
  const tools = [...toolNames(access, TOOLS), ...servers];
  return [
    ...['--disable-builtin-mcps', '--available-tools', ...(tools.length > 0 ? tools : ['none'])],
    access.isWrapped ? '--allow-all-paths' : '--disallow-temp-dir',
    ...[...servers, ...toolNames(access, { edit: ['write'], shell: ['shell'] })].map((name) => `--allow-tool=${name}`),
    ...(access.edit ? access.protect : []).flatMap((path) => [
      `--deny-tool=write(${path})`,
      `--deny-tool=write(${path}/**)`,
    ]),
    ...(access.web ? ['--allow-all-urls'] : []),
  ];
}

export function reader(
  progress: Progress,
  turn: Turn,
  context: TurnContext,
  { session }: Pick<Launch, 'session'>,
): Reader<Event> {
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
          const isDenied =
            /^(denied|rejected)$/.test(error?.code ?? '') || /^Tool .* does not exist/.test(error?.message ?? '');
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
    pieceOf: ({ type }) => (typeof type === 'string' && /_delta$|partial/.test(type) ? '' : undefined),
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
