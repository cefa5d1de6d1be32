import { toErrorData } from '../core/errors.ts';
import type { Citation, Evidence } from '../core/findings.ts';
import { excerpt, plural } from '../core/text.ts';
import { hashFiles } from '../workspace/fingerprints.ts';
import { fileInside } from '../workspace/inside.ts';
import { readText } from '../workspace/text-file.ts';

const NEAR_LINES = 5;
/** Anything shorter, such as `if` or `return`, stands near any line, and counts only as a whole line. */
const MIN_QUOTE_LENGTH = 8;
const TOO_SHORT = { problem: 'the quote is too short to show anything. Quote the whole line' };
const MAX_FILE_BYTES = 16 * 2 ** 20;

/** What citations are checked against. */
export interface Grounds {
  /** The workspace. */
  dir: string;
  /** The commands that the run has recorded. */
  commands?(): RecordedCommand[];
  /** Takes the secrets out of a file, as they were taken out of the answer that quotes it. */
  mask?(text: string): string;
}

export interface RecordedCommand {
  step: string;
  /** Its label, and its command line. */
  names: string[];
  output(): { text: string; exitCode: number };
}

type Checked = Evidence | { problem: string };

/** A file without its white space, and where in that each line begins. */
interface Squeezed {
  text: string;
  starts: number[];
  hash: string;
}

/** Checks the citations of one answer, and reads each file once. A problem never shows what a file holds. */
export class Citations {
  readonly #grounds: Grounds;
  readonly #files = new Map<string, Squeezed>();
  #commands: RecordedCommand[] | undefined;

  constructor(grounds: Grounds) {
    this.#grounds = grounds;
  }

  check(citation: Citation): Checked {
    const { path, command, url, quote } = citation;
    if (path) return this.#inFile(path, citation);
    if (command) return this.#inOutput(command, quote ?? '');
    if (!url) return { problem: 'it has no `path`, `command` or `url`' };
    return /^https?:\/\//i.test(url) && URL.canParse(url)
      ? { url, quote, status: 'unchecked' }
      : { problem: 'it is no http or https URL' };
  }

  #inFile(given: string, { line, quote }: Citation): Checked {
    const found = fileInside(this.#grounds.dir, given);
    if ('problem' in found) return found;
    const { path } = found;
    let file: Squeezed;
    try {
      file = this.#read(found.file);
    } catch (error) {
      return { problem: toErrorData(error).message.replace(found.file, 'it').replace(/\.$/, '') };
    }
    const { starts, hash } = file;
    const pastEnd = (line ?? 1) > starts.length && { problem: `the file has only ${plural(starts.length, 'line')}` };
    if (quote === undefined)
      return pastEnd || { path, line, hash, status: 'unchecked', note: 'The place exists, but nothing was quoted.' };
    if (!hasSubstance(quote)) return { problem: 'the quote holds no word or number' };

    const places = placesOf(squeeze(quote), file);
    const [first] = places;
    if (!first) return pastEnd || { problem: 'the quote is not in that file. Copy it exactly, with nothing left out' };
    if (line === undefined) return { problem: `it has no \`line\`. The quote stands at line ${first.from}` };
    const distance = ({ from, to }: typeof first) => Math.max(from - line, line - to, 0);
    const nearest = places.reduce((best, place) => (distance(place) < distance(best) ? place : best));
    if (distance(nearest) > NEAR_LINES) return { problem: `the quote is not near that line, but at ${nearest.from}` };
    if (isFragment(quote, file.text.slice(starts[nearest.from - 1], starts[nearest.to]))) return TOO_SHORT;
    const citedLine = nearest.from === line ? undefined : line;
    return { path, line: nearest.from, quote, status: 'checked', hash, citedLine };
  }

  #inOutput(command: string, quote: string): Checked {
    const recorded = (this.#commands ??= this.#grounds.commands?.() ?? []);
    const runs = recorded.filter(({ names }) => names.some((name) => squeeze(name) === squeeze(command)));
    if (runs.length === 0) {
      const known = [...new Set(recorded.map(({ names }) => `\`${excerpt(names[0]!)}\``))].slice(-10).join(', ');
      return {
        problem: `the workflow recorded no such command (it has ${known || 'none'}), and your own do not count`,
      };
    }
    if (!hasSubstance(quote)) return { problem: 'it needs a `quote` of the output' };
    for (const { step, output } of runs.toReversed()) {
      const { text, exitCode } = output();
      if (!squeeze(text).includes(squeeze(quote))) continue;
      const isShort = text.split('\n').every((line) => isFragment(quote, line));
      return isShort ? TOO_SHORT : { command, quote, status: 'recorded', step, exitCode };
    }
    return { problem: 'the quote is not in its recorded output' };
  }

  #read(file: string): Squeezed {
    if (this.#files.has(file)) return this.#files.get(file)!;
    const { dir, mask = String } = this.#grounds;
    const lines = readText(file, MAX_FILE_BYTES)
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => squeeze(mask(line)));
    let length = 0;
    const starts = lines.map((line) => (length += line.length) - line.length);
    const squeezed = { text: lines.join(''), starts, hash: hashFiles(dir, [file])[file]! };
    this.#files.set(file, squeezed);
    return squeezed;
  }
}

/** The first and last line of each place where `quote` stands. */
function placesOf(quote: string, { text, starts }: Squeezed): { from: number; to: number }[] {
  const places = [];
  let from = 1;
  for (let at = text.indexOf(quote); at !== -1; at = text.indexOf(quote, starts[from] ?? text.length)) {
    while (starts[from]! <= at) from += 1;
    let to = from;
    while (starts[to]! < at + quote.length) to += 1;
    places.push({ from, to });
  }
  return places;
}

/** Models reindent and rewrap what they quote. */
function squeeze(text: string): string {
  return text.replace(/\s+/g, '');
}

function isFragment(quote: string, line: string): boolean {
  return squeeze(quote).length < MIN_QUOTE_LENGTH && squeeze(quote) !== squeeze(line);
}

function hasSubstance(quote: string): boolean {
  return /[\p{L}\p{N}]/u.test(quote);
}
