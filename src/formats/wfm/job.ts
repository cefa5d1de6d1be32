import { paragraphs } from '../../core/text.ts';
import { asText } from '../graph/expressions.ts';
import type { LoadContext } from '../graph/model.ts';
import { expression, literal, outputOf } from '../graph/templates.ts';
import type { WfmStep, WfmTask, WfmWorkflow } from './document.ts';
import { DEFAULT_VALIDATION } from './gates.ts';
import type { ResolvedSkill } from './skills.ts';

/** One call of an adapter: a step's own, or that of the agent that validates it. */
export interface Job {
  workflow: WfmWorkflow;
  step: WfmStep;
  task: WfmTask;
  context: LoadContext;
  skills: ResolvedSkill[];
  /** These two are templates. */
  objective: string;
  previousOutput: Record<string, string>;
  warn(message: string): void;
}

const DEFAULT_TIMEOUT_MS = 600_000;

export function adapterOf({ task }: Job) {
  return task.adapterKey ?? 'pi-agent';
}

/** `--objective` is an input like any other. */
export function runObjective({ title }: WfmWorkflow): string {
  return expression(`inputs.?objective.orValue(${JSON.stringify(title)})`);
}

export function outputsOf(keys: string[]): Record<string, string> {
  return Object.fromEntries(keys.map((key) => [key, expression(outputOf(key))]));
}

export function timeoutOf({ step, task }: Job): string {
  const limits = [Number(task.payload?.timeoutMs), Number(step.timeoutSec) * 1000].filter(
    (ms) => ms > 0 && ms < Infinity,
  );
  return `${Math.ceil(limits.length > 0 ? Math.min(...limits) : DEFAULT_TIMEOUT_MS)}ms`;
}

export function promptOf({ workflow, step, task: { init = {} }, skills, objective, previousOutput }: Job): string {
  const { objectives = [] } = workflow;
  const { context = {}, mcps = [] } = init;
  const unresolved = (init.skills ?? []).filter((name) => !skills.some((skill) => skill.name === name));
  const inputLines = `inputs.filter(name, name != "objective").map(name, "\\n" + name + ": " + text(inputs[name])).join()`;
  const earlier = Object.entries(previousOutput).map(([key, output]) => `The output of ${literal(key)}:\n${output}`);
  return paragraphs(
    `You are doing one step of a workflow whose objective is: ${runObjective(workflow)}${expression(inputLines)}`,
    objectives.length > 0 && literal(`Its goals:\n${objectives.map((goal) => `- ${asText(goal)}`).join('\n')}`),
    `Your step, ${literal(step.key)}: ${objective}`,
    ...earlier,
    Object.keys(context ?? {}).length > 0 && literal(`Context:\n${asText(context)}`),
    unresolved.length > 0 && literal(`Skills to apply: ${unresolved.join(', ')}`),
    mcps.length > 0 && literal(`MCP servers: ${mcps.join(', ')}`),
  );
}

/** The content of input.json. */
export function requestOf(job: Job): Record<string, unknown> {
  const {
    workflow,
    step,
    task: { init = {} },
  } = job;
  const { key, title, description, objectives = [], inputSchema = {}, outputSchema = {} } = workflow;
  const { context = {}, skills = [], mcps = [], systemPrompts = [], model, stateFrom = 'all' } = init;
  const visible =
    stateFrom === 'all' ? 'earlier' : `pick(earlier, ${JSON.stringify(stateFrom === 'none' ? [] : stateFrom)})`;
  const taskSpec = {
    adapterKey: adapterOf(job),
    payload: {},
    ...job.task,
    init: { ...init, context, skills, mcps, systemPrompts },
  };
  const retryPolicy = workflow.defaultRetryPolicy ?? { maxAttempts: 1 };
  return {
    input_envelope: {
      global_context: {
        primary_objective: runObjective(workflow),
        workflow_objectives: literal(objectives),
        global_state: expression(`merge(inputs, ${visible})`),
      },
      step_context: {
        step_id: literal(step.key),
        step_objective: job.objective,
        previous_output: job.previousOutput,
        assigned_node_type: 'AGENT',
      },
      priming_configuration: literal({
        required_skills: skills,
        mcp_endpoints: mcps,
        system_prompts: systemPrompts,
        context,
        adapter: adapterOf(job),
        model,
      }),
    },
    step: literal({ dependsOn: [], retryPolicy, validation: DEFAULT_VALIDATION, ...step, taskSpec }),
    workflow: literal({ key, title, description, objectives, inputSchema, outputSchema }),
    resolved_skills: literal(job.skills),
    run: { attempt: expression('attempt') },
  };
}
