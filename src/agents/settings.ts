import { existsSync, readFileSync } from 'node:fs';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { CairnError } from '../core/errors.ts';
import { textOrJson } from '../core/text.ts';
import type { Settings, Turn, TurnContext } from './agent.ts';

/** Cairn's own skill. A step that loaded it could start more workflows. */
export const OWN_SKILL = 'cairn';

export function unsupported(agent: string, what: string, hint: string): CairnError {
  return new CairnError('UNSUPPORTED_OPTION', `${agent} does not support ${what}`, { hint });
}

/** The checks that every agent CLI shares. Without `efforts`, the levels depend on the model and any is passed on. */
export function checkSettings(
  agent: string,
  { effort, sandbox, policy, mcp = {} }: Settings,
  efforts?: string[],
): void {
  if (effort !== undefined && efforts && !efforts.includes(effort)) {
    const hint = efforts.length > 0 ? `Use one of: ${efforts.join(', ')}.` : 'Remove `effort`, or use another agent.';
    throw unsupported(agent, `effort "${effort}"`, hint);
  }
  for (const name of Object.keys(mcp)) {
    // The name becomes part of permission rules and configuration keys.
    if (!/^[\w-]+$/.test(name)) {
      throw unsupported(agent, `an MCP server named "${name}"`, 'Use only letters, digits, "_" and "-".');
    }
    if (policy ? policy.read.length === 0 : sandbox === 'locked-down') {
      throw unsupported(agent, 'MCP servers under sandbox "locked-down"', 'Remove `mcp`, or use sandbox "readonly".');
    }
  }
}

/** The step's system prompt and skills as one text. Skills are given in full, so none depends on being discovered. */
export async function systemText({ system, skills = [] }: Settings): Promise<string> {
  const sections = skills.map(async ({ name, dir }) => {
    const text = await readFile(join(dir, 'SKILL.md'), 'utf8');
    return `Follow the skill "${name}". The files that it names are in ${dir}.\n\n<skill>\n${text.trim()}\n</skill>`;
  });
  return [system, ...(await Promise.all(sections))].filter(Boolean).join('\n\n');
}

/** For agents that cannot add to their system prompt from a file. */
export async function promptWithSystem(turn: Turn): Promise<string> {
  const system = await systemText(turn);
  return system ? `<instructions>\n${system}\n</instructions>\n\n${turn.prompt}` : turn.prompt;
}

/** Agents run a prompt that starts with a slash as one of their own commands, and may then report an empty success. */
export function asPlainText(prompt: string): string {
  return /^\s*\//.test(prompt) ? `Message:\n${prompt}` : prompt;
}

/** For agents that may write in any folder that they may read: they get copies of the skills. */
export async function withSkillCopies(turn: Turn, { scratchDir }: TurnContext): Promise<Turn> {
  const copies = (turn.skills ?? []).map(async ({ name, dir }, index) => {
    const copy = join(scratchDir, 'skills', String(index));
    await cp(dir, copy, { recursive: true, dereference: true });
    return { name, dir: copy };
  });
  return { ...turn, skills: await Promise.all(copies) };
}

/** Writes text, or anything else as JSON, and gives the path. */
export async function scratchFile({ scratchDir }: TurnContext, name: string, content: unknown): Promise<string> {
  const path = join(scratchDir, name);
  await writeFile(path, textOrJson(content), { mode: 0o600 });
  return path;
}

/** Reads one of the user's own settings files, which may be missing and may hold comments. */
export function readSettings<Shape>(path: string): Partial<Shape> {
  return (existsSync(path) && parse(readFileSync(path, 'utf8'))) || {};
}

export function mapValues<From, To>(values: Record<string, From> = {}, map: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, map(value)]));
}

export function flag(name: string, value: string | false | undefined): string[] {
  return value ? [name, value] : [];
}
