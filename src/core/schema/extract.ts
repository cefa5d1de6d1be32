import { type Scan, scanJson, skipSpace } from './json-syntax.ts';

export interface Span {
  start: number;
  end: number;
}

/** A top-level piece of JSON, or a failed try at one. */
export interface Candidate extends Span {
  broken?: Scan;
  startsLine: boolean;
}

/** The places in a reply that may hold its answer, each list in the order of the text. */
export interface Extraction {
  /** JSON that stands alone, is announced as the answer, or holds an object. */
  answers: Candidate[];
  /** Plain lists and empty values within a sentence. They count only when there is nothing better. */
  asides: Candidate[];
  /** Lines outside any JSON, which may hold a scalar. */
  lines: Span[];
  /** Where the reply proper begins, after any thinking. */
  start: number;
}

/** Of each kind, only this many are kept, counted from the end, so that checking them all stays cheap. */
const MAX_CANDIDATES = 200;
/** How far to look around a candidate. A bound keeps the whole search linear. */
const CONTEXT = 48;

const THINKING_TAG = '(?:think|thinking|thought|reasoning|scratchpad)';
const LOOKS_LIKE_JSON = /\{\s*(?:["'“]|\/[/*]|[\w$]+\s*:|$)|\[\s*(?:["'“{[]|\/[/*]|[\w.-]+\s*,|-?[\d.]*\s*$)/y;
const LINE_START = /(?:^|\n|```[\w-]*|<[\w-]+>|<\/[\w-]+>)[ \t]*[`*]*$/;
const LINE_END = /^[`*]*[ \t]*(?:\r?\n|$|```|<\/)/;
const ANSWER_CUE = /\b(?:answer|result|output|response|json)\b[^\n.[\]{}]{0,20}?(?::|=|\bis)[\s`*]*$/i;
const SOURCE_CUE = /\b(?:see|per|cf|sources?|refs?|references?|citations?|footnotes?)\b[\s:.*]*$/i;

/** Finds the top-level JSON in a model's reply in one pass. Nothing inside another value, whole or not, is offered. */
export function extract(text: string): Extraction {
  let found: Extraction = { answers: [], asides: [], lines: [], start: 0 };
  const landmarks = new RegExp(`[[{\\n]|</?${THINKING_TAG}>`, 'gi');
  let at = visitLine(text, 0, found);
  let afterDamage = false;
  while (true) {
    landmarks.lastIndex = at;
    const match = landmarks.exec(text);
    if (!match) return found;
    const [landmark] = match;
    at = landmarks.lastIndex;
    if (landmark === '\n') at = visitLine(text, at, found);
    else if (landmark.startsWith('</')) {
      // Some models get the opening tag from their template, so only the closing one shows.
      if (!startsLine(text, match.index) && !endsLine(text, at)) continue;
      found = { answers: [], asides: [], lines: [], start: at };
      at = visitLine(text, at, found);
    } else if (landmark.startsWith('<')) {
      if (!startsLine(text, match.index)) continue;
      at = endOfThinking(text, at, landmark);
      if (skipSpace(text, found.start) === match.index) found.start = at;
      at = visitLine(text, at, found);
    } else {
      const candidate = readCandidate(text, match.index);
      at = Math.max(at, candidate.end);
      const kind = classify(text, candidate, afterDamage);
      if (kind) keep(found[kind], candidate);
      if (kind === 'answers') afterDamage = candidate.broken !== undefined;
    }
  }
}

/** Notes a line and says where to go on. A line that is one JSON string is passed whole: brackets in it are text. */
function visitLine(text: string, lineStart: number, found: Extraction): number {
  const start = skipSpace(text, lineStart);
  if (start === text.length || text[start] === '{' || text[start] === '[') return start;
  if (text[start] === '"') {
    const { end, error } = scanJson(text, start);
    if (!error && endsLine(text, end)) {
      keep(found.answers, { start, end, startsLine: true });
      return end;
    }
  }
  // The end is found later, and only for the few lines that are read.
  keep(found.lines, { start, end: start });
  return start;
}

function readCandidate(text: string, start: number): Candidate {
  const scan = scanJson(text, start);
  const candidate = { start, end: scan.end, startsLine: startsLine(text, start) };
  if (scan.error) {
    LOOKS_LIKE_JSON.lastIndex = start;
    const isAttempt = LOOKS_LIKE_JSON.test(text) && (candidate.startsLine || !isInterval(text, start));
    return { ...candidate, broken: scan, end: isAttempt ? Math.max(scan.end, endOfBroken(text, start)) : start };
  }
  // A value that closed too early, or lost its opening bracket, is a piece of a broken answer.
  const rest = /^\s*(?:[}\]]|,\s*(?:[{[]|"[^"\n]*"\s*:))/.exec(text.slice(scan.end, scan.end + CONTEXT));
  if (rest) return { ...candidate, broken: { end: scan.end, error: 'more JSON follows the closing bracket' } };
  return candidate;
}

/** `[0, 10)` opens a bracket that nothing closes. */
function isInterval(text: string, start: number): boolean {
  return /^\[[\w.-]+, ?[\w.-]+\)/.test(text.slice(start, start + CONTEXT));
}

/** Where broken JSON ends: at its matching bracket, at a code fence outside its strings, or with the text. */
function endOfBroken(text: string, start: number): number {
  let depth = 0;
  let quote: string | undefined;
  let previous = '';
  for (let at = start; at < text.length; at++) {
    const character = text[at]!;
    if (quote) {
      if (character === '\\') at++;
      // A quote that no punctuation follows is one that the model forgot to escape.
      else if (character === quote && ',:]}`'.includes(text[skipSpace(text, at + 1)] ?? '')) quote = undefined;
    } else if (character === '"' || (character === "'" && '[{,:'.includes(previous))) quote = character;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return at + 1;
    else if (character === '\n' && text.startsWith('```', at + 1)) return at;
    if (character > ' ') previous = character;
  }
  return text.length;
}

function classify(text: string, candidate: Candidate, afterDamage: boolean): 'answers' | 'asides' | undefined {
  const { start, end, broken } = candidate;
  if (end === start) return undefined;
  const before = text.slice(Math.max(0, start - CONTEXT), start);
  const head = text.slice(start, Math.min(end, start + CONTEXT));
  const isNumbers = /^\[[\d\s,]+\]$/.test(head);
  if (/"\s*:\s*$/.test(before) && (afterDamage || /(?:^|[\n{,])\s*"[^"\n]*"\s*:\s*$/.test(before))) return undefined;
  if (isNumbers && SOURCE_CUE.test(before)) return undefined;
  if (candidate.startsLine && (endsLine(text, end) || (broken && !isNumbers))) return 'answers';
  if (ANSWER_CUE.test(before)) return 'answers';
  // The end of broken JSON is a guess, so what follows it in mid-line may still be a part of it.
  if (afterDamage && !/:[\s`*]*$/.test(before)) return undefined;
  if (/^(?:\[\s*)*\{\s*"/.test(head)) return 'answers';
  const isCode = /[\w)\]]$|[=(]\s*$/.test(before);
  const isMark = /^\[(?: |\d+)\]$/.test(head) && !/:[\s`*]*$/.test(before) && !(candidate.startsLine && start === 0);
  return isCode || isMark ? undefined : 'asides';
}

function endOfThinking(text: string, start: number, tag: string): number {
  const closing = new RegExp(`</${tag.slice(1)}`, 'gi');
  closing.lastIndex = start;
  return closing.test(text) ? closing.lastIndex : text.length;
}

function startsLine(text: string, at: number): boolean {
  return LINE_START.test(text.slice(Math.max(0, at - CONTEXT), at));
}

function endsLine(text: string, at: number): boolean {
  return LINE_END.test(text.slice(at, at + CONTEXT));
}

function keep<Item>(list: Item[], item: Item): void {
  if (list.push(item) === 2 * MAX_CANDIDATES) list.splice(0, MAX_CANDIDATES);
}
