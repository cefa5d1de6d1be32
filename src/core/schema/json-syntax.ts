import { MAX_DEPTH, show } from './values.ts';

/** Where a JSON value ends, or where it goes wrong and how. */
export interface Scan {
  end: number;
  error?: string;
}

const NUMBER_OR_WORD = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
// oxlint-disable-next-line no-control-regex -- JSON forbids exactly these in a string
const PLAIN_CHARACTERS = /[^"\\\x00-\x1f]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

/**
 * Scans the JSON value that begins at `start`. `JSON.parse` cannot say where a value ends in longer text,
 * and its errors differ between versions of Node and often lack a position.
 */
export function scanJson(text: string, start: number): Scan {
  return scanValue(text, start, 0);
}

function scanValue(text: string, start: number, depth: number): Scan {
  const first = text[start];
  if (first === '"') return scanString(text, start);
  if (first === '{' || first === '[') return scanContainer(text, start, depth + 1);
  const end = endOf(NUMBER_OR_WORD, text, start);
  if (end === undefined) return unexpected(text, start, 'a value');
  return Math.abs(Number(text.slice(start, end))) === Infinity ? { end: start, error: 'number too large' } : { end };
}

function scanContainer(text: string, start: number, depth: number): Scan {
  if (depth > MAX_DEPTH) return { end: start, error: `nested more than ${MAX_DEPTH} levels deep` };
  const closer = text[start] === '{' ? '}' : ']';
  let at = skipSpace(text, start + 1);
  if (text[at] === closer) return { end: at + 1 };
  while (true) {
    const member = closer === '}' ? scanProperty(text, at, depth) : scanValue(text, at, depth);
    if (member.error) return member;
    const after = skipSpace(text, member.end);
    if (text[after] === closer) return { end: after + 1 };
    if (text[after] !== ',') return unexpected(text, after, `"," or "${closer}"`);
    at = skipSpace(text, after + 1);
    if (text[at] === closer) return { end: after, error: `trailing comma before "${closer}"` };
  }
}

function scanProperty(text: string, start: number, depth: number): Scan {
  if (text[start] !== '"') return unexpected(text, start, 'a key in double quotes');
  const key = scanString(text, start);
  if (key.error) return key;
  const colon = skipSpace(text, key.end);
  return text[colon] === ':' ? scanValue(text, skipSpace(text, colon + 1), depth) : unexpected(text, colon, '":"');
}

function scanString(text: string, start: number): Scan {
  let at = start + 1;
  while (true) {
    at = endOf(PLAIN_CHARACTERS, text, at) ?? at;
    if (text[at] === '"') return { end: at + 1 };
    if (at >= text.length - 1) return unexpected(text, text.length, 'a closing quote');
    if (text[at] !== '\\') {
      return {
        end: at,
        error: `raw control character in a string; write it as ${JSON.stringify(text[at]).slice(1, -1)}`,
      };
    }
    const end = endOf(ESCAPE, text, at);
    if (!end)
      return { end: at, error: `invalid backslash escape ${text.slice(at, at + 2)}; write a backslash as \\\\` };
    at = end;
  }
}

/** Where broken JSON ends: at its matching bracket, at a code fence or closing tag outside its strings, or with the text. */
export function endOfBroken(text: string, start: number): number {
  let depth = 0;
  let quote: string | undefined;
  let previous = '';
  let isIndented = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at]!;
    if (quote) {
      if (character === '\\') at++;
      // A quote that no punctuation follows is one that the model forgot to escape.
      else if (character === quote && ',:]}`'.includes(text[skipSpace(text, at + 1)] ?? '')) quote = undefined;
    } else if (character === '"' || (character === "'" && '[{,:'.includes(previous))) quote = character;
    else if (character === '{' || character === '[') depth++;
    else if (character === '}' || character === ']') {
      if (depth > 1) depth--;
      // On an indented line, the outermost value cannot end: this bracket is text from a string that lost a quote.
      else if (!isIndented) return at + 1;
    } else if (character === '\n' && (text.startsWith('```', at + 1) || text.startsWith('</', at + 1))) return at;
    if (character === '\n') isIndented = text[at + 1] === ' ' || text[at + 1] === '\t';
    if (character > ' ') previous = character;
  }
  return text.length;
}

function unexpected(text: string, at: number, expected: string): Scan {
  if (at >= text.length) return { end: at, error: `it is cut off; expected ${expected}` };
  return { end: at, error: `expected ${expected}, got ${show(text[at])}` };
}

export function skipSpace(text: string, start: number): number {
  let at = start;
  while (text[at] === ' ' || text[at] === '\n' || text[at] === '\r' || text[at] === '\t') at++;
  return at;
}

function endOf(pattern: RegExp, text: string, start: number): number | undefined {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}
