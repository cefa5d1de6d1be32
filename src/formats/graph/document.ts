import { extname } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import { splitFrontMatter } from '../front-matter.ts';
import { parseJson } from '../json.ts';
import { yaml } from '../yaml.ts';
import { type Locate, locator } from './positions.ts';

export interface Document {
  data: unknown;
  locate: Locate;
}

const LIMITS = { depth: 100, values: 2_000_000, characters: 64 * 1024 * 1024 };
const OPENING_FENCE = /^(\s*---)[ \t]*([a-z]*)(?=[ \t]*\n)/i;

/** Reads JSON, YAML, or else the front matter of Markdown. */
export function parseDocument(file: string, text: string): Document {
  const { language, source } = extract(file, text);
  const data = language === 'json' ? parseJson(source, file) : parseYaml(file, source);
  refuseOversized(file, data);
  return { data, locate: locator(file, source) };
}

function extract(file: string, text: string): { language: string; source: string } {
  const extension = extname(file).slice(1).toLowerCase();
  if (['json', 'yaml', 'yml'].includes(extension)) return { language: extension, source: text };

  const language = OPENING_FENCE.exec(text)?.[2]!.toLowerCase();
  if (language === undefined) {
    throw unreadable(file, 'The file has no front matter.', 'Begin it with `---`, the workflow in YAML, and `---`.');
  }
  if (!['', 'yaml', 'yml', 'json'].includes(language)) {
    throw unreadable(
      file,
      `Front matter in "${language}" is refused.`,
      'Write it in YAML. Cairn runs no code from it.',
    );
  }
  // The end of the file closes it too.
  return { language, source: splitFrontMatter(`${text.replace(OPENING_FENCE, '$1')}\n---`).yaml! };
}

function parseYaml(file: string, source: string): unknown {
  const { CORE_SCHEMA, load, mergeTag, YAMLException } = yaml();
  try {
    return load(source, {
      schema: CORE_SCHEMA.withTags(mergeTag),
      maxDepth: LIMITS.depth,
      maxTotalMergeKeys: LIMITS.values,
    });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { line = 0, column = 0 } = error.mark ?? {};
    throw new CairnError('SYNTAX_ERROR', `This is not YAML: ${error.reason}.`, {
      place: `${file}:${line + 1}:${column + 1}`,
      hint: 'Indent with spaces. Put quotes around a text that holds ": " or " #", or an expression inside [ ] or { }.',
    });
  }
}

/** Aliases make a small file a huge value, so it is measured as it expands, up to the first limit that it passes. */
function refuseOversized(file: string, data: unknown): void {
  const left = { values: LIMITS.values, characters: LIMITS.characters };
  const refuse = (what: string) =>
    unreadable(file, `With its aliases expanded, the file ${what}.`, 'Use fewer aliases, or split it up with `call`.');
  const measure = (value: unknown, depth: number) => {
    if (depth > LIMITS.depth) throw refuse(`is nested more than ${LIMITS.depth} deep`);
    if (--left.values < 0) throw refuse(`has more than ${LIMITS.values.toLocaleString('en')} values`);
    if (left.characters < 0) throw refuse(`has more than ${LIMITS.characters / 2 ** 20} MB of text`);
    if (typeof value === 'string') left.characters -= value.length;
    else if (Array.isArray(value)) for (const item of value) measure(item, depth + 1);
    else if (typeof value === 'object') {
      for (const key in value) {
        left.characters -= key.length;
        measure(Reflect.get(value!, key), depth + 1);
      }
    }
  };
  measure(data, 0);
}

function unreadable(file: string, message: string, hint: string): CairnError {
  return new CairnError('LOAD_FAILED', message, { place: `${file}:1:1`, hint });
}
