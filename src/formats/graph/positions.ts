import type { Path } from '../../core/schema/values.ts';
import { yaml } from '../yaml.ts';
import type { Pointer } from './problems.ts';

/** The `file:line:column` of a path, or of as much of it as is written there. */
export type Locate = (path: Path, pointer?: Pointer) => string;

interface Span {
  start: number;
  end?: number;
  keyStart?: number;
  children?: Map<string, Span>;
}

/** For YAML and JSON alike. Positions are worked out only once one is asked for. */
export function locator(file: string, source: string): Locate {
  let root: Span | undefined;
  const placeAt = placesIn(file, source);
  return (path, { atKey, quote } = {}) => {
    let span = (root ??= readSpans(source));
    for (const key of path) {
      const child = span.children?.get(String(key));
      if (!child) return placeAt(span.start);
      span = child;
    }
    const { start, end = start, keyStart = start } = span;
    const quoted = quote === undefined ? 0 : source.slice(start, end).indexOf(quote);
    return placeAt(atKey ? keyStart : start + Math.max(0, quoted));
  };
}

export function placesIn(file: string, text: string): (offset: number) => string {
  let lineStarts: number[] | undefined;
  return (offset) => {
    lineStarts ??= [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
    let [low, high] = [0, lineStarts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (lineStarts[middle]! <= offset) low = middle;
      else high = middle - 1;
    }
    return `${file}:${low + 1}:${offset - lineStarts[low]! + 1}`;
  };
}

function readSpans(source: string): Span {
  const { EVENT_ID, getScalarValue, parseEvents, SCALAR_STYLE } = yaml();
  // JSON may have tabs where YAML may not.
  const events = parseEvents(source.trimStart().startsWith('{') ? source.replaceAll('\t', ' ') : source, {});
  let next = 1;
  const read = (keyStart?: number): Span => {
    const event = events[next++];
    if (event?.type === EVENT_ID.SCALAR && event.valueStart >= 0) {
      const isQuoted = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED;
      return { keyStart, start: event.valueStart - Number(isQuoted), end: event.valueEnd };
    }
    if (event?.type === EVENT_ID.ALIAS) return { keyStart, start: event.anchorStart - 1 };
    if (event?.type !== EVENT_ID.MAPPING && event?.type !== EVENT_ID.SEQUENCE) return { start: keyStart ?? 0 };

    const children = new Map<string, Span>();
    for (let first = events[next]!; first.type !== EVENT_ID.POP; first = events[next]!) {
      if (event.type === EVENT_ID.SEQUENCE) children.set(String(children.size), read(event.start));
      else children.set(first.type === EVENT_ID.SCALAR ? getScalarValue(source, first) : '', read(read().start));
    }
    next += 1;
    if (event.type === EVENT_ID.SEQUENCE) for (const item of children.values()) item.keyStart = undefined;
    return { keyStart, start: event.start, children };
  };
  return read();
}
