import { resolve } from 'node:path';
import { z } from 'zod';
import type { McpServer } from '../../../agents/agent.ts';
import { isRecord } from '../../../core/json.ts';
import { Branch } from '../../../engine/branch.ts';
import { expect } from '../../../engine/options.ts';
import { type AgentOptions, checkAgentOptions } from '../../../steps/agent/options.ts';
import { findSkill } from '../../../steps/agent/skills.ts';
import { checkIsGuidance } from '../../../steps/skill/needs.ts';
import { ENVELOPE_GUIDE, envelopeSchema, isEnvelope, openEnvelope, trailingJson } from '../envelope.ts';
import { asText } from '../expressions.ts';
import { answerSchema, ARTIFACTS, mcpServer, PROCESS, text } from '../fields.ts';
import { environmentOf, kind, type Preparation, type StepContext } from '../kind.ts';
import { reporting } from '../problems.ts';
import { hasExpression } from '../templates.ts';
import { askAs, roleNamed, TRUST } from './roles.ts';
import { serverNamed } from './tool.ts';

export const AGENT_SETTINGS = {
  using: z
    .union([text, z.array(text).min(1)])
    .optional()
    .describe('An agent, or several to fall back on in turn.'),
  model: text.optional().describe("A model's name, or an alias."),
  effort: text.optional().describe('How hard the model thinks.'),
  system: z.string().optional().describe("Added to the agent's own system prompt."),
  skills: z.array(text).optional().describe('Folders with a SKILL.md, by name or path.'),
  mcp: z
    .union([z.array(text), z.record(z.string(), mcpServer)])
    .optional()
    .describe("MCP servers: names from the file's `mcp`, or a map of its own."),
  boardTools: z.boolean().optional().describe("Gives the agent the board as tools, with its role's name and rights."),
  instructions: z.boolean().optional().describe("With false, the repository's instructions are not loaded."),
  repairs: z.int().min(0).optional().describe('How often to ask again for an answer that fails `schema`.'),
  ...PROCESS,
};

const fields = {
  agent: z.union([text, z.strictObject({ file: text })]).describe('The prompt, or { file: PATH } to read it from.'),
  schema: answerSchema,
  envelope: z
    .union([z.boolean(), z.literal('optional')])
    .optional()
    .describe('The agent answers with an envelope, which can send work back.'),
  cache: z
    .strictObject({ files: z.union([text, z.array(text).min(1)]) })
    .optional()
    .describe("Reuses an earlier run's answer while the step and these files are the same. It is read-only."),
  ...TRUST,
  ...ARTIFACTS,
  ...AGENT_SETTINGS,
};

const OPTIONAL_ENVELOPE =
  'If the work did not simply succeed, or its result is data, end your answer with a fenced block of JSON: ' +
  '{"execution_status": "...", "qa_routing": {"action": "...", "feedback_reason": "..."}, "mutated_payload": {}}.';

export const agent = kind({
  fields,
  verbatim: ['schema', 'sandbox', 'role'],
  prepare(own, context) {
    const step = withDefaults(own, context);
    if (isRecord(step.agent)) step.agent = context.include('agent', step.agent.file);
    if (Array.isArray(step.mcp))
      step.mcp = Object.fromEntries(step.mcp.map((name, index) => [name, serverNamed(name, ['mcp', index], context)]));
    if (step.envelope === 'optional' && step.schema)
      context.report(['envelope'], 'With `schema` it cannot be optional.');
    if (step.requiresEvidence && (step.envelope === true || (step.schema && !Object(step.schema.properties).evidence)))
      context.report(
        ['requiresEvidence'],
        'The answer must be a text, or fit a `schema` with the property `evidence`.',
      );
    checkSettings(step, context);
    return step;
  },
  async run({ agent: prompt, envelope, schema, cwd, env, cache, role, requiresEvidence, ...settings }, context) {
    const isCheck = context.judged !== undefined;
    const isStrict = envelope === true || isCheck;
    const options = {
      ...settings,
      label: context.label,
      env: environmentOf(env),
      cache: cache && { files: [cache.files].flat(2) },
      schema: isStrict ? envelopeSchema(isCheck ? undefined : (schema ?? { type: 'string' })) : schema,
    } as AgentOptions;
    if (context.computes('using')) refuseCommandLine(options.using);

    const guide = isStrict ? [ENVELOPE_GUIDE] : envelope ? [`${OPTIONAL_ENVELOPE} ${ENVELOPE_GUIDE}`] : [];
    const whole = [asText(prompt), ...background(context), ...guide].join('\n\n');
    const answer = await inFolder(cwd, () => askAs(role, whole, { ...options, requiresEvidence }, cwd));
    if (isStrict) return openEnvelope(answer, { isCheck });
    const ending = envelope ? trailingJson(answer as string) : undefined;
    if (!isEnvelope(ending)) return { output: answer };
    return openEnvelope({ ...ending, mutated_payload: ending.mutated_payload ?? answer });
  },
});

