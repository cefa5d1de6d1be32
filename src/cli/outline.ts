import type { Argument, Option, Command as Parser } from 'commander';
import { badUsage } from '../core/errors.ts';
import { didYouMean } from '../core/suggest.ts';
import { GROUPS } from './overview.ts';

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
export function outlineOf(command: Parser): Outline {
  const help = command.createHelp();
  const words = wordsOf(command);
  return {
    words,
    aliases: command.aliases(),
    usage: `${words.join(' ')} ${command.usage()}`.trim(),
    description: command.description(),
    operands: command.registeredArguments,
    options: help.visibleOptions(command),
    examples:
      helpOf(command)
        .split('\nExamples:\n')[1]
        ?.match(/(?<=^ +)\S.*/gm) ?? [],
    children: (command.parent ? command.commands : inGroupOrder(command.commands)).map(outlineOf),
  };
}

export function flatten(outline: Outline): Outline[] {
  return [outline, ...outline.children.flatMap(flatten)];
}

/** The parser gives up the text that was added to its help only by printing it. */
export function helpOf(command: Parser): string {
  const output = command.configureOutput();
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  command.configureOutput(output);
  return text;
}

export function commandNamed(program: Parser, words: string[]): Parser {
  return words.reduce((parent, word) => {
    const child = parent.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
    if (child) return child;
    const names = parent.commands.map((each) => each.name());
    throw badUsage(
      `There is no command "${[...wordsOf(parent), word].join(' ')}".`,
      `${didYouMean(word, names)}\`cairn help --all\` lists them.`,
    );
  }, program);
}

function wordsOf(command: Parser): string[] {
  return [...(command.parent ? wordsOf(command.parent) : []), command.name()];
}

function inGroupOrder(commands: readonly Parser[]): Parser[] {
  const order = Object.values(GROUPS).flat();
  return commands.toSorted((a, b) => order.indexOf(a.name()) - order.indexOf(b.name()));
}
