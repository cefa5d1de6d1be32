import { valueAt } from './schema/values.ts';

/** The part of a value that a path such as `issue.labels.0` names. The empty path names all of it. */
export function valueAtDots(value: unknown, path: string): unknown {
  return path === '' ? value : valueAt(value, path.split('.'));
}
