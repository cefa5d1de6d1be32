import { endOfBroken, type Scan, scanJson, skipSpace } from './json-syntax.ts';

/** A top-level piece of JSON, or a failed try at one. */
export interface Candidate {
  start: number;
  end: number;
  broken?: Scan;
}

/** The places in a reply that may hold its answer, each list in the order of the text. */
export interface Extraction {
  /** JSON that stands alone, is announced as the answer, or holds an object. */
  answers: Candidate[];
  /** Plain lists and empty values within a sentence. They count only when there is nothing better. */
  asides: Candidate[];
  /** The starts of the lines outside any JSON, which may hold a scalar. */
  lines: number[];
  /** Where the reply proper begins, after any thinking. */
  start: number;
}

/** Of each kind, at least this many are kept, counted from the end, so that checking them all stays cheap. */
const MAX_CANDIDATES = 200;

const THINKING_TAG = /<\/?(?:think|thinking|thought|reasoning|scratchpad)>/;
// A bracket opens JSON when something like JSON follows it. One in quotes, or an interval such as `[0, 10)`, does not.
const OBJECT_START = /\{(?!(?<="\{)"[\s.,])(?!(?<='\{)')(?=\s*(?:["'“}]|\/[/*]|[\w$]+\s*:|$))/;
const ARRAY_START =
  /\[(?!(?<="\[)"[\s.,])(?!(?<='\[)')(?![\w.-]+, ?[\w.-]+\))(?=\s*(?:["'“{[\]]|\/[/*]|[\w.+-]+\s*(?:,|$)|(?:[\d.e+-]+|true|false|null)\s*\]|$))/;
const LANDMARK = new RegExp(`\\n|${THINKING_TAG.source}|${OBJECT_START.source}|${ARRAY_START.source}`, 'gi');
const LANDMARK_HERE = new RegExp(LANDMARK, 'iy');

// What stands just before or after a position. Each look is short, which keeps the whole search linear.
const BEFORE = {
  lineStart: /(?<=(?:^|\n|```[\w-]{0,20}|<\/?[\w-]{1,20}>)[ \t]{0,40}[`*]{0,3})/y,
  blockStart: /(?<=(?:^|```[\w-]{0,20}|[>:])\s{0,40})/y,
  answerCue: /(?<=\b(?:answer|result|output|response|json)\b[^\n.[\]{}]{0,20}(?:[:=]|\bis)[\s`*]{0,8})/iy,
  sourceCue: /(?<=\b(?:see|per|cf|sources?|refs?|references?|citations?|footnotes?)[\s:.*]{1,8})/iy,
  colon: /(?<=:[\s`*]{0,8})/y,
  key: /(?<=(?:^|[\n{,])[ \t]{0,40}"[^"\n]{0,80}" ?:\s{0,40})/y,
  code: /(?<=[\w)\]]|[=(] ?)/y,
};
const AFTER = {
  lineEnd: /[`*]{0,3}[ \t]{0,40}(?:\r?\n|$|```|<\/)/y,
  // Another bracket or member, or the rest of a string.
  moreJson: /[^"\n[{]{0,80}"[,:\]}]|\s{0,40}(?:[}\]]|,\s{0,40}(?:[{[]|"[^"\n]{0,80}"\s?:))/y,
  object: /[[\s]{0,40}\{\s{0,40}"/y,
  numbers: /\[[\d ,]{1,40}\]/y,
  empty: /\[\]|\{\}/y,
  citationOrCheckbox: /\[(?: |\d{1,4})\]/y,
};

/** Finds the top-level JSON in a model's reply in one pass. Nothing inside another value, whole or not, is offered. */
export function extract(text: string): Extraction {
  let found: Extraction = { answers: [], asides: [], lines: [], start: 0 };
  let at = visitLine(text, 0, found);
  while (true) {
    LANDMARK.lastIndex = at;
    const match = LANDMARK.exec(text);
    if (!match) return found;
    const { 0: landmark, index } = match;
    at = index + landmark.length;
    if (landmark === '\n') at = visitLine(text, at, found);
    else if (landmark === '{' || landmark === '[') at = visitJson(text, index, found);
    else if (landmark.startsWith('</')) {
      // Some models get the opening tag from their template, so only the closing one shows.
      if (!holds(BEFORE.lineStart, text, index) && !holds(AFTER.lineEnd, text, at)) continue;
      found = { answers: [], asides: [], lines: [], start: at };
      at = visitLine(text, at, found);
    } else if (holds(BEFORE.lineStart, text, index)) {
      at = endOfThinking(text, at, landmark);
      if (found.lines.length + found.answers.length === 0) found.start = at;
      at = visitLine(text, at, found);
    }
  }
}

/** Notes the next line that is not blank, and says where to go on. */
function visitLine(text: string, lineStart: number, found: Extraction): number {
  const start = skipSpace(text, lineStart);
  if (start === text.length || holds(LANDMARK_HERE, text, start)) return start;
  // JSON that is broken from its first word on, or a Markdown link. Either way, what it encloses is no answer.
  if (text[start] === '{' || text[start] === '[') return endOfBroken(text, start);
  if (text[start] === '"' && holds(BEFORE.blockStart, text, start)) {
    const { end, error } = scanJson(text, start);
    if (!error && holds(AFTER.lineEnd, text, end)) {
      keep(found.answers, { start, end });
      return end;
    }
  }
  keep(found.lines, start);
  return start;
}

function visitJson(text: string, start: number, found: Extraction): number {
  const scan = scanJson(text, start);
  const candidate: Candidate = { start, end: scan.end };
  if (scan.error) {
    candidate.broken = scan;
    candidate.end = Math.max(scan.end, endOfBroken(text, start));
  } else if (holds(AFTER.moreJson, text, scan.end)) {
    // It closed too early, or the value around it lost its opening bracket.
    candidate.broken = { end: scan.end, error: 'more JSON follows the closing bracket' };
  }
  const kind = classify(text, candidate, found.answers.at(-1)?.broken !== undefined);
  if (kind) keep(found[kind], candidate);
  return candidate.end;
}

function classify(text: string, { start, end, broken }: Candidate, followsBroken: boolean) {
  const has = (pattern: RegExp) => holds(pattern, text, start);
  if (has(BEFORE.key) || (has(AFTER.numbers) && has(BEFORE.sourceCue))) return undefined;
  const endsLine = holds(AFTER.lineEnd, text, end);
  if (has(BEFORE.lineStart) && (endsLine || (broken && !has(AFTER.numbers)))) return 'answers';
  if (has(BEFORE.answerCue)) return has(AFTER.empty) ? 'asides' : 'answers';
  const isIntroduced = has(BEFORE.colon);
  // The end of broken JSON is a guess, so what follows it in mid-line may still be a part of it.
  if (followsBroken && !isIntroduced) return undefined;
  if (has(AFTER.object)) return 'answers';
  if (isIntroduced) return 'asides';
  const isProse = has(BEFORE.code) || has(AFTER.citationOrCheckbox) || (has(AFTER.empty) && !endsLine && start > 0);
  return isProse ? undefined : 'asides';
}

function endOfThinking(text: string, start: number, tag: string): number {
  const closing = new RegExp(`</${tag.slice(1)}`, 'gi');
  return holds(closing, text, start) ? closing.lastIndex : text.length;
}

function holds(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

function keep<Item>(list: Item[], item: Item): void {
  if (list.push(item) === 2 * MAX_CANDIDATES) list.splice(0, MAX_CANDIDATES);
}
