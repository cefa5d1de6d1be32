import { join as quote } from 'shlex';
import { allowsEveryCommand } from '../process/sandbox/profile.ts';
import type { TurnContext } from './agent.ts';
import { scratchFile } from './settings.ts';
import type { Access } from './tools.ts';

/** Runs in the hooks and extensions that check an agent's tools. Each `refuse...` gives a reason, or nothing. */
const CHECKS = String.raw`
import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

function followLinks(path) {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  return join(followLinks(dirname(path)), basename(path));
}

function isIn(folders, path, barred = /^\.\.$/, fold = String) {
  // Agents expand these in their own ways.
  if (/^(~|@|file:)|(^|[\\/])\.\.([\\/]|$)/.test(path)) throw new Error('ambiguous');
  return folders.some((folder) => {
    const inside = relative(fold(followLinks(folder)), fold(followLinks(resolve(rules.cwd, path))));
    return !isAbsolute(inside) && !inside.split(sep).some((part) => barred.test(part));
  });
}

function refuseWrite(path) {
  try {
    const isProtected = isIn(rules.protect, path, undefined, (text) => text.toLowerCase());
    if (!isProtected && isIn(rules.write, path, /^(\.\.|\.git|\.cairn)$/i)) return undefined;
  } catch {}
  return 'Cairn denies writing to ' + path + '. Give a plain path in ' + rules.write.join(', ') +
    ', outside the files of git, Cairn and the agents.';
}

function refuseRead(path = '.') {
  try {
    if (isIn(rules.read, path, /^(\.\.|\.cairn)$/i)) return undefined;
  } catch {}
  return 'Cairn denies reading ' + path + '. Give a plain path in ' + rules.cwd + '.';
}

function refuseCommand(text) {
  const line = text.trim();
  if (rules.deniedCommands.includes(line)) return 'Cairn denies running this command.';
  if (rules.commands === 'any' || rules.commands.includes(line)) return undefined;
  return 'Cairn denies running this command. Run exactly one of: ' + JSON.stringify(rules.commands);
}
`;

const HOOK = `
const { tool_name: tool, tool_input: input } = await (await import('node:stream/consumers')).json(process.stdin);
const path = input.file_path ?? input.notebook_path;
const reason = tools.read.includes(tool) ? refuseRead(path ?? input.path)
  : tools.shell.includes(tool) ? refuseCommand(input.command) : refuseWrite(path);
if (reason) console.error(reason);
process.exitCode = reason ? 2 : 0;`;

export const GUARD_DENIED = /Cairn denies (writing|reading|running)/;

/** The source of a module in which `body` can call the checks. */
export function guardSource({ policy, protect, readable }: Access, cwd: string, body: string): string {
  return `${CHECKS}\nconst rules = ${JSON.stringify({ ...policy, cwd, protect, read: readable })};\n${body}`;
}

/** Whether the guard, and nothing else, holds the shell to a list of commands. */
export function guardsCommands({ shell, policy }: Access): boolean {
  return shell !== false && !allowsEveryCommand(policy);
}

/** Whether the guard, and nothing else, holds the read tools to the profile's paths. */
export function guardsReads({ read, isWrapped, policy }: Access): boolean {
  return read && !isWrapped && !policy.read.includes('/');
}

/** The check on writes, for an agent that asks Cairn. It comes from memory, as the agent can write its own files. */
export async function loadWriteGuard(access: Access, cwd: string): Promise<(path: string) => string | undefined> {
  const source = guardSource(access, cwd, 'export default refuseWrite;');
  return (await import(`data:text/javascript,${encodeURIComponent(source)}`)).default;
}

/** The hooks to run before an agent's tools, in the form that Claude Code and Gemini share. */
export async function guardHooks(
  access: Access,
  names: Record<'read' | 'edit' | 'shell', string[]>,
  context: TurnContext,
): Promise<object[]> {
  const checked = {
    read: guardsReads(access) ? names.read : [],
    edit: access.edit ? names.edit : [],
    shell: guardsCommands(access) ? names.shell : [],
  };
  const tools = Object.values(checked).flat();
  if (tools.length === 0) return [];
  const source = guardSource(access, context.cwd, `const tools = ${JSON.stringify(checked)};${HOOK}`);
  const command = quote([process.execPath, await scratchFile(context, 'guard.mjs', source)]);
  return [{ matcher: `^(${tools.join('|')})$`, hooks: [{ type: 'command', command }] }];
}
