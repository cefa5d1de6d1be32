import type { z } from 'zod';
import { isRecord } from '../../core/json.ts';
import { formatPath, type Path, show, valueAt } from '../../core/schema/values.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { Report } from './problems.ts';

type Issue = z.core.$ZodIssue;

/** What people write who know other tools, or who leave out a level. */
const KNOWN_AS: Record<string, string> = {
  prompt: 'agent',
  command: 'run',
  dependsOn: 'needs',
  depends_on: 'needs',
  when: 'if',
  retry: 'retries',
  name: 'id',
};

/**
 * Reports every field of `value` that does not fit. Gives the value without those, so that the rest can still be
 * checked.
 */
export function keepFitting<T extends object>(
  schema: z.ZodObject,
  value: Record<string, unknown>,
  report: Report,
): Partial<T> {
  const { error } = schema.safeParse(value);
  if (!error) return value as T;
  const kept = { ...value };
  for (const issue of error.issues) {
    describe(issue, [], { schema, value, report });
    for (const key of issue.path.length === 0 && 'keys' in issue ? issue.keys : [issue.path[0]])
      delete kept[String(key)];
  }
  return kept as T;
}

export function unknownKey(key: string, known: string[]): string {
  const meant = Object.hasOwn(KNOWN_AS, key) && known.includes(KNOWN_AS[key]!) ? KNOWN_AS[key]! : key;
  return `Unknown key "${key}". ${didYouMean(meant, known)}`.trim();
}

function describe(issue: Issue, parent: Path, whole: { schema: z.ZodObject; value: unknown; report: Report }): void {
  const { schema, value, report } = whole;
  const path = [...parent, ...issue.path];
  const given = valueAt(value, path);
  if (issue.code === 'unrecognized_keys') {
    const known = keysAt(schema, path);
    for (const key of issue.keys) report([...path, key], unknownKey(key, known), { atKey: true });
    return;
  }
  const branches = issue.code === 'invalid_union' ? issue.errors : [];
  // The branch that got past its type check knows most.
  const [nearest] = branches.filter(([first]) => !isWrongType(first!)).sort((a, b) => a.length - b.length);
  if (nearest) return nearest.forEach((inner) => describe(inner, path, whole));

  const name = `\`${formatPath(path)}\``;
  if (given === undefined) return report(path, `${name} is missing.`);
  if (!isWrongType({ ...issue, path: [] }) && branches.length === 0)
    return report(path, `${name}: ${issue.message.replace(/\.?$/, '.')}`);
  const expected = (branches.length > 0 ? branches.map(([first]) => first!) : [issue]).flatMap(expectedBy);
  report(path, `${name} must be ${[...new Set(expected)].join(' or ')}, but is ${show(given)}.`);
}

function isWrongType({ code, path }: Issue): boolean {
  return path.length === 0 && (code === 'invalid_type' || code === 'invalid_value');
}

function expectedBy(issue: Issue): string[] {
  if (issue.code === 'invalid_value') return issue.values.map(show);
  const { expected } = issue as z.core.$ZodIssueInvalidType;
  const names = { string: 'a text', array: 'a list', object: 'a map', record: 'a map', int: 'a whole number' };
  return [Reflect.get(names, expected) ?? `a ${expected}`];
}

function keysAt(schema: unknown, path: Path): string[] {
  const { innerType, options, shape, valueType, element } = Object(Object(schema).def);
  if (innerType || options) return (options ?? [innerType]).flatMap((each: unknown) => keysAt(each, path));
  if (path.length === 0) return isRecord(shape) ? Object.keys(shape) : [];
  const inner = shape?.[path[0]!] ?? valueType ?? element;
  return inner ? keysAt(inner, path.slice(1)) : [];
}
