import { createHash } from 'node:crypto';

// 750 bytes are 1,000 characters of base64, which makes a result 1 KB of JSON.
const NOISE_BYTES = 750;

/**
 * The results of `count` steps. They look random, so that no store can compress them, and are the same in every
 * process, so that what an engine hands back can be checked in full.
 */
export function makePayloads(count) {
  const noise = createHash('shake256', { outputLength: count * NOISE_BYTES }).digest();
  const dataAt = (index) => noise.toString('base64', index * NOISE_BYTES, (index + 1) * NOISE_BYTES);
  const ran = [];

  function produce(index) {
    ran.push(index);
    return { index, data: dataAt(index) };
  }

  function check(result, index) {
    if (result?.index !== index || result.data !== dataAt(index)) {
      throw new Error(`The engine handed back a wrong result for step ${index}.`);
    }
  }

  return {
    produce,
    check,

    /** A step of a chain, which checks the result before it. */
    link(index, previous) {
      if (index > 0) check(previous, index - 1);
      return produce(index);
    },

    /** Checks that this process ran each step from `first` on once, and no other. */
    checkRanFrom(first) {
      if (ran.length !== count - first || ran.toSorted((a, b) => a - b).some((index, i) => index !== first + i)) {
        throw new Error(`Steps ${first} to ${count - 1} should each have run once, but ${ran.length} steps ran.`);
      }
    },
  };
}
