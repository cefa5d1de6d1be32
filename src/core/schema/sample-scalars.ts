import RandExp from 'randexp';
import { leaningNumber } from './leanings.ts';
import type { Shape } from './shapes.ts';
import { own } from './values.ts';

const TRIES = 200;

/** Strings to try for a shape, the most telling first. Each `ordinal` gives different ones. */
export function* sampleStrings(shape: Shape, name: string, ordinal: number): Iterable<string> {
  const { minLength = 0, maxLength = Infinity } = shape;
  const formatted = own(formats(ordinal), shape.format ?? '') as string | undefined;
  if (formatted) yield formatted;
  const isPath = /(?:^|[a-z_])(?:[fF]iles?|[pP]aths?|[fF]ilename)$/.test(name);
  const telling = isPath ? `simulated/file-${ordinal}.txt` : `simulated ${name || 'answer'} ${ordinal}`;
  for (const text of [
    telling,
    `simulated-${ordinal}`,
    `sim${ordinal}`,
    ordinal.toString(36),
    (ordinal % 36).toString(36),
    '',
  ]) {
    if (text.length <= maxLength) yield text.padEnd(minLength, ' simulated');
  }
  const { patterns = [] } = shape;
  for (const pattern of patterns) yield* matching(pattern, minLength, ordinal);
  // Several patterns are mostly a prefix, an infix and a suffix.
  if (patterns.length > 1) yield* matching(patterns.map((text) => `(?:${text})`).join(''), minLength, ordinal);
}

function* matching(pattern: string, minLength: number, ordinal: number): Iterable<string> {
  let generator: RandExp;
  try {
    generator = new RandExp(
      pattern.replace(/\\p\{(\w+)\}/g, (_, name: string) => (name[0] === 'N' ? '1' : name === 'Lu' ? 'S' : 's')),
    );
  } catch {
    // Syntax that the library does not know. The caller reports that nothing fitted.
    return;
  }
  let state = ordinal;
  generator.randInt = (low, high) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return low + Math.floor((state / 2 ** 32) * (high - low + 1));
  };
  for (let attempt = 0; attempt < TRIES; attempt++) {
    generator.max = attempt % 2 === 0 ? 6 : 2 * minLength + 1;
    // Letters beyond ASCII only if the pattern will take nothing else.
    if (attempt === TRIES / 2) generator.defaultRange.add(0xa0, 0xd7ff);
    const text = generator.gen();
    yield text;
    if (text.length < minLength) yield text.padEnd(minLength, text.at(-1) ?? 's');
  }
}

function formats(ordinal: number): Record<string, string> {
  const instant = new Date(Date.UTC(2000, 0, ordinal, 0, 0, ordinal)).toISOString().replace('.000', '');
  const host = `simulated-${ordinal}.invalid`;
  return {
    'date-time': instant,
    date: instant.slice(0, 10),
    time: instant.slice(11),
    duration: `PT${ordinal}S`,
    email: `simulated@${host}`,
    'idn-email': `simulated@${host}`,
    hostname: host,
    uri: `https://${host}/`,
    iri: `https://${host}/`,
    ipv4: `192.0.2.${ordinal % 256}`,
    ipv6: `2001:db8::${ordinal.toString(16)}`,
    uuid: `00000000-0000-4000-8000-${String(ordinal).padStart(12, '0')}`,
    'json-pointer': `/simulated/${ordinal}`,
    'json-pointer-uri-fragment': `#/simulated/${ordinal}`,
    'relative-json-pointer': `${ordinal}/simulated`,
  };
}

/** Numbers to try for a shape, moving away from the one that its name leans to. */
export function* sampleNumbers(shape: Shape, name: string, ordinal: number): Iterable<number> {
  const low = Math.max(shape.minimum ?? -Infinity, shape.exclusiveMinimum ?? -Infinity);
  const high = Math.min(shape.maximum ?? Infinity, shape.exclusiveMaximum ?? Infinity);
  const wanted = Math.min(Math.max(leaningNumber(shape, name, ordinal), low), high);
  const step = shape.multipleOf ?? (shape.type === 'integer' ? 1 : Math.min(1, (high - low) / 20));
  const nearest = shape.multipleOf || shape.type === 'integer' ? Math.round(wanted / step) * step : wanted;
  if (nearest === wanted) yield wanted + 0;
  for (let distance = 0; distance < TRIES + ordinal; distance++) {
    for (const number of [nearest + distance * step, nearest - distance * step]) {
      // Three times 0.1 is not 0.3 until it is rounded.
      yield (Number.isInteger(number) ? number : Number(number.toPrecision(15))) + 0;
    }
  }
}
