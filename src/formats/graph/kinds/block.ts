import { z } from 'zod';
import { kind } from '../kind.ts';
import { type Plan, preflightSteps } from '../plan.ts';

export const block = kind({
  fields: {
    steps: z.array(z.unknown()).min(1, 'It needs at least one step').describe('Steps that run together as this one.'),
    outputs: z.unknown().optional().describe('Its output (default: that of its last step).'),
  },
  verbatim: ['steps', 'outputs', 'plan'],
  nests: true,
  prepare: (step, { compileBlock }) => ({ ...step, plan: compileBlock(step) }),
  preflight: (step, pass) => preflightSteps(planOf(step), pass),
  run: (step, { runBlock }) => runBlock(planOf(step)),
});

function planOf(prepared: object): Plan {
  return (prepared as { plan: Plan }).plan;
}
