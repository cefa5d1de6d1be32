import { CairnError } from '../core/errors.ts';
import { codeArguments } from '../core/interpreters.ts';
import { expect } from '../engine/options.ts';

export type Argument = string | number | readonly (string | number)[];

const TOKEN = /(?<space>\s+)|\\(?<escaped>[\s'"\\])|(?<quote>['"])|(?<plain>[^\s'"\\]+|\\)/g;
const SHELL_USAGE =
  'For a shell, write exec`sh -c \'grep "$1" notes | wc -l\' sh ${pattern}`, with each value as an argument of its own.';
const SHELL_OPERATOR = /^(?:\|\|?|&&?|;|\d?>>?(?:&\d|\/.*)?|&>|<)$/;

/**
 * Splits a template into arguments. Its own text is split at spaces, and quotes hold a word together.
 * A value is never split or read: it joins the word that it touches, and each element of an array is a word.
 */
export function toArguments(strings: readonly string[], values: readonly unknown[]): string[] {
  const words: string[] = [];
  /** The places of the words in which the template's own text and a value are joined. */
  const mixed = new Set<number>();
  let word: string | undefined;
  let isBare = true;
  let hasOwnText = false;
  let hasValue = false;
  let openQuote: string | undefined;
  const add = (text: string, bare: boolean) => {
    word = (word ?? '') + text;
    isBare &&= bare;
  };
  const endWord = () => {
    if (word !== undefined && isBare && SHELL_OPERATOR.test(word)) throw needsShell(word);
    if (hasOwnText && hasValue) mixed.add(words.length);
    if (word !== undefined) words.push(word);
    word = undefined;
    isBare = true;
    hasOwnText = hasValue = false;
  };

  for (const [index, text] of strings.entries()) {
    for (const { 0: token, groups } of text.matchAll(TOKEN)) {
      if (groups!.quote && (openQuote ?? token) === token) {
        openQuote = openQuote ? undefined : token;
        add('', false);
      } else if (groups!.escaped) add(openQuote === "'" ? token : groups!.escaped, false);
      else if (groups!.space && !openQuote) endWord();
      else {
        add(token, !openQuote);
        hasOwnText = true;
      }
    }
    if (index >= values.length) break;
    for (const [position, item] of [values[index]].flat().entries()) {
      const hint =
        item instanceof Promise
          ? 'Await it first.'
          : 'Pass a result as `result.stdout`, and data as `JSON.stringify(data)`.';
      expect(
        typeof item === 'string' || typeof item === 'number',
        'A value in exec`...`',
        'a text, a number or an array of them',
        item,
        hint,
      );
      if (position > 0) endWord();
      add(String(item), false);
      hasValue ||= typeof item === 'string';
    }
  }
  if (openQuote)
    throw new CairnError('INVALID_COMMAND', `A ${openQuote} in the command is never closed.`, {
      hint: 'Close it, or pass that word as a ${value}.',
    });
  endWord();
  if (words.length === 0)
    throw new CairnError('INVALID_COMMAND', 'The command is empty.', { hint: 'Write exec`program argument`.' });
  if (mixed.size > 0 && codeArguments(words).some((index) => mixed.has(index))) throw valueInScript();
  return words;
}

function needsShell(operator: string): CairnError {
  return new CairnError('INVALID_COMMAND', `exec runs no shell, so "${operator}" would be a plain argument.`, {
    hint: SHELL_USAGE,
  });
}

function valueInScript(): CairnError {
  return new CairnError('INVALID_COMMAND', 'A value inside a script would be run as code.', {
    hint: SHELL_USAGE,
  });
}
