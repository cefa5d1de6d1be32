import { hash } from 'node:crypto';
import { z } from 'zod';
import { isRecord } from '../../core/json.ts';
import { didYouMean } from '../../core/suggest.ts';
import { map, text } from '../graph/fields.ts';
import type { Report } from '../graph/problems.ts';
import { keepFitting } from '../graph/shape.ts';
import { orderSteps } from '../graph/step-names.ts';

const strings = z.array(z.string());
const ignored = z.unknown();
const fields = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

const adapterKey = z.enum(['pi-agent', 'mock', 'acp', 'claude-code', 'opencode', 'codex', 'kimi']);
const retryPolicy = fields({ maxAttempts: z.number() });

const init = fields({
  context: ignored,
  skills: strings,
  mcps: strings,
  systemPrompts: strings,
  model: z.string(),
  stateFrom: z.union([z.enum(['all', 'none']), strings]),
});

/** A payload may hold anything else too, for the step's own program. */
const payload = z
  .looseObject({
    useRealAdapter: z.boolean(),
    command: z.string(),
    args: z.array(z.union([z.string(), z.number()])),
    runDir: z.string(),
    requiredEnv: strings,
    acpCommand: z.string(),
    acpAgent: z.string(),
    acpArgs: strings,
    acpPermissions: ignored,
    acpAuthMethod: z.string(),
    cwd: z.string(),
    prompt: z.string(),
    timeoutMs: ignored,
    mockResult: ignored,
    delayMs: ignored,
    feedback: ignored,
  })
  .partial();

const validation = fields({
  mode: z.enum(['none', 'human', 'external', 'agent']),
  required: z.boolean(),
  autoConfirm: z.boolean(),
  confirmerPolicy: ignored,
  agent: fields({ adapterKey, criteria: ignored, init, payload }),
});

const taskSpec = fields({ adapterKey, capabilityRequirements: ignored, init, payload });

const stepSchema = fields({
  title: ignored,
  description: ignored,
  objective: z.string(),
  dependsOn: strings,
  timeoutSec: z.number(),
  retryPolicy,
  validation,
  taskSpec,
  approvalSpec: fields({ autoApprove: z.boolean(), approverPolicy: ignored, validation }),
}).extend({ key: text, kind: z.enum(['task', 'approval', 'system']) });

const skill = fields({
  source: z.string(),
  content: z.string(),
  contentSha256: z.string().regex(/^[\da-f]{64}$/, 'It must be 64 lower-case hex digits'),
  upstream: fields({ repo: text, ref: text, path: text }),
});

const workflowSchema = fields({
  $schema: ignored,
  description: ignored,
  objectives: z.array(ignored),
  inputSchema: map,
  outputSchema: map,
  defaultRetryPolicy: retryPolicy,
  skills: z.record(z.string(), skill),
}).extend({ key: text, title: text, steps: z.array(map).min(1, 'It needs at least one step') });

export type WfmStep = z.output<typeof stepSchema>;
export type WfmTask = z.output<typeof taskSpec>;
type WfmSkill = z.output<typeof skill>;
export type WfmWorkflow = Omit<z.output<typeof workflowSchema>, 'steps'> & { steps: WfmStep[] };

/** These belong to the author, nulls and all. */
const FREE_FORM = ['context', 'inputSchema', 'outputSchema'];
const SKILL_SOURCE = /^(?:\.\/)?skills\/(?!.*(?:\.\.|\\)).*(?<=\/)SKILL\.md$/s;

/** Reports all that wfm would refuse, and warns of what it would ignore. Gives the steps in the order in which they run. */
export function readWfm(
  given: Record<string, unknown>,
  report: Report,
): { workflow: WfmWorkflow; order: WfmStep[] } | undefined {
  let isSound = true;
  const reportAt =
    (...path: PropertyKey[]): Report =>
    (rest, message, pointer = {}) => {
      const { atKey, severity = atKey ? 'warning' : 'error' } = pointer;
      isSound &&= severity === 'warning';
      report([...path, ...rest], atKey ? `${message} It is ignored.` : message, { ...pointer, severity });
    };
  const data = withoutNulls(given) as Record<string, unknown>;
  keepFitting(workflowSchema, data, reportAt());
  for (const [name, entry] of Object.entries(isRecord(data.skills) ? data.skills : {}))
    checkSkill(name, Object(entry), reportAt('skills', name));

  const steps: WfmStep[] = Array.isArray(data.steps) ? data.steps.map(Object) : [];
  for (const [index, step] of steps.entries()) checkStep(step, reportAt('steps', index));
  const order = orderSteps(steps, { name: 'key', needs: 'dependsOn' }, reportAt());
  return isSound ? { workflow: data as WfmWorkflow, order } : undefined;
}

function checkStep(step: WfmStep, report: Report): void {
  keepFitting(stepSchema, step, report);
  if (step.kind === 'task' && !step.taskSpec) report([], 'A task needs a `taskSpec`. `{}` is enough.');
  if (step.kind === 'approval' && !step.approvalSpec)
    report([], 'An approval needs an `approvalSpec`. `{}` is enough.');
  if (step.approvalSpec?.validation?.mode === 'agent')
    report(['approvalSpec', 'validation', 'mode'], 'An agent cannot release an approval. Use human or external.');
  const known = Object.keys(payload.shape);
  for (const key of Object.keys(Object(step.taskSpec?.payload))) {
    const suggestion = key.length > 6 && !known.includes(key) && didYouMean(key, known);
    if (suggestion)
      report(['taskSpec', 'payload', key], `No adapter reads "${key}". ${suggestion.trim()}`, { atKey: true });
  }
}

function checkSkill(name: string, { source, content, contentSha256 }: WfmSkill, report: Report): void {
  const [hasSource, hasContent] = [source, content].map((each) => /\S/.test(each ?? ''));
  if (!/^[\w.-]+$/.test(name)) report([], "A skill's name has only letters, digits and . _ -.");
  if (!hasSource && !hasContent) report([], 'A skill needs `content` or `source`.');
  if (hasSource && !SKILL_SOURCE.test(source!))
    report(['source'], 'It must be a path such as skills/NAME/SKILL.md, with no .. or backslash.');
  if (contentSha256 !== undefined && (!hasContent || contentSha256 !== hash('sha256', String(content))))
    report(['contentSha256'], 'It is not the SHA-256 of `content`.');
}

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const present = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(present.map(([key, item]) => [key, FREE_FORM.includes(key) ? item : withoutNulls(item)]));
}
