import { z } from 'zod';
import { didYouMean } from '../../core/suggest.ts';
import { map, mcpServer, text } from '../graph/fields.ts';
import { describeCycle, inDependencyOrder } from '../graph/order.ts';
import type { Report } from '../graph/problems.ts';
import { keepFitting } from '../graph/shape.ts';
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

const MAX_SUGGESTIONS = 100;

/** Checks all but the steps' `config`. If that is sound, gives the steps with each after those that it depends on. */
export function readDefinition(data: Record<string, unknown>, report: Report): FulcrumStep[] | undefined {
  let faults = 0;
  const fault: Report = (path, message, pointer) => {
    faults += 1;
    report(path, message, pointer);
  };
  const { steps } = keepFitting<Definition>(definitionSchema, data, fault);
  if (!steps) return undefined;

  const byId = new Map<string, FulcrumStep>();
  for (const [index, step] of steps.entries()) {
    const { step_id: id, step_type: type } = step;
    if (byId.has(id)) fault(['steps', index, 'step_id'], `There is a step "${id}" already.`);
    else byId.set(id, step);
    if (Object.hasOwn(STEP_TYPES, type)) continue;
    const suggestion = didYouMean(type, Object.keys(STEP_TYPES));
    fault(['steps', index, 'step_type'], `There is no step type "${type}". ${suggestion}`.trim());
  }
  for (const [index, { depends_on: ids = [] }] of steps.entries()) {
    for (const [at, id] of ids.entries()) {
      if (byId.has(id)) continue;
      const suggestion = faults < MAX_SUGGESTIONS ? didYouMean(id, [...byId.keys()]) : '';
      fault(['steps', index, 'depends_on', at], `There is no step "${id}". ${suggestion}`.trim());
    }
  }
  const order = inDependencyOrder(
    steps,
    ({ depends_on: ids = [] }) => ids.flatMap((id) => byId.get(id) ?? []),
    (circle) =>
      fault(['steps', steps.indexOf(circle[0]!), 'depends_on'], describeCycle(circle.map((step) => step.step_id))),
  );
  return faults === 0 ? order : undefined;
}
