import { toMilliseconds } from '../core/duration.ts';
import { badUsage } from '../core/errors.ts';

/** A duration that a person typed. It needs a unit: `gc --older-than 7` must not mean 7 ms. */
export function typedDuration(text: string, name: string): number {
  if (!(Number(text) > 0)) return toMilliseconds(text, name);
  throw badUsage(`${name} needs a unit, but is ${text}.`, `Write ${text}s, ${text}m, ${text}h or ${text}d.`);
}
