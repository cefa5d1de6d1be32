import { CairnError } from '../core/errors.ts';
import { scanJson } from '../core/schema/json-syntax.ts';
import { readText } from '../workspace/text-file.ts';

/** `JSON.parse`, with an error that gives the line and column in `origin`. */
export function parseJson(text: string, origin: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    const { end, error = 'there is more after the value' } = scanJson(text, text.length - text.trimStart().length);
    const lines = text.slice(0, end).split('\n');
    throw new CairnError('SYNTAX_ERROR', `This is not JSON: ${error}.`, {
      place: `${origin}:${lines.length}:${lines.at(-1)!.length + 1}`,
      hint: 'JSON has double quotes around keys and texts, and no comments or trailing commas.',
    });
  }
}

export function readJson(file: string): unknown {
  return parseJson(readText(file), file);
}
