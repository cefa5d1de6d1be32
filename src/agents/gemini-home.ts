import { copyFile, mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { homeOf } from '../process/sandbox/paths.ts';
import type { TurnContext } from './agent.ts';
import { readSettings } from './settings.ts';

export interface GeminiSettings {
  context?: object;
  hooks?: { BeforeTool?: object[] };
  hooksConfig?: object;
  mcpServers?: object;
  tools?: { shell?: object; disableLLMCorrection?: boolean };
  skills?: { disabled?: string[] };
  security?: { auth?: { selectedType?: string } };
}

export function readGeminiSettings(env: TurnContext['env']): GeminiSettings {
  return readSettings(join(userHome(env), '.gemini/settings.json'));
}

/**
 * Gemini takes settings for one run only from a file that root owns. So a turn gets a home of its own, with these
 * settings and links to everything else in the user's: the login, the extensions and the sessions.
 */
export async function makeGeminiHome(settings: GeminiSettings, { env, scratchDir }: TurnContext): Promise<string> {
  const home = join(scratchDir, 'home');
  const [from, to] = [join(userHome(env), '.gemini'), join(home, '.gemini')];
  await mkdir(join(from, 'tmp'), { recursive: true });
  await mkdir(to, { recursive: true });
  await writeFile(join(to, 'settings.json'), JSON.stringify(settings), { mode: 0o600 });
  await symlink(join(userHome(env), '.agents'), join(home, '.agents'), 'junction');
  for (const entry of await readdir(from, { withFileTypes: true })) {
    if (/^settings\.json|\.(lock|tmp)$/.test(entry.name)) continue;
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    // Windows lets anyone link a folder, but not a file.
    await (process.platform === 'win32' && entry.isFile()
      ? copyFile(source, target)
      : symlink(source, target, 'junction'));
  }
  return home;
}

export function userHome(env: TurnContext['env']): string {
  return env.GEMINI_CLI_HOME ?? homeOf(env);
}
