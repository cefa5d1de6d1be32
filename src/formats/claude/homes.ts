import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Project } from '../../core/project.ts';
import { homeOf } from '../../process/sandbox/paths.ts';
import { isFile, readText } from '../../workspace/text-file.ts';

/** A folder that may hold `workflows/` and `agents/`. What a plugin supplies is named `plugin:name`. */
export interface Home {
  dir: string;
  prefix: string;
}

/** From the working folder up to the project's root. */
export function foldersUp({ cwd, root }: Project): string[] {
  const folders = [cwd];
  for (let dir = cwd; dir !== root && dir !== dirname(dir);) folders.push((dir = dirname(dir)));
  return folders;
}

/** Where Claude Code looks, nearest first. */
export function claudeHomes(project: Project): Home[] {
  const user = project.env.CLAUDE_CONFIG_DIR ?? join(homeOf(project.env), '.claude');
  const own = [...foldersUp(project).map((folder) => join(folder, '.claude')), user];
  return [...own.map((dir) => ({ dir, prefix: '' })), ...plugins(user)];
}

export function filesIn(dir: string, pattern: RegExp, { recursive = false } = {}): string[] {
  if (!existsSync(dir) || isFile(dir)) return [];
  const names = readdirSync(dir, { recursive, encoding: 'utf8' }).filter((name) => pattern.test(name));
  return names
    .sort()
    .map((name) => join(dir, name))
    .filter(isFile);
}

function plugins(user: string): Home[] {
  const registry = join(user, 'plugins', 'installed_plugins.json');
  try {
    const installed: Record<string, { installPath: string }[]> = JSON.parse(readText(registry)).plugins;
    return Object.entries(installed).flatMap(([id, copies]) =>
      [copies].flat().map(({ installPath }) => ({ dir: join(installPath), prefix: `${id.split('@')[0]}:` })),
    );
  } catch {
    // The file is Claude Code's own, and may be missing or of another shape.
    return [];
  }
}
