import { z } from 'zod';
import { count, text } from '../graph/fields.ts';
import type { Graph, GraphStep } from '../graph/model.ts';
import type { Report } from '../graph/problems.ts';
import { keepFitting } from '../graph/shape.ts';
import { expression, literal, outputOf } from '../graph/templates.ts';

export const inputSchema = z.looseObject({
  name: text,
  type: z.enum(['string', 'number', 'boolean', 'path', 'json']).optional(),
  required: z.boolean().optional(),
  repeated: z.boolean().optional(),
  description: z.string().optional(),
});

const taskSchema = z.looseObject({
  id: z.string().regex(/^[\w.:/-]+$/, 'It may have letters, digits and _ . : / -'),
  prompt: text,
  requiresEvidence: z.boolean().optional(),
  sandboxProfileId: text.optional(),
});

const workflowSchema = z.looseObject({
  id: text,
  title: text,
  summary: z.string().optional(),
  version: z.string().optional(),
  limits: z.looseObject({ maxAgents: count, maxConcurrentAgents: count }).partial().optional(),
  inputs: z.array(inputSchema).optional(),
  sandboxProfiles: z.array(text).optional(),
  phases: z
    .array(z.looseObject({ name: text, tasks: z.array(taskSchema).min(1, 'It needs at least one task') }))
    .min(1, 'It needs at least one phase'),
});

export type CoolWorkflow = z.output<typeof workflowSchema>;
type Input = z.output<typeof inputSchema>;
type Task = z.output<typeof taskSchema>;

const PLACEHOLDER = /\{\{([A-Za-z_][\w-]*)\}\}/;
const ALWAYS_NEEDS_EVIDENCE = /^(?:verify|verdict|synthesis)[:/]/;
const DEFAULT_MAX_TASKS = 20;
const DEFAULT_CONCURRENCY = 4;

/** What `app` says of the workflow holds over what that says of itself. */
export function translateWorkflow(given: Record<string, unknown>, app: Partial<CoolWorkflow>, report: Report): Graph {
  const data = { ...given, ...app };
  if (keepFitting(workflowSchema, data, report) !== data) return { steps: [] };
  const workflow = data as CoolWorkflow;
  const { phases, limits } = workflow;
  checkTasks(workflow, report);

  const inputs = inputsOf(workflow);
  const barriers: string[] = [];
  const steps = phases.flatMap(({ name, tasks }, index): GraphStep[] => {
    const earlier = barriers.map((id) => expression(outputOf(id)));
    const handedOn = earlier.length > 0 ? ['The results of the earlier phases:', ...earlier] : [];
    const agents = tasks.map((task) => ({
      id: task.id,
      phase: name,
      needs: barriers.slice(-1),
      agent: [fill(task.prompt, inputs), ...handedOn].join('\n\n'),
      // Cool Workflow's `default` may not write to the workspace either.
      sandbox: task.sandboxProfileId === 'default' ? 'readonly' : task.sandboxProfileId,
      requiresEvidence: task.requiresEvidence || ALWAYS_NEEDS_EVIDENCE.test(task.id) || undefined,
    }));
    if (index === phases.length - 1) return agents;
    // No task's id has a space.
    barriers.push(`end of phase ${index + 1}`);
    const results = tasks.map(({ id }) => `<result task="${id}">\n${resultOf(id)}\n</result>`).join('\n\n');
    return [...agents, { id: barriers.at(-1)!, phase: name, needs: tasks.map(({ id }) => id), value: results }];
  });

  const last = phases.at(-1)!.tasks;
  return {
    name: workflow.id,
    version: workflow.version,
    description: workflow.summary || workflow.title,
    inputs: Object.fromEntries([...inputs].map(([name, input]) => [name, toSchema(input)])),
    concurrency: limits?.maxConcurrentAgents ?? DEFAULT_CONCURRENCY,
    steps,
    outputs: last.length > 1 ? Object.fromEntries(last.map(({ id }) => [id, resultOf(id)])) : undefined,
  };
}

function checkTasks({ phases, limits, sandboxProfiles: allowed = [] }: CoolWorkflow, report: Report): void {
  const seen = new Set<string>();
  const check = ({ id, sandboxProfileId: profile }: Task, path: PropertyKey[]) => {
    if (seen.has(id)) report([...path, 'id'], `There is a task "${id}" already.`);
    seen.add(id);
    if (profile !== undefined && allowed.length > 0 && !allowed.includes(profile))
      report([...path, 'sandboxProfileId'], `Task "${id}" names "${profile}", which is not among \`sandboxProfiles\`.`);
  };
  for (const [phase, { tasks }] of phases.entries())
    for (const [index, task] of tasks.entries()) check(task, ['phases', phase, 'tasks', index]);
  const most = limits?.maxAgents ?? DEFAULT_MAX_TASKS;
  if (seen.size > most) report(['limits'], `It has ${seen.size} tasks, and \`limits.maxAgents\` allows ${most}.`);
}

/** A placeholder that is not declared can be given too. Otherwise it stays, since it may be meant as it stands. */
function inputsOf({ inputs = [], phases }: CoolWorkflow): Map<string, Input> {
  const byName = new Map(inputs.map((input) => [input.name, input]));
  for (const { prompt } of phases.flatMap(({ tasks }) => tasks)) {
    for (const [placeholder, name = ''] of prompt.matchAll(new RegExp(PLACEHOLDER, 'g')))
      if (!byName.has(name)) byName.set(name, { name, default: placeholder });
  }
  return byName;
}

function toSchema({ type = 'string', repeated, required = false, description, default: fallback }: Input) {
  const one = type === 'json' ? {} : { type: type === 'path' ? 'string' : type };
  return {
    ...(repeated ? { type: 'array', items: one } : one),
    ...(description !== undefined && { description }),
    ...(fallback === undefined ? { required } : { default: fallback }),
  };
}

function fill(prompt: string, inputs: Map<string, Input>): string {
  const valueOf = (name: string) => {
    const { repeated, required } = inputs.get(name)!;
    const input = `inputs["${name}"]`;
    const shown = repeated ? `${input}.map(each, text(each)).join("; ")` : `text(${input})`;
    return expression(required ? shown : `${input} == null ? "(not given)" : ${shown}`);
  };
  return prompt
    .split(PLACEHOLDER)
    .map((part, index) => (index % 2 === 0 ? literal(part) : valueOf(part)))
    .join('');
}

function resultOf(id: string): string {
  return expression(outputOf(id));
}
