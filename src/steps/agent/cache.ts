import type { Effect } from '../../engine/effect.ts';
import { expect } from '../../engine/options.ts';
import { type Pass, perPass } from '../../engine/pass.ts';
import { Scope } from '../../engine/scope.ts';
import type { Check } from './dialogue.ts';
import type { Lookup } from './lookup.ts';
import type { AgentOptions } from './options.ts';

/** Three identical votes are three answers, wherever in the run they are asked for. */
const questionsOf = perPass(() => new Scope());
let machinery: Promise<typeof import('./lookup.ts')> | undefined;

/** Lets an earlier run's answer stand in for an agent call. */
export function withCache(pass: Pass, effect: Effect, options: AgentOptions, checks: Check[]): Effect {
  if (!options.cache || effect.simulated) return effect;
  const hint = 'A reused answer would come without its edits.';
  expect(effect.files!.readOnly, 'The sandbox of a call with `cache`', 'read-only', options.sandbox, hint);
  const question = questionsOf(pass).nextKey(pass.fingerprint([effect.identity, options.cache.files]));
  let lookup: Lookup;
  return {
    ...effect,
    async recall(task) {
      const { Lookup } = await (machinery ??= import('./lookup.ts'));
      const found = await (lookup = new Lookup(task, question, options)).find();
      // What it cites may lie outside the files that the cache watches.
      const passes = await Promise.allSettled(found ? checks.map(async (check) => check(task, found.value)) : []);
      return passes.every(({ status }) => status === 'fulfilled') ? found : undefined;
    },
    run: async (task) => lookup.keep(await effect.run(task)),
  };
}
