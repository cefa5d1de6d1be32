import { basename } from 'node:path';
import { split } from 'shlex';
import { CairnError } from '../core/errors.ts';
import type { Settings } from './agent.ts';
import { CLI_NAMES } from './registry.ts';
import { unsupported } from './settings.ts';

/** Splits as a POSIX shell does, and expands nothing. */
export function splitCommandLine(agent: string, commandLine: string): { command: string; args: string[] } {
  try {
    const [command, ...args] = split(commandLine);
    if (!command) throw new Error('it is empty');
    return { command, args };
  } catch (cause) {
    throw new CairnError('UNKNOWN_AGENT', `Cannot read the command line of "${agent}": ${(cause as Error).message}`, {
      hint: 'Write a program and its arguments, quoted as in a shell: "command:my-agent --name \'two words\'".',
      cause,
    });
  }
}

/** The agent CLI that a program is, or is a bridge to, going by its name: `gemini --acp`, `npx -y codex-acp`. */
export function cliBehind(commandLine: string): string | undefined {
  const program = split(commandLine).find((word) => !/^(npx|bunx|-.*)$/.test(word)) ?? '';
  return CLI_NAMES.find((name) => basename(program).split(/[-@]/)[0] === name);
}

/** Cairn knows no controls of a program that the author chose. */
export function checkOwnProgram(agent: string, { instructions }: Settings): void {
  if (instructions === false) {
    throw unsupported(agent, '`instructions: false`', "Remove it, and use the program's own flag in the command line.");
  }
}
