import { join, resolve } from 'node:path';
import type { Environment } from '../../agents/agent.ts';
import { homeOf } from '../../process/sandbox/paths.ts';

export const SKILL_READERS = ['claude', 'codex', 'copilot', 'opencode', 'pi', 'gemini'] as const;

/** All but Claude Code read `.agents/skills`, so one copy serves them. */
export function projectSkills(agent: string, root: string): string {
  return join(root, agent === 'claude' ? '.claude' : '.agents', 'skills');
}

export function globalSkills(agent: string, env: Environment): string {
  if (agent === 'claude' && env.CLAUDE_CONFIG_DIR) return resolve(env.CLAUDE_CONFIG_DIR, 'skills');
  if (agent === 'copilot' && env.COPILOT_HOME) return resolve(env.COPILOT_HOME, 'skills');
  if (agent === 'gemini' && env.GEMINI_CLI_HOME) return projectSkills(agent, resolve(env.GEMINI_CLI_HOME));
  return projectSkills(agent, homeOf(env));
}
