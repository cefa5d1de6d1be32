import type { Argument, Option, Command as Parser } from 'commander';

/** A command as the manual and the completion scripts see it. */
export interface Outline {
  /** From `cairn` on. */
  words: string[];
  aliases: string[];
  usage: string;
  description: string;
  operands: readonly Argument[];
  options: Option[];
  examples: string[];
  children: Outline[];
}

/** Read from the parser itself, so that a new command or flag needs no entry anywhere else. */
export function outlineOf(command: Parser, parentWords: string[] = []): Outline {
  const help = command.createHelp();
  const words = [...parentWords, command.name()];
  return {
    words,
    aliases: command.aliases(),
    usage: `${words.join(' ')} ${command.usage()}`.trim(),
    description: command.description(),
    operands: command.registeredArguments,
    options: help.visibleOptions(command),
    examples: examplesOf(command),
    children: help
      .visibleCommands(command)
      .filter((child) => child.name() !== 'help' || !command.parent)
      .map((child) => outlineOf(child, words)),
  };
}

export function flatten(outline: Outline): Outline[] {
  return [outline, ...outline.children.flatMap(flatten)];
}

/** The parser gives up the text that was added to its help only by printing it. */
function examplesOf(command: Parser): string[] {
  const output = command.configureOutput();
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  command.configureOutput(output);
  return text.split('\nExamples:\n')[1]?.match(/(?<=^ +)\S.*/gm) ?? [];
}
