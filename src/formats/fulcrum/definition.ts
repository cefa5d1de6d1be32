import { z } from 'zod';
import { didYouMean } from '../../core/suggest.ts';
import { map, mcpServer, text } from '../graph/fields.ts';
import type { Report } from '../graph/problems.ts';
import { keepFitting } from '../graph/shape.ts';
import { orderSteps } from '../graph/step-names.ts';
import { STEP_TYPES } from './types/index.ts';

const milliseconds = z.number().min(0);

const stepSchema = z.looseObject({
  step_id: z
    .string()
    .max(150)
    .regex(/^\S+(?: \S+)*$/, 'It must be words with single spaces between them'),
  step_type: text,
  name: z.string().optional(),
  config: map.optional(),
  depends_on: z.array(text).optional(),
  timeout_ms: milliseconds.optional(),
  max_retries: z.int().min(0).optional(),
  retryPolicy: z
    .looseObject({
      maxAttempts: z.int().min(0),
      initialDelayMs: milliseconds,
      backoffMultiplier: z.number().min(1),
      maxDelayMs: milliseconds,
    })
    .partial()
    .optional(),
});

const definitionSchema = z.looseObject({
  name: text,
  version: z.union([z.string(), z.number()]).optional(),
  description: z.string().optional(),
  mcp: z.record(z.string(), mcpServer).optional(),
  steps: z.array(stepSchema).min(1, 'It needs at least one step'),
});

export type Definition = z.output<typeof definitionSchema>;
export type FulcrumStep = Definition['steps'][number];

/** Checks all but the steps' `config`. If that is sound, gives the steps with each after those that it depends on. */
export function readDefinition(data: Record<string, unknown>, report: Report): FulcrumStep[] | undefined {
  let faults = 0;
  const fault: Report = (path, message, pointer) => {
    faults += 1;
    report(path, message, pointer);
  };
  const { steps } = keepFitting<Definition>(definitionSchema, data, fault);
  if (!steps) return undefined;

  for (const [index, { step_type: type }] of steps.entries()) {
    if (Object.hasOwn(STEP_TYPES, type)) continue;
    const suggestion = didYouMean(type, Object.keys(STEP_TYPES));
    fault(['steps', index, 'step_type'], `There is no step type "${type}". ${suggestion}`.trim());
  }
  const order = orderSteps(steps, { name: 'step_id', needs: 'depends_on' }, fault);
  return faults === 0 ? order : undefined;
}
