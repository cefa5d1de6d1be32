import { stripVTControlCharacters, styleText } from 'node:util';

const MAX_UNREAD_BYTES = 1024 * 1024;
const STDERR_PATIENCE_MS = 2_000;
// oxlint-disable-next-line no-control-regex -- these are what must not reach a terminal
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

type Stream = NodeJS.WriteStream;
export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Paint = (style: Style, text: string) => string;

/** Cairn's own way to its streams, whatever happens to the workflow's writes. */
export const writeOut = process.stdout.write.bind(process.stdout);
export const writeErr = process.stderr.write.bind(process.stderr);

// A reader that has gone away is no reason to end a run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

/** Text from a user or an agent, with nothing in it that a terminal would obey. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(CONTROL, (character) => (character === '\r' ? '' : '\ufffd'));
}

/** For a result, which a pipe or a file must get exactly as it is. */
export function forStdout(text: string): string {
  return process.stdout.isTTY ? printable(text) : text;
}

/** From now on only `writeOut` reaches stdout, and whatever else is printed goes to stderr. */
export function reserveStdout(): void {
  process.stdout.write = (text: string, ...rest: never[]) => process.stderr.write(text, ...rest);
}

/** One line of JSON. `JSON.stringify` leaves the 8-bit terminal controls as they are. */
export function jsonLine(value: unknown): string {
  const escape = (control: string) => `\\u00${control.charCodeAt(0).toString(16)}`;
  return `${JSON.stringify(value).replace(/[\x7f-\x9f]/g, escape)}\n`;
}

export function painter(stream: Stream): Paint {
  const hasColors = stream.isTTY && stream.hasColors();
  return (style, text) => (hasColors ? styleText(style, text, { validateStream: false }) : text);
}

/** Progress is dropped, not piled up, when nobody reads it. */
export function writeProgress(text: string): void {
  if (process.stderr.writableLength < MAX_UNREAD_BYTES) writeErr(text);
}

/** Resolves once the reader has taken the text, or has gone. */
export function writeWhole(text: string, write = writeOut): Promise<void> {
  return new Promise((resolve) => void write(text, () => resolve()));
}

/** Exits at once, whatever the workflow has left open, but never with part of the result unwritten. */
export async function exit(code: number): Promise<never> {
  await writeWhole('');
  await Promise.race([writeWhole('', writeErr), new Promise((resolve) => setTimeout(resolve, STDERR_PATIENCE_MS))]);
  process.exit(code);
}
