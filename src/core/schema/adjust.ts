import { isRecord } from '../json.ts';
import type { Matcher } from './matcher.ts';
import type { Node } from './nodes.ts';
import { impliedType, itemOf, propertyOf, type Shape, shapesOf } from './shapes.ts';
import { own, typeOf } from './values.ts';

type Entry = [key: string, value: unknown];
type Edit = (entries: Entry[], shape: Shape) => Entry[];

/** A copy in which absent properties have their `default`. One that breaks its own schema, often `null`, is ignored. */
export function withDefaults(value: unknown, matcher: Matcher): unknown {
  if (!matcher.keywords.has('default')) return value;
  return editObjects(value, matcher.root, matcher, (entries, shape) => {
    const present = new Set(entries.map(([key]) => key));
    const defaults = Object.entries(shape.properties ?? {}).flatMap(([key, node]): Entry[] => {
      const fallback = present.has(key) ? undefined : shapesOf(node, matcher.root)[0]?.default;
      return fallback !== undefined && matcher.matches(fallback, node) ? [[key, structuredClone(fallback)]] : [];
    });
    return [...entries, ...defaults];
  });
}

/** A copy without the nulls that stand for absent keys: those of optional properties that cannot be null. */
export function dropAbsentKeys(value: unknown, matcher: Matcher): unknown {
  const isAbsent = ([key, child]: Entry, shape: Shape) =>
    child === null &&
    own(shape.properties, key) !== undefined &&
    !shape.required?.includes(key) &&
    !matcher.matches(null, propertyOf(shape, key));
  return editObjects(value, matcher.root, matcher, (entries, shape) => entries.filter((e) => !isAbsent(e, shape)));
}

/** Edits each object in `value`. In a union, the first branch that accepts its own edit wins. */
function editObjects(value: unknown, node: Node, matcher: Matcher, edit: Edit): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const shapes = shapesOf(node, matcher.root).filter((shape) => couldDescribe(shape, value, matcher));
  const descend = (child: unknown, childNode: Node) => editObjects(child, childNode, matcher, edit);
  let firstEdit: unknown;
  for (const shape of shapes) {
    const edited = Array.isArray(value)
      ? value.map((item, index) => descend(item, itemOf(shape, index)))
      : Object.fromEntries(
          edit(Object.entries(value), shape).map(([key, child]) => [key, descend(child, propertyOf(shape, key))]),
        );
    if (shapes.length === 1 || matcher.matches(edited, shape)) return edited;
    firstEdit ??= edited;
  }
  return firstEdit ?? value;
}

/** Rules a branch out by its type or by a tag such as `kind`, without going deeper. */
function couldDescribe(shape: Shape, value: object, { root }: Matcher): boolean {
  if (impliedType(shape) !== typeOf(value)) return false;
  if (!isRecord(value)) return true;
  return Object.entries(shape.properties ?? {}).every(([key, node]) => {
    const [tag, ...others] = shapesOf(node, root);
    const isTag = others.length === 0 && tag?.enum?.length === 1 && typeof tag.enum[0] !== 'object';
    return !isTag || (own(value, key) ?? tag.enum?.[0]) === tag.enum?.[0];
  });
}
