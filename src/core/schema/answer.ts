import type { Json } from '../json.ts';
import { type Candidate, extract, type Extraction } from './extract.ts';
import { toJsonSchema } from './json-schema.ts';
import { type Scan, scanJson, skipSpace } from './json-syntax.ts';
import { unwrap } from './object-root.ts';
import { readScalar } from './scalar.ts';
import { type Shape, shapesOf } from './shapes.ts';
import type { JsonSchema, Schema } from './types.ts';
import { validate } from './validate.ts';

type Reading = { json: Json } | { problem: string };

/** A candidate with its JSON text, which for a bare word is not the text of the reply. */
interface Offer extends Candidate {
  source: string;
}

/**
 * Finds the answer in a model's reply: the last top-level JSON that passes the schema, as it was before any
 * default or transform. Otherwise `problem` says what the model must mend.
 */
export async function readAnswer(reply: string, schema: Schema): Promise<Reading> {
  const text = reply.trim();
  const root = toJsonSchema(schema);
  const shapes = shapesOf(root, root);
  const offers = offersIn(text, shapes);
  const failures: { offer: Offer; problems?: string[] }[] = [];
  for (const offer of offers.toReversed()) {
    if (offer.broken) {
      failures.push({ offer });
      continue;
    }
    if (failures.some((later) => isSpoiltRewrite(text, later.offer, offer))) continue;
    const json = await restore(offer.source, root);
    const result = await validate(schema, json);
    if ('value' in result) return { json };
    failures.push({ offer, problems: result.problems });
  }
  const meant = failures.toSorted((a, b) => weight(b.offer, shapes) - weight(a.offer, shapes))[0];
  if (!meant) return { problem: text ? 'The reply holds no JSON answer.' : 'The reply is empty.' };
  if (meant.offer.broken) return { problem: syntaxProblem(text, meant.offer.broken) };
  return { problem: ['The JSON does not match the schema:', ...(meant.problems ?? [])].join('\n- ') };
}

function offersIn(text: string, shapes: Shape[]): Offer[] {
  const found = extract(text);
  const withSource = (candidate: Candidate) => ({ ...candidate, source: text.slice(candidate.start, candidate.end) });
  const wantsText = !onlyOf(shapes, 'null') && onlyOf(shapes, 'string', 'null');
  const scalars = scalarOffers(text, found, shapes).filter(({ source }) => !wantsText || /^("|null)/.test(source));
  const offers = [...found.answers.map(withSource), ...scalars];
  if (offers.length > 0) return offers.sort((a, b) => a.start - b.start);
  return wantsText ? textOffers(text, found.start) : found.asides.map(withSource);
}

function scalarOffers(text: string, { lines, answers }: Extraction, shapes: Shape[]): Offer[] {
  // Where a structure or free text may be the answer, a number or a word on one line of many is part of the prose.
  const freeShapes = shapes.filter((shape) => !shape.enum);
  const prose = lines.filter((start) => !text.startsWith('```', start));
  if (!onlyOf(freeShapes, 'number', 'integer', 'boolean', 'null') && prose.length + answers.length > 1) return [];
  const choices = shapes.flatMap((shape) => shape.enum ?? []).filter((choice) => typeof choice === 'string');
  return lines.flatMap((start) => {
    const source = readScalar(text, start, choices);
    return source === undefined ? [] : [{ start, end: start, source }];
  });
}

function onlyOf(shapes: Shape[], ...types: string[]): boolean {
  return shapes.every(({ type }) => type !== undefined && types.includes(type));
}

/** When a string is wanted and the reply holds no JSON, the reply is that string, less a fence around all of it. */
function textOffers(text: string, from: number): Offer[] {
  const start = skipSpace(text, from);
  if (start === text.length) return [];
  const scan = text[start] === '"' ? scanJson(text, start) : undefined;
  const reply = text.slice(start);
  const [outside, fenced, rest] = reply.split(/^```.*$/m, 4).map((part) => part.trim());
  const isFenced = outside === '' && rest === '' && reply.endsWith('```');
  const source = JSON.stringify(isFenced ? fenced : reply);
  return [{ start, end: text.length, source, broken: scan?.error ? scan : undefined }];
}

/** Broken JSON that opens as an earlier value does is the real answer, and the earlier one an example or a draft. */
function isSpoiltRewrite(text: string, later: Offer, earlier: Offer): boolean {
  // A whole value in mid-sentence, such as `{"ok": ...}`, only speaks of the answer.
  if (!later.broken || (later.end < text.length && text[later.start - 1] !== '\n')) return false;
  const opening = ({ source }: Offer) => /^[[{]+"[^"]*"/.exec(source.slice(0, 100).replace(/\s/g, ''))?.[0];
  return opening(later) !== undefined && opening(later) === opening(earlier);
}

/** Undoes what `toStrict` asked of the model. */
async function restore(source: string, root: JsonSchema): Promise<Json> {
  const json = unwrap(JSON.parse(source), root);
  if (!source.includes('null')) return json;
  const { withoutAbsentKeys } = await import('./validate-json.ts');
  return withoutAbsentKeys(root, json);
}

/** How likely an offer is the intended answer: it names a field of the schema, and after that, it is long. */
function weight({ source }: Offer, shapes: Shape[]): number {
  const keys = shapes.flatMap((shape) => Object.keys(shape.properties ?? {}));
  const head = source.slice(0, 1000);
  return keys.some((key) => head.includes(JSON.stringify(key))) ? Number.MAX_SAFE_INTEGER : source.length;
}

function syntaxProblem(text: string, { end, error }: Scan): string {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < end; at = text.indexOf('\n', at + 1)) line++;
  const lineStart = text.slice(0, end).lastIndexOf('\n') + 1;
  const [excerpt] = text.slice(Math.max(lineStart, end - 30), end + 20).split(/[\r\n]/);
  return `The JSON is invalid at line ${line}, column ${end - lineStart + 1}: ${error}. Near: ${excerpt}`;
}
