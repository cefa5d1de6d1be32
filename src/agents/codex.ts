import { existsSync, readFileSync, renameSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { isRecord } from '../core/json.ts';
import { toStrict } from '../core/schema/strict.ts';
import { homeOf } from '../process/sandbox/paths.ts';
import type { Agent, Environment, McpServer, Turn, TurnContext } from './agent.ts';
import { jsonCliAgent, type Launch, type Reader } from './json-cli.ts';
import type { Progress } from './progress.ts';
import { billedKey } from './providers.ts';
import { checkSettings, flag, mapValues, OWN_SKILL, promptWithSystem, scratchFile } from './settings.ts';
import { type Access, accessOf } from './tools.ts';

type Item =
  | { type: 'agent_message' | 'reasoning'; text: string }
  | { type: 'command_execution'; command: string }
  | { type: 'file_change'; changes: { path: string }[] }
  | { type: 'mcp_tool_call'; server: string; tool: string; arguments: unknown }
  | { type: 'web_search'; query: string };

type Event =
  | { type: 'thread.started'; thread_id: string }
  | { type: 'item.started' | 'item.completed'; item: Item }
  | { type: 'error'; message: string }
  | { type: 'turn.completed'; usage?: { input_tokens: number; output_tokens: number } }
  | { type: 'turn.failed'; error: { message: string } };

interface UserConfig {
  model_provider?: string;
  model_providers?: Record<string, { env_key?: string; env_http_headers?: Record<string, string> }>;
  cli_auth_credentials_store?: string;
  mcp_servers?: Record<string, unknown>;
}

const PERMISSIONS = 'cairn-step';

export const codex: Agent = jsonCliAgent<Event>({
  name: 'codex',
  program: { command: 'codex', install: 'npm install -g @openai/codex' },
  login: 'Run `codex login`, or set CODEX_API_KEY.',
  credentials: (_model, env) => credentials(env),
  billing: (env) => billedKey(env, credentials(env)),
  check: (settings) => checkSettings('codex', settings),
  controls: {
    confinesShell: () => true,
    whyUnwrappable(env) {
      const usesKeyring = /keyring|auto/.test(userConfig(env).cli_auth_credentials_store ?? '');
      if (!usesKeyring || credentials(env).some((name) => env[name]) || existsSync(join(codexHome(env), 'auth.json')))
        return undefined;
      return {
        why: 'its login is in the keyring, which bubblewrap hides',
        fix: 'Set cli_auth_credentials_store = "file", and log in again.',
      };
    },
  },
  sessionsDir,
  launch,
  reader,
});

async function launch(turn: Turn, context: TurnContext): Promise<Launch> {
  const access = accessOf(codex, turn, context);
  const schema = turn.schema && toStrict(turn.schema);
  const env: Environment = {};
  const config: Record<string, unknown> = {
    approval_policy: 'never',
    'features.unbounded_connection_retries': false,
    'skills.config': [{ name: OWN_SKILL, enabled: false }],
    model_reasoning_effort: turn.effort,
    project_doc_max_bytes: turn.instructions === false ? 0 : undefined,
    mcp_servers: {
      // The user's own servers run outside the sandbox.
      ...(access && mapValues(userConfig(context.env).mcp_servers, () => ({ enabled: false }))),
      ...mapValues(turn.mcp, (server) => mcpServer(server, env, context.env)),
    },
  };
  if (access) {
    const tmp = (env.TMPDIR = access.isWrapped ? '/tmp' : join(context.scratchDir, 'tmp'));
    await mkdir(tmp, { recursive: true });
    Object.assign(config, limits(access, tmp));
  }
  return {
    args: [
      ...['exec', '--json', '--skip-git-repo-check'],
      // A rule that allows a command runs it outside the sandbox.
      ...(access ? ['--ignore-rules'] : ['--sandbox', 'danger-full-access']),
      ...Object.entries(config).flatMap(([key, value]) => flag('-c', value !== undefined && `${key}=${toml(value)}`)),
      ...flag('--model', turn.model),
      ...flag('--output-schema', schema && (await scratchFile(context, 'schema.json', schema))),
      ...flag('resume', turn.session?.id),
      '-',
    ],
    env,
    stdin: await promptWithSystem(turn),
  };
}

function limits(
  { read, edit, web, shell, isWrapped, writable, protect, hidden }: Access,
  tmp: string,
): Record<string, unknown> {
  const as = (right: string, paths: string[]) => Object.fromEntries(paths.map((path) => [path, right]));
  // For a protected path that is missing it would make a stand-in in the workspace.
  const filesystem = {
    ':root': 'read',
    ...as('write', [...(edit ? writable : []), tmp]),
    ...(!isWrapped && { ...as('read', protect.filter(existsSync)), ...as('deny', hidden.filter(existsSync)) }),
  };
  return {
    default_permissions: PERMISSIONS,
    [`permissions.${PERMISSIONS}`]: { filesystem, network: { enabled: web } },
    'features.apps': false,
    ...(!web && { web_search: 'disabled' }),
    ...(!shell && { 'features.shell_tool': false }),
    ...(!(read && (shell || isWrapped)) && { 'features.view_image': false }),
  };
}

/** Headers and variables may be secrets, and any user can read a command line: they go through `added`. */
function mcpServer(server: McpServer, added: Environment, inherited: Environment): object {
  const common = { enabled: true, required: true, default_tools_approval_mode: 'approve' };
  if ('url' in server) {
    const headers = Object.entries(server.headers ?? {}).map(([header, value]) => {
      const variable = `CAIRN_MCP_SECRET_${Object.keys(added).length}`;
      added[variable] = value;
      return [header, variable];
    });
    return { ...common, url: server.url, env_http_headers: Object.fromEntries(headers) };
  }
  const forwarded: string[] = [];
  const clashing: Environment = {};
  for (const [name, value] of Object.entries(server.env ?? {})) {
    const isFree = (added[name] ?? inherited[name] ?? value) === value;
    if (isFree) forwarded.push(name);
    (isFree ? added : clashing)[name] = value;
  }
  return { ...common, command: server.command, args: server.args ?? [], env: clashing, env_vars: forwarded };
}

/**
 * In a sandbox it indexes every session that it sees, at each start, so each has a folder of its own. A new one is
 * named after its turn until it has an id.
 */
function sessionsDir({ stateDir, scratchDir }: TurnContext, session?: string): string {
  return join(stateDir, 'codex', session ? `session-${encodeURIComponent(session)}` : basename(scratchDir));
}

function nameSessionsDir(context: TurnContext, session: string): void {
  const [unnamed, named] = [sessionsDir(context), sessionsDir(context, session)];
  if (existsSync(unnamed) && !existsSync(named)) renameSync(unnamed, named);
}

function reader(progress: Progress, turn: Turn, context: TurnContext): Reader<Event> {
  let text = '';
  return {
    event(event) {
      switch (event.type) {
        case 'thread.started':
          if (context.confinement?.wrap) nameSessionsDir(context, event.thread_id);
          return progress.session(event.thread_id);
        case 'item.started':
        case 'item.completed':
          if (event.item.type === 'agent_message') text = event.item.text;
          return show(event.item, progress);
        case 'error':
          // Notices with no status are left to Codex, which falls back from WebSockets only after several of them.
          if (/^Reconnecting.*(\b(401|429|5\d\d) |high demand|rate limit)/i.test(event.message))
            progress.retrying(event);
          return;
        case 'turn.failed':
          return { message: event.error.message };
        case 'turn.completed': {
          const { input_tokens = 0, output_tokens = 0 } = event.usage ?? {};
          progress.usedInAll(
            { inputTokens: input_tokens, outputTokens: output_tokens, costUsd: null },
            turn.session?.usage,
          );
          return { text };
        }
      }
    },
    // Codex has no event for a denied call, and says nothing at all of a command that its sandbox stopped.
    stderr(line) {
      const [, patchReason, tool] = /router: error=(?:patch rejected: (.*)|unsupported call: (\S+))/.exec(line) ?? [];
      if (patchReason || tool) progress.denied(tool ?? 'apply_patch', patchReason);
    },
  };
}

function show(item: Item, progress: Progress): void {
  if (item.type === 'agent_message' || item.type === 'reasoning') progress.activity(item.text);
  if (item.type === 'web_search') progress.tool('search', item);
  if (item.type === 'mcp_tool_call') progress.tool(`${item.server}.${item.tool}`, item.arguments);
  if (item.type === 'file_change') progress.tool('edit', item.changes[0]);
  if (item.type === 'command_execution') progress.tool('shell', item);
}

function credentials(env: Environment): string[] {
  const { model_provider = 'openai', model_providers } = userConfig(env);
  const { env_key, env_http_headers = {} } = model_providers?.[model_provider] ?? {};
  if (model_provider === 'openai') return ['CODEX_API_KEY', 'CODEX_ACCESS_TOKEN'];
  return [...(env_key ? [env_key] : []), ...Object.values(env_http_headers)];
}

/** A file that is missing or broken counts as empty: Codex reports what is wrong with it. */
function userConfig(env: Environment): UserConfig {
  try {
    return parseToml(readFileSync(join(codexHome(env), 'config.toml'), 'utf8'));
  } catch {
    return {};
  }
}

function codexHome(env: Environment): string {
  return env.CODEX_HOME ?? join(homeOf(env), '.codex');
}

/** An inline value, which TOML libraries do not write. */
function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml)}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}=${toml(item)}`)}}`;
}
