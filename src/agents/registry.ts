import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CairnError, describeValue, toErrorData } from '../core/errors.ts';
import type { Config, CustomAgent, Project } from '../core/project.ts';
import { didYouMean } from '../core/suggest.ts';
import type { Agent, Turn, TurnContext } from './agent.ts';

/** In the order in which they are looked for when nothing names an agent. */
const CLIS: Record<string, () => Promise<Agent>> = {
  claude: async () => (await import('./claude.ts')).claude,
  codex: async () => (await import('./codex.ts')).codex,
  copilot: async () => (await import('./copilot.ts')).copilot,
  opencode: async () => (await import('./opencode.ts')).opencode,
  pi: async () => (await import('./pi.ts')).pi,
  gemini: async () => (await import('./gemini.ts')).gemini,
};

const PREFIXES: Record<string, (commandLine: string) => Promise<Agent>> = {
  command: async (commandLine) => (await import('./command.ts')).commandAgent(commandLine),
  acp: async (commandLine) => (await import('./acp.ts')).acpAgent(commandLine),
};

const ADAPTER_GRACE_MS = 2_000;

export const CLI_NAMES = Object.keys(CLIS);

export function customAgent(name: string, { agents = {} }: Config): CustomAgent | undefined {
  return Object.hasOwn(agents, name) ? agents[name] : undefined;
}

export function isSimulated(name: string | undefined, config: Config): boolean {
  if (name === undefined) return false;
  const { using = name, adapter } = customAgent(name, config) ?? {};
  return adapter ? Object(adapter).simulated === true : using === 'mock';
}

export function checkAgentName(name: unknown, config: Config): asserts name is string {
  if (typeof name === 'string' && (customAgent(name, config) || builtIn(name))) return;
  const known = [...Object.keys(config.agents ?? {}), ...CLI_NAMES, 'host', 'mock'];
  const prefixes = Object.keys(PREFIXES).map((prefix) => `${prefix}:<command line>`);
  throw new CairnError('UNKNOWN_AGENT', `There is no agent "${describeValue(name)}".`, {
    hint: `${didYouMean(String(name), known)}The agents are ${[...known, ...prefixes].join(', ')}.`,
  });
}

export async function loadAgent(name: string, { config, root }: Project): Promise<Agent> {
  const { using = name, adapter } = customAgent(name, config) ?? {};
  if (adapter === undefined) {
    checkAgentName(using, {});
    return builtIn(using)!();
  }
  const unusable = (reason: string) =>
    new CairnError('INVALID_CONFIG', `The adapter of agent "${name}" cannot be used: ${reason}`, {
      hint: 'It must be a JavaScript module whose default export has a `name` and a `turn` function.',
    });
  const loaded =
    typeof adapter === 'object'
      ? { default: adapter }
      : await import(pathToFileURL(resolve(root, adapter)).href).catch((error: unknown) => {
          throw unusable(toErrorData(error).message);
        });
  if (typeof loaded.default?.turn !== 'function') throw unusable('it has no `turn` function.');
  const own: Agent = loaded.default;
  return Object.create(own, {
    turn: { value: (turn: Turn, context: TurnContext) => abandonOnAbort(own.turn(turn, context), context.signal) },
  });
}

/** A user's adapter that ignores its signal must not hold up a timeout or a cancel. */
function abandonOnAbort<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  return new Promise<T>((resolve, reject) => {
    const giveUp = () => (timer = setTimeout(() => reject(signal.reason), ADAPTER_GRACE_MS));
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    Promise.resolve(work).then(resolve, reject);
  }).finally(() => clearTimeout(timer));
}

function builtIn(name: string): (() => Promise<Agent>) | undefined {
  if (name === 'mock') return async () => (await import('./mock.ts')).mock;
  if (name === 'host') return async () => (await import('./host.ts')).host;
  if (Object.hasOwn(CLIS, name)) return CLIS[name];
  const [, prefix = '', commandLine = ''] = /^(\w+):\s*(\S.*)$/s.exec(name) ?? [];
  return Object.hasOwn(PREFIXES, prefix) ? () => PREFIXES[prefix]!(commandLine) : undefined;
}
