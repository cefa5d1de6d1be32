import { join as quote } from 'shlex';
import type { TurnContext } from './agent.ts';
import { scratchFile } from './settings.ts';

/**
 * Runs in the hooks and extensions that check an agent's edit tools.
 * It gives a reason unless the path, with its links followed, is in the workspace and in no protected folder.
 */
const REFUSAL = String.raw`
import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

function followLinks(path) {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  return join(followLinks(dirname(path)), basename(path));
}

function refusal(path) {
  try {
    const inside = relative(realpathSync(root), followLinks(resolve(root, path)));
    const isProtected = inside.split(sep).some((part) => /^(\.\.|\.git|\.cairn)$/i.test(part));
    // Agents expand these in their own ways.
    const isAmbiguous = /^(~|@|file:)|(^|[\\/])\.\.([\\/]|$)/.test(path);
    if (!isProtected && !isAmbiguous && !isAbsolute(inside)) return undefined;
  } catch {}
  return 'Cairn denies writing to ' + path + '. Give a plain path in ' + root + ', outside .git and .cairn.';
}
`;

const HOOK = `
const { tool_input: input } = await (await import('node:stream/consumers')).json(process.stdin);
const reason = refusal(input.file_path ?? input.notebook_path);
if (reason) console.error(reason);
process.exitCode = reason ? 2 : 0;`;

export const WRITE_DENIED = /Cairn denies writing/;

/** The source of a module in which `body` can call `refusal(path)`. */
export function writeGuard(workspace: string, body: string): string {
  return `${REFUSAL}\nconst root = ${JSON.stringify(workspace)};\n${body}`;
}

/** A hook to run before `tools`, in the form that Claude Code and Gemini share. */
export async function writeGuardHook(tools: string[], context: TurnContext): Promise<object> {
  const command = quote([process.execPath, await scratchFile(context, 'guard.mjs', writeGuard(context.cwd, HOOK))]);
  return { matcher: `^(${tools.join('|')})$`, hooks: [{ type: 'command', command }] };
}
