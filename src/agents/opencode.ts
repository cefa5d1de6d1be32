import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse } from 'jsonc-parser';
import type { Usage } from '../core/usage.ts';
import { inHome } from '../process/sandbox/paths.ts';
import type { Agent, Environment, McpServer, Turn, TurnContext } from './agent.ts';
import { classify } from './failures.ts';
import { GUARD_DENIED, guardsCommands, guardSource } from './guard.ts';
import { jsonCliAgent, type Launch, type Reader } from './json-cli.ts';
import { type Outcome, prepareOnce } from './program.ts';
import type { Progress } from './progress.ts';
import { billedKey, providerCredentials } from './providers.ts';
import {
  checkSettings,
  flag,
  mapValues,
  OWN_SKILL,
  readSettings,
  scratchFile,
  systemText,
  withSkillCopies,
} from './settings.ts';
import { type Access, accessOf, toolNames } from './tools.ts';

export type Event = { sessionID?: string } & (
  | { type: 'step_start' }
  | { type: 'text'; part: { text: string } }
  | { type: 'tool_use'; part: { tool: string; state: { input?: { tool?: string }; error?: string } } }
  | { type: 'step_finish'; part: StepEnd }
  | { type: 'error'; error: { name: string; data?: { message?: string; statusCode?: number } } }
);

export interface StepEnd {
  reason: string;
  cost: number;
  tokens: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
}

interface UserConfig {
  model?: string;
  provider?: Record<string, unknown>;
}

/** The permissions of an agent come after the user's own, and the last rule that matches wins. */
export const AGENT = 'cairn-step';
export const TITLE = 'Cairn step';

const TOOLS = {
  read: ['read', 'grep', 'glob', 'list', 'todowrite', 'invalid'],
  web: ['webfetch', 'websearch'],
  shell: ['bash'],
};

/** Its own rules do not follow links. */
const PLUGIN = String.raw`
export default async () => ({
  async 'tool.execute.before'({ tool }, { args }) {
    const patched = args.patchText?.match(/(?<=^\s*\*\*\* (?:\w+ File|Move to):).*/gm) ?? [];
    const paths = ['write', 'edit'].includes(tool) ? [args.filePath] : patched.map((path) => path.trim());
    const reason = tool === 'bash' ? refuseCommand(args.command) : paths.map(refuseWrite).find(Boolean);
    if (reason) throw new Error(reason);
  },
});`;

export const opencode: Agent = jsonCliAgent<Event>({
  name: 'opencode',
  program: { command: 'opencode', install: 'npm install -g opencode-ai' },
  login: 'Run `opencode auth login`, or set the key of the provider and name the model as provider/model.',
  credentials,
  billing: (env, model) => billedKey(env, credentials(model, env)),
  check: (settings) => checkSettings('opencode', settings),
  controls: { checksCommands: true },
  launch,
  reader,
  warm: async () => (await import('./warm/opencode.ts')).warmOpencode,
});

async function launch(turn: Turn, context: TurnContext): Promise<Launch> {
  return {
    args: [
      // Without `--dir` tools run in $PWD, and without `--title` the model is asked for one.
      ...['run', '--format', 'json', '--dir', context.cwd, '--title', TITLE, '--agent', AGENT],
      // Retries show only in the log.
      ...['--print-logs', '--log-level', 'ERROR'],
      ...flag('--model', turn.model),
      ...flag('--variant', turn.effort),
      ...flag('--session', turn.session?.id),
    ],
    env: await configure(turn, context),
    stdin: turn.prompt,
  };
}

/** Gives the variables that hold the step's settings and limits. `shellPlugin` is loaded if it may run commands. */
export async function configure(turn: Turn, context: TurnContext, shellPlugin?: string): Promise<Environment> {
  await createDatabase(context);
  const copied = await withSkillCopies(turn, context);
  const system = await systemText(copied);
  const inherited = parse(context.env.OPENCODE_CONFIG_CONTENT ?? '{}');
  const access = accessOf(opencode, turn, context);
  const plugins: string[] = [];
  const load = async (name: string, source: string) =>
    plugins.push(pathToFileURL(await scratchFile(context, name, source)).href);
  if (access?.edit || access?.shell) await load('guard.js', guardSource(access, context.cwd, PLUGIN));
  if (shellPlugin && access?.shell !== false) await load('shell.js', shellPlugin);
  const config = {
    ...inherited,
    agent: { ...inherited.agent, [AGENT]: { mode: 'primary', permission: permissions(access, copied) } },
    plugin: [...(inherited.plugin ?? []), ...plugins],
    mcp: { ...inherited.mcp, ...mapValues(turn.mcp, mcpServer) },
    instructions: [
      ...(inherited.instructions ?? []),
      ...(system ? [await scratchFile(context, 'system.md', system)] : []),
    ],
  };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    // It would turn plugins off.
    ...(access && guardsCommands(access) && { OPENCODE_PURE: undefined }),
    ...(turn.instructions === false && { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }),
  };
}

