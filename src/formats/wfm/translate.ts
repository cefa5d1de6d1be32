import { isRecord } from '../../core/json.ts';
import { checkSchema } from '../../core/schema/check-schema.ts';
import { asText } from '../graph/expressions.ts';
import type { Graph, GraphStep, TranslationContext } from '../graph/model.ts';
import { explain } from '../graph/problems.ts';
import { MAX_ROUNDS } from '../graph/schema.ts';
import { expression, literal } from '../graph/templates.ts';
import { adapt } from './adapters.ts';
import { readWfm, type WfmStep, type WfmTask, type WfmWorkflow } from './document.ts';
import { hasGate, modeOf } from './gates.ts';
import { adapterOf, type Job, outputsOf, runObjective } from './job.ts';
import { resolveSkill } from './skills.ts';

/** wfm's only limit is 30 executions for each step of the file, which one loop may use up. */
const ROLLBACKS = 5;

/** A workflow of navio/workflow-manager. It runs one step at a time, so the graph is a chain. */
export function translateWfm(data: Record<string, unknown>, context: TranslationContext): Graph {
  const read = readWfm(data, context.report);
  if (!read) return { steps: [] };
  const { workflow, order } = read;
  const indexes = new Map(workflow.steps.map((step, index) => [step, index]));
  const requiredEnv = new Set<string>();

  const steps = order.map((step, position) => {
    const path = ['steps', indexes.get(step)!];
    const jobFor = (task: WfmTask): Job => {
      if (step.kind === 'task' && task.adapterKey !== 'mock')
        for (const name of task.payload?.requiredEnv ?? []) requiredEnv.add(name);
      return {
        workflow,
        step,
        task,
        context,
        skills: (task.init?.skills ?? []).flatMap((name) => resolveSkill(name, workflow, context) ?? []),
        objective: literal(step.objective) ?? `${runObjective(workflow)} :: ${literal(step.key)}`,
        previousOutput: outputsOf(step.dependsOn ?? []),
        warn: (message) => context.report([...path, 'taskSpec', 'adapterKey'], message, { severity: 'warning' }),
      };
    };
    const job = jobFor(step.taskSpec ?? {});
    return step.kind === 'approval' && hasGate(step) ? approval(job, order[position - 1]) : work(job, jobFor);
  });

  return {
    name: workflow.key,
    description: asText(workflow.description) || workflow.title,
    inputs: inputsOf(workflow, context),
    looseInputs: true,
    requiredEnv: requiredEnv.size > 0 ? [...requiredEnv] : undefined,
    steps,
    outputs: expression('merge(inputs, earlier)'),
  };
}

function approval(job: Job, above: WfmStep | undefined): GraphStep {
  const { step } = job;
  const shown = step.dependsOn?.length ? job.previousOutput : outputsOf(above ? [above.key] : []);
  return {
    id: step.key,
    approve: proposal(job, shown),
    aliases: [`${step.key}:${modeOf(step)}`],
    timeout: step.timeoutSec! > 0 ? `${step.timeoutSec}s` : undefined,
    output: {
      stepKey: literal(step.key),
      attempt: expression('attempt'),
      objective: job.objective,
      note: expression('self.output.note'),
    },
  };
}

function work(job: Job, jobFor: (task: WfmTask) => Job): GraphStep {
  const { step, workflow } = job;
  const { action, payload, onFailure } = adapt(job);
  const maxAttempts = step.retryPolicy?.maxAttempts ?? workflow.defaultRetryPolicy?.maxAttempts ?? 1;
  const maxRounds = Math.min(Math.max(Math.ceil(maxAttempts), 1), MAX_ROUNDS);
  const gate = hasGate(step) && {
    confirm: proposal(job, { [step.key]: expression('self.output') }),
    aliases: [`${step.key}:${modeOf(step)}`],
  };
  return {
    id: step.key,
    ...action,
    output: expression(
      `merge({"stepKey": ${JSON.stringify(step.key)}, "attempt": attempt, "adapter": "${adapterOf(job)}"}, ${payload})`,
    ),
    check: step.kind === 'task' && modeOf(step) === 'agent' ? adapt(validator(job, jobFor)).action : undefined,
    ...gate,
    maxRounds,
    maxRollbacks: Math.max(ROLLBACKS, maxRounds),
    onFailure: onFailure && maxRounds > 1 ? { ...onFailure, maxRounds } : undefined,
  };
}

function validator({ step, task }: Job, jobFor: (task: WfmTask) => Job): Job {
  const { adapterKey = task.adapterKey, criteria, init, payload } = step.validation?.agent ?? {};
  const inherited = task.payload?.useRealAdapter === false && { useRealAdapter: false };
  return {
    ...jobFor({ adapterKey, init, payload: { ...inherited, ...payload } }),
    objective: literal(`Check the output of step ${step.key}.${criteria ? ` Criteria: ${asText(criteria)}` : ''}`),
    previousOutput: { [step.key]: expression('self.output') },
  };
}

function proposal({ step, objective }: Job, outputs: Record<string, string>) {
  return { title: literal(step.title), objective, validation: modeOf(step), outputs };
}

/** wfm never enforces its schemas, so a broken one is only worth a warning, and a default in one does nothing. */
function inputsOf({ inputSchema = {} }: WfmWorkflow, { report }: TranslationContext): Graph['inputs'] {
  const required: unknown[] = Array.isArray(inputSchema.required) ? inputSchema.required : [];
  const properties = isRecord(inputSchema.properties) ? inputSchema.properties : {};
  const inputs = [...new Set([...Object.keys(properties), ...required.map(String)])].map((name) => {
    const { default: _, required: _own, ...schema } = isRecord(properties[name]) ? properties[name] : {};
    try {
      checkSchema(schema);
      return [name, { ...schema, required: required.includes(name) }];
    } catch (error) {
      report(['inputSchema', 'properties', name], explain(error), { severity: 'warning' });
      return [name, { required: required.includes(name) }];
    }
  });
  const objective = { type: 'string', required: false, description: "The run's objective, in place of the title." };
  return { objective, ...Object.fromEntries(inputs) };
}
