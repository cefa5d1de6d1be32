import { isRecord } from '../json.ts';
import { plural, truncate } from '../text.ts';

/** The deepest nesting of a value or a schema. Validators recurse, so this protects the stack. */
export const MAX_DEPTH = 128;

export type Path = readonly PropertyKey[];

/** A path as code would spell it: `findings[2].line`. */
export function formatPath(path: Path): string {
  const parts = path.map((key) => {
    if (typeof key === 'number') return `[${key}]`;
    return /^[\w$]{1,60}$/.test(String(key)) ? `.${String(key)}` : `[${show(String(key))}]`;
  });
  return parts.join('').replace(/^\./, '');
}

export function problemAt(path: Path, problem: string): string {
  return path.length === 0 ? problem : `${formatPath(path)}: ${problem}`;
}

/** A value in a few words, on one line, however large it is. */
export function show(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(truncate(value, 60));
  if (Array.isArray(value)) return `an array of ${plural(value.length, 'item')}`;
  if (isRecord(value)) return 'an object';
  if (typeof value === 'function' || typeof value === 'bigint') return `a ${typeof value}`;
  return value === undefined ? 'nothing' : String(value);
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce(own, value);
}

/** A property, but never an inherited one: keys such as `constructor` come from outside. */
export function own(holder: unknown, key: PropertyKey): unknown {
  const isOwn = typeof holder === 'object' && holder !== null && Object.hasOwn(holder, key);
  return isOwn ? Reflect.get(holder, key) : undefined;
}

export function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

export function hasType(value: unknown, type: unknown): boolean {
  return type === 'integer' ? Number.isInteger(value) : type === typeOf(value);
}
