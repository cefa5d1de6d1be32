import { z } from 'zod';
import { count, map, mcpServer, text } from './fields.ts';
import { AGENT_SETTINGS } from './kinds/agent.ts';
import { KIND_NAMES, type KindName, KINDS } from './kinds/index.ts';
import { roleSchema } from './kinds/roles.ts';

const MAX_STEPS = 100_000;
export const MAX_ROUNDS = 10_000;

const condition = z.union([text, z.boolean()]);
const rounds = count.max(MAX_ROUNDS);

export const CONTROL_FIELDS = {
  id: text.describe("The step's name, which is its label too."),
  description: z.string().optional().describe('A note for readers.'),
  phase: text.optional().describe('The group that it is shown in.'),
  needs: z
    .union([text, z.array(text)])
    .optional()
    .describe('The steps that it follows (default: the one above it).'),
  if: condition.optional().describe('It is skipped unless this holds.'),
  forEach: z
    .union([text, z.array(z.unknown())])
    .optional()
    .describe('It runs once for each `item` of this list.'),
  concurrency: count.optional().describe('How many items of `forEach` run at once.'),
  isolation: z.literal('worktree').optional().describe('It works in a worktree of its own, and gives a `change`.'),
  output: z.unknown().optional().describe('Its output, made from `self`.'),
  until: condition.optional().describe('It runs again until this holds of `self`.'),
  check: z
    .union([text, map])
    .optional()
    .describe('Criteria for a checking agent, or an agent or run step that checks it.'),
  confirm: z.unknown().optional().describe('A person must approve its result: true, or what to show them.'),
  aliases: z.array(text).optional().describe('Further names by which --confirm passes its gate.'),
  maxRounds: rounds.optional().describe('How often it may run for `until`, `check` or a retry (default 3).'),
  maxRollbacks: rounds.optional().describe('How often its envelope may roll back or restart (default 2).'),
  onFailure: z
    .strictObject({
      goto: text.describe('The step to do again, with all that follows it (default: this one).'),
      maxRounds: rounds.describe('How often this step may run (default 3).'),
      only: z.array(text).describe('The error codes that this applies to.'),
    })
    .partial()
    .optional()
    .describe('Sends work back when it fails or is rejected.'),
  continueOnError: z.boolean().optional().describe('Its failure becomes null and makes the run partial.'),
};

const typeName = z.enum(['string', 'number', 'integer', 'boolean', 'array', 'object']);

export const graphSchema = z.strictObject({
  $schema: z.string().optional(),
  name: text.optional().describe("The workflow's name (default: that of the file)."),
  version: z.union([z.string(), z.number()]).optional(),
  description: z.string().optional(),
  inputs: z
    .record(z.string(), z.union([typeName, map]))
    .optional()
    .describe('A type or a JSON Schema for each. It is required unless it has a `default` or `required: false`.'),
  looseInputs: z.boolean().optional().describe('Undeclared inputs pass, and one that does not fit only warns.'),
  requiredEnv: z.array(text).optional().describe('Variables that must be set before any step starts.'),
  defaults: z.strictObject(AGENT_SETTINGS).optional().describe('Settings for every agent step.'),
  roles: z.record(z.string(), roleSchema).optional().describe('Roles that steps can name.'),
  mcp: z.record(z.string(), mcpServer).optional().describe('MCP servers that steps can name.'),
  concurrency: count.optional().describe('How many of its steps work at once.'),
  steps: z.array(z.unknown()).min(1, 'It needs at least one step').max(MAX_STEPS),
  outputs: z.unknown().optional().describe("The workflow's result (default: the output of its last step)."),
});

/** The kinds whose result can be a verdict. */
const CHECK_KINDS: KindName[] = ['agent', 'run', 'value', 'program'];

export const STEP_SCHEMAS = new Map(
  KIND_NAMES.map((name) => [name, z.strictObject({ ...KINDS[name].fields, ...CONTROL_FIELDS })]),
);
export const CHECK_SCHEMAS = new Map(CHECK_KINDS.map((name) => [name, z.strictObject(KINDS[name].fields)]));

/** What editors get, as schema/workflow.schema.json. */
export function editorSchema(): unknown {
  const shared = <T extends z.ZodType>(id: string, schema: T) => schema.meta({ ...schema.meta(), id });
  const check = z.union([text, ...CHECK_SCHEMAS.values()]).describe(CONTROL_FIELDS.check.description!);
  const control = Object.entries({ ...CONTROL_FIELDS, check: check.optional() }).map(([name, field]) => [
    name,
    shared(name, field),
  ]);
  const steps = KIND_NAMES.map((name) =>
    z.strictObject({ ...KINDS[name].fields, ...Object.fromEntries(control) }).meta({ title: name }),
  );
  const whole = graphSchema.extend({ steps: z.array(z.union(steps)).min(1) }).meta({ title: 'A Cairn workflow' });
  return { ...z.toJSONSchema(whole, { target: 'draft-7' }), patternProperties: { '^x-': {} } };
}