/** Confined steps share a database that is new with each run, and two that create it at once find it locked. */
async function createDatabase({ confinement, stateDir, cwd, env }: TurnContext): Promise<void> {
  const wrap = confinement?.wrap;
  if (wrap)
    await prepareOnce(stateDir, () => wrap({ command: 'opencode', args: ['session', 'list', '--pure'], cwd, env }));
}

function permissions(access: Access | undefined, { mcp = {}, skills = [] }: Turn): object {
  const allow = (names: string[]) => Object.fromEntries(names.map((name) => [name, 'allow']));
  const skill = { '*': 'allow', [OWN_SKILL]: 'deny' };
  if (!access) return { '*': 'allow', question: 'deny', skill };
  return {
    '*': 'deny',
    ...allow([...toolNames(access, TOOLS), ...Object.keys(mcp).map((name) => `${name}_*`)]),
    ...(access.read && { skill }),
    ...(access.edit && { edit: { '*': 'allow', '*.git/*': 'deny' } }),
    external_directory: access.isWrapped ? 'allow' : { '*': 'deny', ...allow(skills.map(({ dir }) => join(dir, '*'))) },
  };
}

function mcpServer(server: McpServer): object {
  if ('url' in server) return { type: 'remote', ...server };
  return { type: 'local', command: [server.command, ...(server.args ?? [])], environment: server.env };
}

export function reader(progress: Progress): Reader<Event> {
  let text = '';
  let outcome: Outcome | undefined;
  let loggedError: string | undefined;
  let brokenSteps = 0;
  return {
    event(event) {
      progress.session(event.sessionID);
      switch (event.type) {
        case 'step_start':
          [text, outcome] = ['', undefined];
          return progress.activity('Thinking');
        case 'text':
          text += event.part.text;
          return progress.activity(event.part.text);
        case 'tool_use': {
          const { tool, state } = event.part;
          brokenSteps = 0;
          if (tool === 'invalid') return progress.denied(state.input?.tool ?? tool);
          const isDenied = /prevents you from using|rejected permission|unavailable tool/.test(state.error ?? '');
          return progress[isDenied || GUARD_DENIED.test(state.error ?? '') ? 'denied' : 'tool'](tool, state.input);
        }
        case 'step_finish': {
          const { reason } = event.part;
          progress.used(usageOf(event.part));
          // After a stream that breaks off it asks again, at once and without end.
          brokenSteps = reason === 'unknown' ? brokenSteps + 1 : 0;
          if (brokenSteps > 2) throw classify(opencode, { code: 'AGENT_TRANSIENT', message: 'its answer broke off' });
          outcome = reason === 'stop' ? { text } : { message: `Its last step ended with "${reason}"` };
          return;
        }
        case 'error':
          outcome = { message: event.error.data?.message ?? event.error.name, status: event.error.data?.statusCode };
      }
    },
    stderr(line) {
      // The event for these says only "Unexpected server error".
      loggedError = failureIn(line) ?? loggedError;
      const message = streamErrorIn(line);
      if (message) progress.retrying({ message });
    },
    // There is no last event: a step that stops can be followed by another.
    exited: ({ exitCode }) => (exitCode && loggedError ? { message: loggedError } : outcome),
  };
}

// These patterns match wherever they can begin, so that a long line is read only once.
function failureIn(line: string): string | undefined {
  if (!line.includes(' message=failed ')) return undefined;
  const [, error, cause] = / error="(.*?)(" cause=|$)/s.exec(line) ?? [];
  return cause ? error : undefined;
}

function streamErrorIn(line: string): string | undefined {
  if (!line.includes('message="stream error"') || !line.includes(' small=false ')) return undefined;
  return /error\.error="?(?:AI_\w+: )?(.*?)"?$/s.exec(line)?.[1];
}

export function usageOf({ cost, tokens }: StepEnd): Usage {
  const inputTokens = tokens.input + tokens.cache.read + tokens.cache.write;
  return { inputTokens, outputTokens: tokens.output + tokens.reasoning, costUsd: cost };
}

/** The usual keys of the provider, and the variables that the user's definition of it names. */
function credentials(model: string | undefined, env: Environment): string[] {
  const dir = inHome('.config/opencode', env);
  const files = [join(dir, 'opencode.json'), join(dir, 'opencode.jsonc'), env.OPENCODE_CONFIG ?? []].flat();
  const configs = files.map((file) => readSettings<UserConfig>(file));
  const provider = (model ?? configs.findLast((config) => config.model)?.model)?.split('/')[0];
  const definitions = JSON.stringify(configs.map((config) => config.provider?.[provider ?? '']));
  return [...providerCredentials(provider), ...(definitions.match(/(?<=\{env:)\w+/g) ?? [])];
}
