import { z } from 'zod';
import { KINDS as ENTRY_KINDS } from '../../../core/board.ts';
import { didYouMean } from '../../../core/suggest.ts';
import type { FindingsOptions } from '../../../patterns/findings.ts';
import { ask, callAs, type RoleDefinition } from '../../../patterns/role.ts';
import { askAgent } from '../../../steps/agent/agent.ts';
import { checkAgentOptions } from '../../../steps/agent/options.ts';
import { text } from '../fields.ts';
import type { Preparation } from '../kind.ts';
import { reporting } from '../problems.ts';
import { hasExpression } from '../templates.ts';

const requiresEvidence = z
  .union([z.boolean(), z.literal('checked')])
  .optional()
  .describe('The answer must cite evidence, which is checked. With `checked`, a URL does not count.');
const entryKinds = z.union([z.boolean(), z.array(z.enum(ENTRY_KINDS)).min(1)]);

export const SPEAKER = { using: z.union([text, z.array(text).min(1)]), model: text, effort: text };

export const roleSchema = z
  .strictObject({
    ...SPEAKER,
    instructions: z.string(),
    skills: z.array(text),
    sandbox: text,
    requiresEvidence,
    boardTools: z.boolean(),
    board: z
      .strictObject({ read: entryKinds, write: entryKinds, update: entryKinds, topics: z.array(text).min(1) })
      .partial(),
  })
  .partial();

/** Once the step is prepared, it holds the role's definition. */
export const ROLE = { role: text.optional().describe("One of the file's `roles`, in which the step acts.") };

export const TRUST = { ...ROLE, requiresEvidence };

export function roleNamed(name: unknown, path: PropertyKey[], context: Preparation): RoleDefinition | undefined {
  if (typeof name !== 'string') return undefined;
  const { roles = {} } = context.graph;
  if (!Object.hasOwn(roles, name))
    return void context.report(
      path,
      `There is no role "${name}" under \`roles\`. ${didYouMean(name, Object.keys(roles))}`.trim(),
    );
  if (hasExpression(roles[name])) context.report(path, `The role "${name}" may hold no expression.`);
  checkSpeaker(roles[name]!, path, context);
  return { name, ...roles[name] };
}

/** An agent may be a command line, so no expression may choose it. */
export function checkSpeaker(
  { using, sandbox }: Pick<FindingsOptions, 'using' | 'sandbox'>,
  path: PropertyKey[],
  context: Preparation,
): void {
  if (using === undefined && sandbox === undefined) return;
  if (hasExpression(using)) return context.report(path, 'Here an agent is named as it is, with no expression.');
  const options = { ...(using && { using }), ...(sandbox && { sandbox }) };
  reporting(context.report, path, () => {
    checkAgentOptions(options, context.project.config);
    context.planCall(options, using !== undefined);
  });
}

/** The call of an `agent` step, in its role if it has one. */
export async function askAs(role: unknown, prompt: string, options: FindingsOptions, after: unknown): Promise<unknown> {
  const { requiresEvidence: rule, ...plain } = options;
  if (!role && !rule) return askAgent(prompt, plain, { after });
  const call = (all: FindingsOptions) => ask(prompt, all, after);
  return (await (role ? callAs(role as RoleDefinition, options, call) : call(options))).value;
}
