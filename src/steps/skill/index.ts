import type { Infer, Schema } from '../../core/schema/types.ts';
import { Branch } from '../../engine/branch.ts';
import { expect } from '../../engine/options.ts';
import { perPass } from '../../engine/pass.ts';
import type { AgentOptions } from '../agent/options.ts';

const machineryOf = perPass((pass) => pass.holdFor(import('./work.ts')));

/** Has an agent carry out a skill, under the skill's contract. Gives its answer, which fits the contract's `output`. */
export function skill<const S extends Schema>(
  name: string,
  input: unknown,
  options: AgentOptions & { schema: S },
): Promise<Infer<S>>;
export function skill(name: string, input?: unknown, options?: AgentOptions): Promise<unknown>;
export async function skill(name: string, input?: unknown, options: AgentOptions = {}): Promise<unknown> {
  const branch = Branch.current('skill()');
  expect(typeof name === 'string' && name !== '', 'The first argument of skill()', 'a name or a path', name);
  return await (await machineryOf(branch.pass)).performSkill(branch, name, input, options);
}
