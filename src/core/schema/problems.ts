import type { OutputUnit } from '@cfworker/json-schema';
import { didYouMean } from '../suggest.ts';
import { plural } from '../text.ts';
import { type Node, parsePointer, resolveRef, words } from './nodes.ts';
import { type Shape, shapesOf } from './shapes.ts';
import type { JsonSchema } from './types.ts';
import { own, type Path, problemAt, show } from './values.ts';

/** An error of the library, with the schema and the value that it speaks of. */
interface Failure extends OutputUnit {
  node: Shape;
  path: Path;
  value: unknown;
}

const MAX_ERRORS = 2000;
const MAX_CHOICES = 20;
/** Errors that only announce the errors after them. */
const HEADINGS = words(`$ref allOf if properties patternProperties additionalProperties unevaluatedProperties
  propertyNames dependentSchemas items prefixItems additionalItems unevaluatedItems`);

/** Turns the library's errors into one short line for each thing to mend. */
export function describeErrors(errors: OutputUnit[], whole: unknown, root: JsonSchema): string[] {
  const failures = errors.slice(0, MAX_ERRORS).map((error, index): Failure => {
    // The library gives the error of a `false` schema no place in the schema. The heading before it has one.
    const keywordLocation =
      error.keyword === 'false' ? (errors[index - 1]?.keywordLocation ?? '#') : error.keywordLocation;
    return { ...error, keywordLocation, node: nodeAt(keywordLocation, root), ...locate(error.instanceLocation, whole) };
  });
  return describeAll(failures, root);
}

function describeAll(failures: Failure[], root: JsonSchema): string[] {
  const problems: string[] = [];
  for (let index = 0; index < failures.length; index++) {
    const failure = failures[index]!;
    if (failure.keyword === 'anyOf' || failure.keyword === 'oneOf') {
      const inner: Failure[] = [];
      while (failures[index + 1]?.keywordLocation.startsWith(`${failure.keywordLocation}/`))
        inner.push(failures[++index]!);
      problems.push(...describeUnion(failure, inner, root));
    } else if (!HEADINGS.includes(failure.keyword)) problems.push(describe(failure, root));
  }
  return problems;
}

/** Speaks of the branch that the value was meant for: its type fits, its tag fits, and least is wrong. */
function describeUnion(union: Failure, inner: Failure[], root: JsonSchema): string[] {
  const branches = (union.node[union.keyword] as Node[]).map((_, index) =>
    inner.filter(({ keywordLocation }) => keywordLocation.startsWith(`${union.keywordLocation}/${index}/`)),
  );
  if (branches.filter((branch) => branch.length === 0).length > 1 && union.keyword === 'oneOf') {
    return [problemAt(union.path, 'expected exactly one of the allowed forms, but several fit')];
  }
  const depth = union.path.length;
  const isWrongKind = ({ keyword, path }: Failure) => path.length === depth && /^(type|const|enum)$/.test(keyword);
  const isWrongTag = ({ node, path }: Failure) =>
    path.length === depth + 1 && ('const' in node || node.enum?.length === 1);
  const ofRightKind = branches.filter((branch) => branch.length > 0 && !branch.some(isWrongKind));
  const [nearest] = ofRightKind.filter((branch) => !branch.some(isWrongTag)).sort((a, b) => a.length - b.length);
  if (nearest) return describeAll(nearest, root);
  const tags = ofRightKind.flatMap((branch) => branch.find(isWrongTag) ?? []);
  const { path, value, instanceLocation } = tags[0] ?? union;
  const nodes = tags.filter((tag) => tag.instanceLocation === instanceLocation).map(({ node }) => node);
  return [problemAt(path, `expected ${kindOf(tags[0] ? { anyOf: nodes } : union.node, root)}, got ${show(value)}`)];
}

function describe(failure: Failure, root: JsonSchema): string {
  const { keyword, keywordLocation, node, path, value, error } = failure;
  const declared = Object.keys(node.properties ?? {});
  if (keyword === 'required') {
    const key = error.slice(error.indexOf('"') + 1, error.lastIndexOf('"'));
    const expected = kindOf((own(node.properties, key) ?? true) as Node, root);
    const undeclared = Object.keys(value as object).filter((name) => !declared.includes(name));
    const misspelt = undeclared.find(
      (name) => didYouMean(name, [key]) && didYouMean(name, declared).includes(`"${key}"`),
    );
    return problemAt(
      [...path, key],
      `expected ${expected}, got nothing${misspelt ? ` (found ${show(misspelt)})` : ''}`,
    );
  }
  if (keyword === 'false') {
    if (!/\/(additional|unevaluated)Properties$/.test(keywordLocation)) return problemAt(path, 'not allowed here');
    return problemAt(path, `unknown key. ${didYouMean(String(path.at(-1)), declared)}`.replace(/\.? $/, ''));
  }
  if (keywordLocation.endsWith(`/propertyNames/${keyword}`)) {
    return problemAt(path, `expected the key to be ${expectation(keyword, node, root)}`);
  }
  const expected = expectation(keyword, node, root);
  if (expected === undefined) return problemAt(path, error.replace(/^Instance/, 'the value').replace(/\.$/, ''));
  const got = keyword.endsWith('Length') ? [...(value as string)].length : show(value);
  return problemAt(path, `expected ${expected}, got ${got}`);
}

function expectation(keyword: string, node: Shape, root: JsonSchema): string | undefined {
  if (/^(type|const|enum)$/.test(keyword)) return kindOf(node, root);
  const limit = node[keyword];
  return {
    minimum: `at least ${limit}`,
    maximum: `at most ${limit}`,
    exclusiveMinimum: `more than ${limit}`,
    exclusiveMaximum: `less than ${limit}`,
    multipleOf: `a multiple of ${limit}`,
    minLength: `at least ${plural(Number(limit), 'character')}`,
    maxLength: `at most ${plural(Number(limit), 'character')}`,
    minItems: `at least ${plural(Number(limit), 'item')}`,
    maxItems: `at most ${plural(Number(limit), 'item')}`,
    pattern: `a string matching /${limit}/`,
    format: `a string in the format ${limit}`,
  }[keyword];
}

/** What a schema accepts, in brief: `string or null`, `"low" or "high"`. */
function kindOf(node: Node, root: JsonSchema): string {
  const kinds = shapesOf(node, root).flatMap(
    (shape) => shape.enum?.map((choice) => JSON.stringify(choice)) ?? shape.type ?? 'a value',
  );
  const distinct = [...new Set(kinds)];
  const more = distinct.length > MAX_CHOICES ? ` or ${distinct.length - MAX_CHOICES} more` : '';
  return distinct.slice(0, MAX_CHOICES).join(' or ') + more;
}

/** The schema that holds the keyword at `location`, a pointer that passes through references. */
function nodeAt(location: string, root: JsonSchema): Shape {
  let node: unknown = root;
  for (const key of parsePointer(location).slice(0, -1)) {
    node = own(node, key);
    if (key === '$ref' && typeof node === 'string') node = resolveRef(node, root);
  }
  return (node ?? {}) as Shape;
}

function locate(pointer: string, whole: unknown): { path: Path; value: unknown } {
  let value = whole;
  const path = parsePointer(pointer).map((part) => {
    const key = Array.isArray(value) ? Number(part) : part;
    value = own(value, key);
    return key;
  });
  return { path, value };
}
