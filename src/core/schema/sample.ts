import { CairnError } from '../errors.ts';
import { isRecord, type Json } from '../json.ts';
import { checkSchema } from './check-schema.ts';
import { toJsonSchema } from './json-schema.ts';
import { isBetterAbsent, leaningBoolean, rankChoices } from './leanings.ts';
import { type Matcher, matcherFor } from './matcher.ts';
import type { Node } from './nodes.ts';
import { sampleNumbers, sampleStrings } from './sample-scalars.ts';
import { impliedType, itemOf, propertyOf, type Shape, shapesOf } from './shapes.ts';
import type { JsonSchema } from './types.ts';

/** A schema has few different answers, so that a loop that searches until nothing is new comes to an end. */
const VARIANTS = 8;
const ITEMS = 2;
/** After `frugal` tries only what the schema requires is made, and after `total` nothing. */
const TRIES = { frugal: 5000, total: 200_000 };

/** Where in the answer a value is being made. */
interface Place {
  matcher: Matcher;
  spent: { tries: number };
  /** The nearest property's name. */
  name: string;
  /** Tells the items of a list, and the answers to different seeds, apart. */
  ordinal: number;
  ancestors: Node[];
  /** Inside a recursion: no optional properties, and the shortest lists. */
  isFrugal: boolean;
}

/** The mock agent's answer: it conforms to `schema`, and the same seed gives the same one. */
export function sample(schema: JsonSchema, seed: string): Json {
  const root = toJsonSchema(schema);
  checkSchema(root);
  const matcher = matcherFor(root);
  let hash = 0;
  for (let index = 0; index < seed.length; index++) hash = (hash * 31 + seed.charCodeAt(index)) % 65_521;
  const ordinal = (hash % VARIANTS) * ITEMS + 1;
  const [value] = valuesOf(matcher.root, {
    matcher,
    spent: { tries: 0 },
    name: '',
    ordinal,
    ancestors: [],
    isFrugal: false,
  });
  if (value !== undefined) return structuredClone(value);
  throw new CairnError('CANNOT_SIMULATE', 'The mock agent found no value that fits the schema.', {
    hint: 'Check that some value can fit it, and add "examples" with one to the part that is hard to meet.',
  });
}

/** Values that pass `node`, the best first. Proposals are guesses, and the validator decides. */
function* valuesOf(node: Node, outer: Place): Iterable<Json> {
  const { matcher, spent, ancestors } = outer;
  const visits = ancestors.filter((ancestor) => ancestor === node).length;
  if (visits > 2 || ancestors.length > 60) return;
  const isFrugal = outer.isFrugal || visits > 0 || spent.tries > TRIES.frugal;
  const place = { ...outer, ancestors: [...ancestors, node], isFrugal };
  for (const shape of inOrderOfPreference(shapesOf(node, matcher.root), place)) {
    for (const proposals of [propose(shape, place), [shape.examples ?? [], shape.default ?? []].flat() as Json[]]) {
      for (const value of proposals) {
        if (++spent.tries > TRIES.total) return;
        if (matcher.matches(value, node)) yield value;
      }
    }
  }
}

function inOrderOfPreference(shapes: Shape[], { name, isFrugal, matcher }: Place): Shape[] {
  if (shapes.length < 2) return shapes;
  // A branch is known by its own constant, or by that of a tag such as `status`.
  const tagOf = (shape: Shape): Json => {
    const nodes = Object.values(shape.properties ?? {});
    const tags = [shape, ...nodes.flatMap((node) => shapesOf(node, matcher.root))];
    return tags.find((tag) => tag.enum?.length === 1)?.enum?.[0] ?? '';
  };
  const tags = rankChoices(shapes.map(tagOf), name);
  const rank = (shape: Shape) => {
    if (shape.type === 'null') return isFrugal || isBetterAbsent(name) ? -1 : shapes.length;
    return isFrugal ? (shape.required?.length ?? 0) : tags.indexOf(tagOf(shape));
  };
  return shapes.toSorted((a, b) => rank(a) - rank(b));
}

function propose(shape: Shape, place: Place): Iterable<Json> {
  const { name, ordinal } = place;
  if (shape.enum) return rankChoices(shape.enum, name);
  switch (impliedType(shape)) {
    case 'object':
      return proposeObjects(shape, place);
    case 'array':
      return proposeArrays(shape, place);
    case 'number':
    case 'integer':
      return sampleNumbers(shape, name, ordinal);
    case 'boolean':
      return [leaningBoolean(name), !leaningBoolean(name)];
    case 'null':
      return [null];
    default:
      return sampleStrings(shape, name, ordinal);
  }
}

function* proposeObjects(shape: Shape, place: Place): Iterable<Json> {
  const required = shape.required ?? [];
  const declared = Object.keys(shape.properties ?? {});
  const wanted = declared.filter((key) => required.includes(key) || !(place.isFrugal || isBetterAbsent(key)));
  const keys = new Set([...wanted, ...required]);
  const isMap =
    declared.length === 0 && !place.isFrugal && (isRecord(shape.additionalProperties) || shape.patternProperties);
  const size = Math.max(Number(shape.minProperties ?? 0), isMap ? 1 : 0);
  for (const key of keys.size < size ? spareKeys(shape, size, place) : []) if (keys.size < size) keys.add(key);

  const valuesAt = (key: string) => valuesOf(propertyOf(shape, key), { ...place, name: key });
  const entries: [string, Json][] = [];
  for (const key of keys) {
    const [value] = valuesAt(key);
    if (value !== undefined) entries.push([key, value]);
    else if (required.includes(key)) return;
  }
  const full = Object.fromEntries(entries);
  yield full;
  // For `oneOf`, `not`, `if` and `uniqueItems`: fewer properties, and then other values.
  let fewer = entries;
  for (const [key] of entries.filter(([name]) => !required.includes(name)).reverse()) {
    fewer = fewer.filter(([name]) => name !== key);
    yield Object.fromEntries(fewer);
  }
  for (const [key] of entries) {
    const [, second, third] = valuesAt(key);
    for (const value of [second, third]) if (value !== undefined) yield { ...full, [key]: value };
  }
}

function* spareKeys(shape: Shape, size: number, place: Place): Iterable<string> {
  yield* Object.keys(shape.properties ?? {});
  const [pattern] = Object.keys(shape.patternProperties ?? {});
  const node = { type: 'string', pattern, allOf: [shape.propertyNames ?? true] };
  for (let index = 0; index < size; index++) {
    yield* valuesOf(node, { ...place, name: 'key', ordinal: place.ordinal + index }) as Iterable<string>;
  }
}

function* proposeArrays(shape: Shape, place: Place): Iterable<Json> {
  const { minItems = 0, maxItems = Infinity, prefixItems, contains } = shape;
  const usual = prefixItems?.length ?? (place.isFrugal ? 0 : place.ancestors.length > 4 ? 1 : ITEMS);
  const containing = contains === undefined ? 0 : Number(shape.minContains ?? 1);
  const length = Math.min(Math.max(usual, minItems, containing), maxItems);
  const items: Json[] = [];
  const seen = new Set<string>();
  for (let index = 0; index < length; index++) {
    const node = index < containing ? { allOf: [itemOf(shape, index), contains] } : itemOf(shape, index);
    for (const item of valuesOf(node, { ...place, ordinal: place.ordinal + index })) {
      if (shape.uniqueItems && seen.has(JSON.stringify(item))) continue;
      seen.add(JSON.stringify(item));
      items.push(item);
      break;
    }
    if (items.length === index) break;
  }
  yield items;
  if (items.length > minItems) yield items.slice(0, minItems);
}