/** A role's settings come before the graph's. */
export function withDefaults<Step extends { role?: unknown }>(own: Step, context: Preparation): Step {
  const role = roleNamed(own.role, ['role'], context);
  const defaults = Object.entries(context.graph.defaults ?? {}).filter(([name]) => !(name in Object(role)));
  return { ...Object.fromEntries(defaults), ...own, ...(role && { role }) };
}

/** What the agent must know, and that the prompt does not bring in itself. */
function background({ judged, feedback, previous, reads }: StepContext): string[] {
  if (judged) return reads('self') ? [] : [`The work to check:\n${asText(judged.output)}`];
  if (feedback === undefined || reads('feedback')) return [];
  const earlier = previous === null || reads('previous') ? [] : [`Your last answer was:\n${asText(previous)}`];
  return [...earlier, `This is another try. ${feedback}`];
}

function inFolder(cwd: string | undefined, ask: () => Promise<unknown>): Promise<unknown> {
  if (cwd === undefined) return ask();
  const branch = Branch.current('agent');
  const { workspace } = branch.setting;
  // Not a copy, since a worktree has state and methods of its own.
  const inside = new Proxy(workspace, {
    get(target, name) {
      const value = name === 'dir' ? resolve(target.dir, cwd) : Reflect.get(target, name);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
  return branch.fork({ workspace: inside }, ask);
}

export function checkSettings(
  step: z.output<z.ZodObject<typeof AGENT_SETTINGS>>,
  context: Preparation,
  performed: string[] = [],
): void {
  const { project, file, report } = context;
  const known: AgentOptions = {};

  for (const name of ['using', 'model', 'effort', 'sandbox', 'instructions'] as const) {
    if (step[name] === undefined || hasExpression(step[name])) continue;
    reporting(report, [name], () => checkAgentOptions({ [name]: step[name] }, project.config));
    Object.assign(known, { [name]: step[name] });
  }
  if ([step.using].flat().some((name) => /^\w+:/.test(name ?? '') && hasExpression(name)))
    report(['using'], 'An expression inside a command line would run as code. Pass the value through `env`.');
  for (const [index, skill] of step.skills?.entries() ?? [])
    if (!hasExpression(skill))
      reporting(report, ['skills', index], () => checkIsGuidance(findSkill(project, [file], skill)));
  const skills = [...performed, ...(step.skills ?? [])].filter((skill) => !hasExpression(skill));
  if (skills.length > 0) known.skills = skills;
  // Only its names count before the run.
  if (skills.length > 0 && step.env) known.env = Object.fromEntries(Object.keys(step.env).map((name) => [name, '']));
  if (step.mcp) known.mcp = step.mcp as Record<string, McpServer>;
  context.planCall({ ...known }, !hasExpression(step.using));
}

export function refuseCommandLine(using: unknown): void {
  const hint = 'A command line is code. Give it a name under "agents" in cairn.config.json.';
  expect(!String(using).includes(':'), '`using`, when an expression gives it,', "an agent's name", using, hint);
}
