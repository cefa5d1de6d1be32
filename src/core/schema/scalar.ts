import { scanJson } from './json-syntax.ts';

const MAX_LINE = 300;
const DECORATION = /^(?:```(?:json\s)?|<[\w-]+>|[\s`*#>])+|(?:<\/[\w-]+>|[\s`*.!])+$/g;
const LABEL = /^[\w *]{0,40}:|^[\w ,]{0,40}\b(?:answer|result|verdict) is\b:?/i;

/** The JSON of the number, boolean, null, quoted string or one of `choices` that is all that a line says. */
export function readScalar(text: string, start: number, choices: string[]): string | undefined {
  const line = text.slice(start, start + MAX_LINE).split('\n', 1)[0] ?? '';
  if (line.length === MAX_LINE) return undefined;
  const plain = line.replace(DECORATION, '');
  // A label such as "Confidence:" introduces something else than the answer.
  const label = LABEL.exec(plain)?.[0] ?? '';
  const announced = /answer|result|verdict|output|decision/i.test(label) ? [plain.slice(label.length)] : [];
  for (const word of [line.trim(), plain, ...announced.map((rest) => rest.replace(DECORATION, ''))]) {
    const choice = matchChoice(word, choices);
    if (choice !== undefined) return JSON.stringify(choice);
    const json = /^(?:true|false|null)$/i.test(word) ? word.toLowerCase() : word;
    const { end, error } = scanJson(json, 0);
    if (!error && end === json.length && !/^[[{]/.test(json)) return json;
  }
  return undefined;
}

function matchChoice(word: string, choices: string[]): string | undefined {
  if (word === '') return undefined;
  if (choices.includes(word)) return word;
  const alike = choices.filter((choice) => choice.toLowerCase() === word.toLowerCase());
  return alike.length === 1 ? alike[0] : undefined;
}
