import { split } from 'shlex';
import { CairnError } from '../core/errors.ts';
import type { Settings } from './agent.ts';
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

/** Cairn knows no controls of a program that the author chose, so it cannot promise these. */
export function checkOwnProgram(agent: string, { sandbox = 'none', instructions }: Settings): void {
  if (sandbox !== 'none') {
    throw unsupported(agent, `sandbox "${sandbox}"`, 'Cairn cannot confine it. Use sandbox "none", or another agent.');
  }
  if (instructions === false) {
    throw unsupported(agent, '`instructions: false`', "Remove it, and use the program's own flag in the command line.");
  }
}
