import { z } from 'zod';
import type { AgentOptions } from '../../../steps/agent/options.ts';
import { findSkill } from '../../../steps/agent/skills.ts';
import { readContract } from '../../../steps/skill/contract.ts';
import { skill as performSkill } from '../../../steps/skill/index.ts';
import { text } from '../fields.ts';
import { environmentOf, kind } from '../kind.ts';
import { explain } from '../problems.ts';
import { AGENT_SETTINGS, checkSettings, refuseCommandLine, withDefaults } from './agent.ts';
import { serverNamed } from './tool.ts';

const { cwd: _, ...SETTINGS } = AGENT_SETTINGS;

export const skill = kind({
  fields: {
    skill: text.describe('A skill that an agent carries out under its contract, by name or path.'),
    with: z.unknown().optional().describe('Its input.'),
    ...SETTINGS,
  },
  verbatim: ['skill', 'sandbox'],
  prepare(own, context) {
    const step = { ...withDefaults<typeof own & { role?: never }>(own, context), cwd: undefined };
    if (Array.isArray(step.mcp))
      step.mcp = Object.fromEntries(step.mcp.map((name, index) => [name, serverNamed(name, ['mcp', index], context)]));
    try {
      const { effect } = readContract(findSkill(context.project, [context.file], step.skill));
      // The graph's default is for steps that write.
      if (effect === 'read') step.sandbox = own.sandbox ?? 'readonly';
    } catch (error) {
      context.report(['skill'], explain(error));
    }
    checkSettings(step, context, [step.skill]);
    const { cwd: _cwd, ...prepared } = step;
    return prepared;
  },
  async run({ skill: name, with: input, env, ...settings }, { label, computes }) {
    if (computes('using')) refuseCommandLine(settings.using);
    return { output: await performSkill(name, input, { ...settings, label, env: environmentOf(env) } as AgentOptions) };
  },
});
