import { badUsage, CairnError } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { toJsonSchema } from '../core/schema/json-schema.ts';
import { propertyOf, shapesOf } from '../core/schema/shapes.ts';
import { didYouMean } from '../core/suggest.ts';
import type { LoadedWorkflow } from '../core/workflow.ts';

const FLAG = /^--?(?<name>[^=\d.-][^=]*)(?:=(?<value>.*))?$/s;

/**
 * Lays command-line words over an input: `--NAME VALUE` sets that input, as the type that its schema asks for, and
 * bare words are an input that is one text. `ownFlags` are those of the command, for suggestions.
 */
export function withArguments(input: unknown, typed: string[], loaded: LoadedWorkflow, ownFlags: string[]): unknown {
  const types = inputTypes(loaded);
  const words = types && !types.has('arg') ? withoutArgFlags(typed) : typed;
  if (input === undefined && !words.some((word) => FLAG.test(word)) && !types?.size) return words.join(' ');

  const given = new Map<string, unknown>();
  for (let index = 0; index < words.length; index++) {
    const { name: flag, value: attached } = FLAG.exec(words[index]!)?.groups ?? {};
    if (flag === undefined)
      throw badUsage(
        `"${words[index]}" belongs to no flag.`,
        'Give each input as `--NAME VALUE`, in quotes if it has spaces.',
      );
    const spellings = [
      flag,
      flag.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase()),
      flag.replaceAll('-', '_'),
    ];
    const name = spellings.find((spelling) => (types ? types.has(spelling) : isMentioned(spelling, loaded, ownFlags)));
    if (name === undefined) throw unknownFlag(flag, [...(types?.keys() ?? [])], ownFlags);

    const { own = [], item = [] } = types?.get(name) ?? {};
    const next = words[index + 1];
    const takesNext =
      attached === undefined &&
      next !== undefined &&
      (own.includes('boolean') ? /^(?:true|false)$/.test(next) : !next.startsWith('--'));
    const text = takesNext ? words[++index] : attached;
    if (text === undefined && own.length > 0 && !own.includes('boolean'))
      throw badUsage(`--${flag} needs a value.`, `Write \`--${flag} VALUE\`.`);
    const value = text === undefined ? true : fromText(text, own);
    const isItem = own.includes('array') && !Array.isArray(value);
    given.set(name, isItem ? [...((given.get(name) as unknown[] | undefined) ?? []), fromText(text!, item)] : value);
  }
  if (input !== undefined && !isRecord(input))
    throw badUsage('Flags can only add to an input that is an object.', 'Give the whole input with `--input`.');
  return { ...input, ...Object.fromEntries(given) };
}

/** The words for a plain script, which reads them itself. A misspelt `--mock` must not pass as one of them. */
export function scriptArguments(words: string[], { source }: LoadedWorkflow, ownFlags: string[]): string[] {
  for (const word of words) {
    const flag = word.startsWith('--') ? FLAG.exec(word)?.groups!.name : undefined;
    if (flag === undefined || ownFlags.includes(flag) || didYouMean(flag, ownFlags) === '') continue;
    if (!Object.values(source.files ?? {}).some((text) => text.includes(flag))) throw unknownFlag(flag, [], ownFlags);
  }
  return words;
}

/** `--arg NAME=VALUE` is `--NAME=VALUE`, and so reaches an input that has the name of one of the command's flags. */
function withoutArgFlags(words: string[]): string[] {
  const isPair = (index: number) => words[index] === '--arg' && /^[^=-][^=]*=/.test(words[index + 1] ?? '');
  return words.flatMap((word, index) => (isPair(index) ? [] : isPair(index - 1) ? `--${word}` : word));
}

/** The JSON types of each named input and of its items, if the workflow has a schema. */
function inputTypes({ workflow: { meta } }: LoadedWorkflow) {
  if (!meta.input) return undefined;
  const root = toJsonSchema(meta.input);
  const typesOf = (node: unknown) =>
    shapesOf(node as never, root).flatMap((shape) => [shape.type ?? []].flat() as string[]);
  const entries = shapesOf(root, root).flatMap((shape) =>
    Object.keys(shape.properties ?? {}).map((name) => {
      const node = propertyOf(shape, name);
      return [
        name,
        { own: typesOf(node), item: shapesOf(node, root).flatMap(({ items }) => typesOf(items ?? {})) },
      ] as const;
    }),
  );
  return new Map(entries);
}

function fromText(text: string, types: string[]): unknown {
  if (types.includes('string')) return text;
  try {
    const value: unknown = JSON.parse(text);
    // With no type to go by, only what reads back the same is taken as JSON: 1.10 stays a version.
    return types.length > 0 || JSON.stringify(value) === text ? value : text;
  } catch {
    return text;
  }
}

/** With no schema, the source shows which inputs there are. A misspelt `--mock` must never pass as one. */
function isMentioned(name: string, { source }: LoadedWorkflow, ownFlags: string[]): boolean {
  const isWord = (text: string) => text.split(/[^\p{L}\p{N}_$]+/u).includes(name);
  return source.files ? Object.values(source.files).some(isWord) : didYouMean(name, ownFlags) === '';
}

function unknownFlag(flag: string, inputs: string[], ownFlags: string[]): CairnError {
  if (ownFlags.includes(flag)) {
    return badUsage(
      `--${flag} is an option of the command, and no input of the workflow.`,
      'Give it before any `--`, or in a request as a field of its own and not in `arguments`.',
    );
  }
  const suggestion = didYouMean(
    `--${flag}`,
    [...inputs, ...ownFlags].map((name) => `--${name}`),
  );
  const known = inputs.length > 0 ? `The workflow takes ${inputs.map((name) => `--${name}`).join(', ')}. ` : '';
  return badUsage(
    `Unknown flag --${flag}.`,
    `${suggestion}${known}\`cairn run --help\` lists the flags of the command.`,
  );
}
