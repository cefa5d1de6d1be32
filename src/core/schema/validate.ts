import type { StandardSchemaV1 } from '@standard-schema/spec';
import { didYouMean } from '../suggest.ts';
import { isStandardSchema, toJsonSchema } from './json-schema.ts';
import { itemOf, propertyOf, shapesOf } from './shapes.ts';
import type { Schema, Validation } from './types.ts';
import { type Path, problemAt, show, valueAt } from './values.ts';

const MAX_PROBLEMS = 20;

/** The value as the schema gives it back (with defaults and transforms), or what is wrong with it. */
export async function validate(schema: Schema, value: unknown): Promise<Validation> {
  const result = isStandardSchema(schema)
    ? await validateStandard(schema, value)
    : (await import('./validate-json.ts')).validateJson(toJsonSchema(schema), value);
  if ('value' in result) return result;
  const problems = [...new Set(result.problems)];
  return { problems: problems.length > MAX_PROBLEMS ? [...problems.slice(0, MAX_PROBLEMS), 'and more'] : problems };
}

/** The fields that Zod adds to an issue. */
interface Issue extends StandardSchemaV1.Issue {
  code?: string;
  expected?: string;
  keys?: string[];
  errors?: Issue[][];
}

async function validateStandard(schema: StandardSchemaV1, value: unknown): Promise<Validation> {
  const result = await schema['~standard'].validate(value);
  if (!result.issues) return { value: result.value };
  return { problems: result.issues.slice(0, MAX_PROBLEMS + 1).flatMap((issue) => describe(issue, [], value, schema)) };
}

function describe(issue: Issue, parent: Path, value: unknown, schema: Schema): string[] {
  const path = [...parent, ...(issue.path ?? []).map((part) => (typeof part === 'object' ? part.key : part))];
  if (issue.code === 'unrecognized_keys' && issue.keys) {
    const known = keysAt(schema, path);
    const unknownKey = (key: string) => problemAt([...path, key], `unknown key. ${didYouMean(key, known)}`);
    return issue.keys.slice(0, MAX_PROBLEMS + 1).map((key) => unknownKey(key).replace(/\.? $/, ''));
  }
  // A union only says "Invalid input". The branch that got past its type check knows more.
  const branches = issue.errors?.filter(([first]) => first?.path?.length).sort((a, b) => a.length - b.length);
  if (branches?.[0]) return branches[0].slice(0, MAX_PROBLEMS).flatMap((inner) => describe(inner, path, value, schema));
  return [problemAt(path, `${expectation(issue)}, got ${show(valueAt(value, path))}`)];
}

function expectation({ message, errors }: Issue): string {
  const types = errors?.map(([first]) => first?.expected);
  if (types?.length && types.every(Boolean)) return `expected ${types.join(' or ')}`;
  return message
    .replace(/^Invalid (input|option|type): /, '')
    .replace(/(,| but) received .*$/s, '')
    .replace(/^expected int$/, 'expected integer')
    .replace(/\.$/, '');
}

function keysAt(schema: Schema, path: Path): string[] {
  try {
    const root = toJsonSchema(schema);
    let shapes = shapesOf(root, root);
    for (const key of path) {
      const nodes = shapes.map((shape) =>
        typeof key === 'number' ? itemOf(shape, key) : propertyOf(shape, String(key)),
      );
      shapes = nodes.flatMap((node) => shapesOf(node, root));
    }
    return shapes.flatMap((shape) => Object.keys(shape.properties ?? {}));
  } catch {
    // A schema with no JSON form still validates; it only cannot suggest.
    return [];
  }
}
