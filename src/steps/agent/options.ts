import type { McpServer } from '../../agents/agent.ts';
import { checkAgentName, isSimulated } from '../../agents/registry.ts';
import { isRecord } from '../../core/json.ts';
import type { Config } from '../../core/project.ts';
import type { Schema } from '../../core/schema/types.ts';
import { checkOptions, expect } from '../../engine/options.ts';
import { checkProcessOptions, PROCESS_OPTIONS, type ProcessOptions } from '../process-options.ts';

export interface AgentOptions extends ProcessOptions {
  /** An agent, or several to fall back on in turn. */
  using?: string | readonly string[];
  model?: string;
  effort?: string;
  schema?: Schema;
  /** How often to ask again, with the exact error, for an answer that fails `schema` or a check. */
  repairs?: number;
  /** Added to the agent's own system prompt. */
  system?: string;
  /** Each is a folder with a `SKILL.md`, by its path or its name. */
  skills?: readonly string[];
  mcp?: Record<string, McpServer>;
  /** Gives the agent the board as MCP tools. In a role, it signs with the role's name and has the role's rights. */
  boardTools?: boolean;
  /** `false` keeps the repository's instructions (`CLAUDE.md`, `AGENTS.md`, ...) from loading. */
  instructions?: boolean;
  /** Reuses an earlier run's answer while the call and these files, given as globs, are the same. It is read-only. */
  cache?: { files: readonly string[] };
  /** Runs it in a worktree of its own, and keeps its edits on a ref. To land them, use `worktree()`. */
  isolation?: 'worktree';
}

export const AGENT_OPTIONS = [
  ...PROCESS_OPTIONS,
  'using',
  'model',
  'effort',
  'schema',
  'repairs',
  'system',
  'skills',
  'mcp',
  'boardTools',
  'instructions',
  'cache',
  'isolation',
];

export function checkAgentOptions(options: AgentOptions, config: Config): void {
  checkOptions('agent()', options, AGENT_OPTIONS);
  checkProcessOptions(options);
  const { using, repairs = 0, skills = [], mcp = {} } = options;
  for (const name of ['model', 'effort', 'system'] as const)
    expect(typeof (options[name] ?? '') === 'string', name, 'a text', options[name]);
  expect(Number.isInteger(repairs) && repairs >= 0, 'repairs', 'a whole number', repairs);
  expect(
    Array.isArray(skills) && skills.every((skill) => typeof skill === 'string'),
    'skills',
    'a list of names or paths',
    skills,
  );
  const isServer = (server: unknown) => isRecord(server) && typeof (server.command ?? server.url) === 'string';
  expect(
    isRecord(mcp) && Object.values(mcp).every(isServer),
    'mcp',
    'a map of names to { command, args } or { url }',
    mcp,
  );
  expect(typeof (options.boardTools ?? false) === 'boolean', 'boardTools', 'true or false', options.boardTools);
  expect((options.isolation ?? 'worktree') === 'worktree', 'isolation', '"worktree"', options.isolation);
  expect(options.cache === undefined || isCache(options.cache), 'cache', '{ files: [globs] }', options.cache);
  if (using === undefined) return;

  const names = [using].flat();
  for (const name of names) checkAgentName(name, config);
  const kinds = new Set(names.map((name) => isSimulated(name, config)));
  expect(kinds.size === 1, 'using', 'at least one agent, and never the mock beside a real one', using);
}

function isCache(cache: unknown): boolean {
  const { files, ...rest } = Object(cache);
  const isList = Array.isArray(files) && files.every((glob) => typeof glob === 'string' && glob !== '');
  return isList && files.some((glob) => !glob.startsWith('!')) && Object.keys(rest).length === 0;
}
