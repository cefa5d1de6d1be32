import { resolve } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { parseJson } from '../formats/json.ts';
import { isFile, readText } from '../workspace/text-file.ts';

/** A value as a command line gives it: JSON, the path of a file, `-` for stdin, or else plain text. */
export async function readValue(given: string, flag: string): Promise<unknown> {
  if (given === '-') return fromText(await readAll(process.stdin), 'stdin');
  if (/^[^\s"{[]+\.json$/i.test(given)) return parseJson(readText(given), resolve(given));
  return isFile(given) ? fromText(readText(given), resolve(given)) : fromText(given, flag);
}

function fromText(text: string, origin: string): unknown {
  try {
    return parseJson(text, origin);
  } catch (error) {
    if (/^\s*[{[]/.test(text)) throw error;
    return text;
  }
}
