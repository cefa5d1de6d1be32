import { isRecord } from '../json.ts';
import { didYouMean } from '../suggest.ts';
import { invalidSchema, toJsonSchema } from './json-schema.ts';
import { cached, childrenOf, compilePattern, isNode, nodesOf, resolveRef, words } from './nodes.ts';
import { LIST_KEYWORDS, MAP_KEYWORDS, NODE_KEYWORDS } from './nodes.ts';
import type { JsonSchema } from './types.ts';
import { hasType, own, type Path, show } from './values.ts';

/** Throws INVALID_SCHEMA for a malformed or self-contradictory schema, before any agent is paid to meet it. */
export function checkSchema(schema: JsonSchema): void {
  checkOnce(toJsonSchema(schema));
}

type Fault = [path: Path, problem: string, hint: string];
type Check = (node: JsonSchema, root: JsonSchema) => Iterable<Fault>;

const checkOnce = cached((root: JsonSchema): void => {
  const nodes = nodesOf(root);
  // Each check relies on those before it having passed everywhere.
  const checks: Check[] = [forms, strayKeys, types, patterns, refs, refLoops, bounds, choices, requiredKeys];
  for (const check of checks) {
    for (const { node, path } of nodes) {
      const [fault] = check(node, root);
      if (fault) throw invalidSchema([...path, ...fault[0]], fault[1], fault[2]);
    }
  }
});

const TYPES = words('string number integer boolean object array null');
const TYPE_ALIASES = { int: 'integer', float: 'number', bool: 'boolean', str: 'string', list: 'array', dict: 'object' };
const SIZES = words('minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains');
const LIMITS = words('minimum maximum exclusiveMinimum exclusiveMaximum');
const ANNOTATIONS = words('title description default examples example deprecated readOnly writeOnly nullable');

const isString = (value: unknown) => typeof value === 'string';
const isStrings = (value: unknown) => Array.isArray(value) && value.every(isString);

const FORMS: [keywords: string[], expected: string, test: (value: unknown) => boolean][] = [
  [['type'], 'a type name or a list of them', (value) => isString(value) || (isStrings(value) && value.length > 0)],
  [['required'], 'a list of property names', isStrings],
  [['enum'], 'a list of values', Array.isArray],
  [['pattern', 'format', '$ref'], 'a string', isString],
  [['uniqueItems'], 'true or false', (value) => typeof value === 'boolean'],
  [['multipleOf'], 'a number above 0', (value) => typeof value === 'number' && value > 0],
  [['dependentRequired'], 'lists of names', (value) => isRecord(value) && Object.values(value).every(isStrings)],
  [LIMITS, 'a number', Number.isFinite],
  [SIZES, 'a whole number, 0 or more', (value) => Number.isInteger(value) && Number(value) >= 0],
  [MAP_KEYWORDS, 'an object of schemas', isRecord],
  [LIST_KEYWORDS, 'a list of schemas', Array.isArray],
];
const KEYWORDS = [...FORMS.flatMap(([keywords]) => keywords), ...NODE_KEYWORDS, 'const', 'dependencies'];
// Short keywords lie too close to harmless words: "note" is no misspelling of "not".
const LONG_KEYWORDS = KEYWORDS.filter((keyword) => keyword.length > 6 || keyword === 'items');

function* forms(node: JsonSchema): Iterable<Fault> {
  for (const [keywords, expected, test] of FORMS) {
    const keyword = keywords.find((name) => name in node && !test(node[name]));
    if (keyword) yield [[keyword], `expected ${expected}, got ${show(node[keyword])}`, `Make it ${expected}.`];
  }
  for (const [path, child] of childrenOf(node)) {
    if (isNode(child)) continue;
    const type = TYPES.find((name) => name === child) ?? 'string';
    yield [path, `expected a schema, got ${show(child)}`, `Write a schema object, such as { type: "${type}" }.`];
  }
}

/** Unknown keywords are legal, but these ones show that the author expects a check that would not happen. */
function* strayKeys(node: JsonSchema): Iterable<Fault> {
  const keys = Object.keys(node);
  const unknown = keys.filter((key) => !KEYWORDS.includes(key) && !ANNOTATIONS.includes(key) && !/^(\$|x-)/.test(key));
  for (const key of unknown) {
    const suggestion = didYouMean(key, LONG_KEYWORDS);
    if (suggestion) yield [[], `unknown keyword ${show(key)}`, `${suggestion}Correct or remove it.`];
  }
  const looksLikeField = (key: string) => isRecord(node[key]) || TYPES.includes(node[key] as string);
  const isFieldList = unknown.length === keys.length || unknown.some(looksLikeField);
  if (unknown[0] !== undefined && isFieldList && !keys.some((key) => KEYWORDS.includes(key))) {
    const hint = 'List fields under "properties": { type: "object", properties: { ... }, required: [...] }.';
    yield [[], `${show(unknown[0])} is not a JSON Schema keyword, so any value would pass`, hint];
  }
}

