import fc from 'fast-check';

/** `FUZZ=100` tries a hundred times as many cases, and `SEED` others. */
const WIDTH = Number(process.env.FUZZ ?? 1);
export const TIMEOUT_MS = 120_000 * WIDTH;

export function fuzz(cases, ...property) {
  return fc.assert(fc.asyncProperty(...property), { seed: Number(process.env.SEED ?? 1), numRuns: cases * WIDTH });
}

/** Text from the pieces that a parser cares about, which random characters would seldom form. */
export function textOf(pieces, maxLength = 30) {
  return fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((parts) => parts.join(''));
}

/** Any JSON, as it is after a trip through its text. */
export const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)));

/** Repeats a random unit between a random head and tail, and fails if `parse` takes time that outgrows the text. */
export function fuzzGrowth(cases, pieces, parse) {
  const part = textOf(pieces, 3);
  return fuzz(cases, part, part.filter(Boolean), part, (head, unit, tail) => expectLinear(parse, head, unit, tail));
}

/**
 * A parse of 32 kB that takes under 20 ms of CPU is not quadratic. A slower one must take over 9 times as long on 4 times
 * the text, twice in a row, which neither a busy machine nor a garbage collection does.
 */
export async function expectLinear(parse, head, unit, tail) {
  const cpuMs = async (length) => {
    const text = head + unit.repeat(length / unit.length) + tail;
    const before = process.cpuUsage();
    await parse(text);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  };
  let ms = await cpuMs(2 ** 15);
  if (ms < 20) return;
  for (const length of [2 ** 17, 2 ** 19]) {
    const earlier = ms;
    ms = await cpuMs(length);
    if (ms < 9 * earlier) return;
    if (ms > 3000) break;
  }
  throw new Error(`The time grows faster than the text, to ${Math.round(ms)} ms.`);
}

/** Gives nothing if the input is refused in Cairn's own words. Any other error is a crash. */
export async function unlessRefused(parse) {
  try {
    return await parse();
  } catch (error) {
    if (error.name !== 'CairnError') throw error;
  }
}
