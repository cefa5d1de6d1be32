// The shapes that several fields of a graph share. Each is a check, a type and an entry of the JSON Schema at once.
import { z } from 'zod';
import { toMilliseconds } from '../../core/duration.ts';
import { checkSchema } from '../../core/schema/check-schema.ts';
import { indexOfInjection, RUNS_AS_CODE } from './inline-code.ts';
import { explain } from './problems.ts';
import { hasExpression } from './templates.ts';

export const text = z.string().regex(/\S/, 'It may not be blank');
export const scalar = z.union([z.string(), z.number(), z.boolean()]);
export const count = z.int().min(1);
export const map = z.record(z.string(), z.unknown());

export const duration = z
  .union([z.string(), z.number()])
  .superRefine(refusing((given: string | number) => hasExpression(given) || toMilliseconds(given, 'It')));

export const jsonSchema = map.superRefine(refusing(checkSchema));

export const answerSchema = jsonSchema.optional().describe('A JSON Schema that the answer must fit.');

export const mcpServer = z.union([
  z
    .strictObject({
      command: text,
      args: z.array(z.string()).optional(),
      env: z.record(z.string(), z.string()).optional(),
    })
    .refine(({ command, args = [] }) => indexOfInjection([command, ...args]) === -1, {
      path: ['args'],
      error: RUNS_AS_CODE,
    }),
  z.strictObject({ url: text, headers: z.record(z.string(), z.string()).optional() }),
]);

export const DEADLINE = { timeout: duration.optional().describe('How long to wait before the step fails.') };

export const ATTEMPTS = {
  timeout: duration.optional().describe('The limit for each attempt, such as 30s or 10m.'),
  retries: z.int().min(0).optional().describe('How often to try again after a failure, with growing pauses.'),
  backOff: z
    .strictObject({ delay: duration, factor: z.number().min(1), maxDelay: duration })
    .partial()
    .optional()
    .describe('The first pause between retries, how it grows, and its cap.'),
  once: z.boolean().optional().describe('Never start it a second time unless a person says so.'),
};

export const PROCESS = {
  ...ATTEMPTS,
  env: z.record(z.string(), scalar).optional().describe('Variables to add.'),
  cwd: text.optional().describe('The folder to work in, relative to the workspace.'),
  silence: duration.optional().describe('How long an attempt may print nothing.'),
  sandbox: text.optional().describe('workspace-write, readonly, locked-down, none, or a profile file.'),
  queue: text.optional().describe('In a run with workers, the queue whose workers take it, or local.'),
};

const artifact = z.strictObject({
  path: text,
  nonEmpty: z.boolean().optional(),
  headings: z.array(text).optional(),
  schema: jsonSchema.optional(),
});

export const ARTIFACTS = {
  artifacts: z
    .array(z.union([text, artifact]))
    .optional()
    .describe('Files that it must leave behind, which are checked and hashed.'),
  uses: z.array(text).optional().describe('Artifacts of earlier steps, which must be as they were accepted.'),
};

/** Lets one of Cairn's own checks speak for a field. */
function refusing<T>(check: (value: T) => unknown) {
  return (value: T, context: z.RefinementCtx) => {
    try {
      check(value);
    } catch (error) {
      context.addIssue(explain(error));
    }
  };
}
