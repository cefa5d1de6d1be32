import { existsSync } from 'node:fs';
import type { CommanderError, Command as Parser } from 'commander';
import { badUsage, type CairnError } from '../core/errors.ts';

/** What the parser refused, with the next step. */
export function usageError(program: Parser, error: CommanderError): CairnError {
  const [message = '', ...suggestions] = error.message.replace(/^error: /, '').split('\n');
  const words = knownWords(program, program.args);
  const hints = [
    ...(likelyMeant(words, program.args[0], error.code) ?? suggestions.map((line) => line.slice(1, -1))),
    `See \`${['cairn', ...words, '--help'].join(' ')}\`.`,
  ];
  return badUsage(message, hints.join(' '));
}

function knownWords(parent: Parser, [word, ...rest]: string[]): string[] {
  const command = parent.commands.find((each) => each.name() === word);
  return command ? [word!, ...knownWords(command, rest)] : [];
}

/** The slips of a first day that are no misspelling. */
function likelyMeant([command]: string[], first = '', code: string): string[] | undefined {
  if (command === 'run' && code === 'commander.missingArgument') return ['`cairn list` lists the workflows.'];
  if (command !== undefined) return undefined;
  if (first === 'version' || first === '-v') return ['Did you mean --version?'];
  return first.includes('.') && existsSync(first) ? [`To start a workflow: \`cairn run ${first}\`.`] : undefined;
}