function* types(node: JsonSchema): Iterable<Fault> {
  for (const type of [node.type ?? []].flat() as string[]) {
    if (TYPES.includes(type)) continue;
    const suggestion = didYouMean(String(own(TYPE_ALIASES, type) ?? type), TYPES);
    yield [['type'], `unknown type ${show(type)}`, `${suggestion}The types are ${TYPES.join(', ')}.`];
  }
}

function* patterns(node: JsonSchema): Iterable<Fault> {
  let keyword = 'pattern';
  try {
    if (isString(node.pattern)) compilePattern(node.pattern);
    keyword = 'patternProperties';
    for (const pattern of Object.keys(node.patternProperties ?? {})) RegExp(pattern, 'u');
  } catch (error) {
    yield [[keyword], (error as Error).message, 'Write a JavaScript regular expression, without slashes or flags.'];
  }
}

function* refs(node: JsonSchema, root: JsonSchema): Iterable<Fault> {
  for (const keyword of ['$dynamicRef', '$recursiveRef']) {
    if (keyword in node) yield [[keyword], 'this keyword is not supported', 'Use "$ref".'];
  }
  if (!isString(node.$ref) || resolveRef(node.$ref, root) !== undefined) return;
  const known = ['$defs', 'definitions'].flatMap((map) => Object.keys(root[map] ?? {}).map((key) => `#/${map}/${key}`));
  const hint = `${didYouMean(node.$ref, known)}Define it under "$defs"; other files and URLs are not read.`;
  yield [['$ref'], `${show(node.$ref)} points to nothing`, hint];
}

/** A reference that comes back to itself without going into the value would be followed for ever. */
function* refLoops(node: JsonSchema, root: JsonSchema): Iterable<Fault> {
  if (!isString(node.$ref)) return;
  const reached = new Set<unknown>([resolveRef(node.$ref, root)]);
  for (const next of reached) {
    if (!isRecord(next)) continue;
    if (isString(next.$ref)) reached.add(resolveRef(next.$ref, root));
    for (const keyword of words('allOf anyOf oneOf not if then else')) {
      for (const child of [next[keyword]].flat()) reached.add(child);
    }
  }
  if (reached.has(node)) yield [['$ref'], 'it refers only to itself', 'Recur inside "properties" or "items".'];
}

function* bounds(node: JsonSchema): Iterable<Fault> {
  const pairs = ['Length', 'Items', 'Properties', 'Contains'].map((size) => [`min${size}`, `max${size}`]);
  for (const low of ['minimum', 'exclusiveMinimum']) pairs.push([low, 'maximum'], [low, 'exclusiveMaximum']);
  for (const [low, high] of pairs as [string, string][]) {
    const [least, most] = wholeIfInteger(node, low, high);
    const isOpen = node.type !== 'integer' && `${low}${high}`.includes('exclusive');
    if (least > most || (least === most && isOpen)) {
      yield [[], `no value fits both ${low} ${node[low]} and ${high} ${node[high]}`, 'Swap or widen the bounds.'];
    }
  }
}

function wholeIfInteger(node: JsonSchema, low: string, high: string): [number, number] {
  const [least, most] = [Number(node[low]), Number(node[high])];
  if (node.type !== 'integer') return [least, most];
  return [
    low === 'exclusiveMinimum' ? Math.floor(least) + 1 : Math.ceil(least),
    high === 'exclusiveMaximum' ? Math.ceil(most) - 1 : Math.floor(most),
  ];
}

function* choices(node: JsonSchema): Iterable<Fault> {
  for (const keyword of ['enum', 'anyOf', 'oneOf']) {
    if (own(node[keyword], 'length') === 0) yield [[keyword], 'the list is empty, so no value fits', 'Add a choice.'];
  }
  const [keyword, values] = 'const' in node ? ['const', [node.const]] : ['enum', node.enum as unknown[] | undefined];
  const allowed = [node.type ?? TYPES].flat();
  if (values && !values.some((value) => allowed.some((type) => hasType(value, type)))) {
    yield [[keyword], `no value here is of type ${allowed.join(' or ')}`, 'Change the type or the values.'];
  }
}

function* requiredKeys(node: JsonSchema): Iterable<Fault> {
  if (node.additionalProperties !== false) return;
  const declared = Object.keys(node.properties ?? {});
  const keyPatterns = Object.keys(node.patternProperties ?? {}).map(compilePattern);
  for (const key of (node.required ?? []) as string[]) {
    if (declared.includes(key) || keyPatterns.some((pattern) => pattern.test(key))) continue;
    const hint = `${didYouMean(key, declared)}Add it to "properties" or take it out of "required".`;
    yield [['required'], `${show(key)} is required, but additionalProperties forbids it`, hint];
  }
}
