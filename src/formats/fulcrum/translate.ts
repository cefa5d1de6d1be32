import { z } from 'zod';
import type { Graph, GraphStep, TranslationContext } from '../graph/model.ts';
import type { Report } from '../graph/problems.ts';
import { keepFitting } from '../graph/shape.ts';
import { expression, literal, outputOf } from '../graph/templates.ts';
import { type Definition, type FulcrumStep, readDefinition } from './definition.ts';
import { Placeholders } from './placeholders.ts';
import type { Job, Part, StepType } from './step-type.ts';
import { STEP_TYPES } from './types/index.ts';

/** How many of the nearest results a step with no text of its own stores. */
const MAX_SOURCES = 8;

/** A step of the definition, and what it became. */
interface Translated {
  step: FulcrumStep;
  parts: Part[];
  /** The steps before it that have something to say. */
  sources: FulcrumStep[];
  /** The expression under which it runs, if it lies behind a branch. */
  condition: string | undefined;
}

/** A workflow definition of moabualruz/fulcrum. */
export function translateFulcrum(data: Record<string, unknown>, context: TranslationContext): Graph {
  const order = readDefinition(data, context.report);
  if (!order) return { steps: [] };
  const definition = data as Definition;
  const ids = definition.steps.map((step) => step.step_id);
  const indexes = new Map(definition.steps.map((step, index) => [step, index]));
  const placeholders = new Placeholders(ids);
  const hasLoop = order.some((step) => step.step_type === 'loop');
  const translated = new Map<string, Translated>();
  const extraNeeds = new Map<string, string[]>();
  const precede = (id: string, part: string) => extraNeeds.set(id, [...(extraNeeds.get(id) ?? []), part]);

  for (const step of order) {
    const before = (step.depends_on ?? []).map((id) => translated.get(id)!);
    const sources = sourcesOf(before);
    const report: Report = (path, ...rest) => context.report(['steps', indexes.get(step)!, 'config', ...path], ...rest);
    const parts = expand(step, {
      id: step.step_id,
      name: literal(step.name?.trim() || step.step_id),
      dependencies: step.depends_on ?? [],
      material: sources.length > 0 ? sources.map(said).join('\n\n') : undefined,
      materialType: sources.length === 1 ? z.string().safeParse(sources[0]!.config?.artifact_type).data : undefined,
      attempts: attemptsOf(step),
      definition,
      hasLoop,
      context,
      placeholders,
      report,
      precede,
    });
    translated.set(step.step_id, { step, parts, sources, condition: conditionOf(step, before) });
  }

  const inputs = [...placeholders.inputs];
  return {
    name: definition.name,
    version: definition.version,
    description: definition.description,
    ...(inputs.length > 0 ? { inputs: Object.fromEntries(inputs.map((name) => [name, {}])) } : { looseInputs: true }),
    steps: ids.flatMap((id) => toGraphSteps(translated.get(id)!, extraNeeds.get(id) ?? [])),
    outputs: Object.fromEntries(ids.map((id) => [id, expression(outputOf(id))])),
  };
}

function expand(step: FulcrumStep, job: Job): Part[] {
  const type = typeOf(step);
  const config = step.config ?? {};
  // `keepFitting` gives the same object if all of it fits.
  if (keepFitting(z.looseObject(type.config), config, job.report) !== config) return [];
  const filled = Object.keys(type.config).map((key) => {
    const warn = (message: string) => job.report([key], message, { severity: 'warning' });
    return [key, type.verbatim?.includes(key) ? config[key] : job.placeholders.fill(config[key], warn)];
  });
  return type.expand(Object.fromEntries(filled), job);
}

function toGraphSteps({ step, parts, condition }: Translated, extraNeeds: string[]): GraphStep[] {
  const firstInLine = parts.findIndex(({ needs }) => needs === undefined);
  return parts.map((part, index) => {
    const { id = step.step_id, needs, if: own, ...rest } = part;
    const conditions = [needs ? undefined : condition, own].filter((each) => each !== undefined);
    return {
      id,
      description: id === step.step_id ? step.name : undefined,
      needs: index === firstInLine ? [...(step.depends_on ?? []), ...extraNeeds] : needs,
      if: conditions.length > 1 ? conditions.map((each) => `(${each})`).join(' && ') : conditions[0],
      ...rest,
    } as GraphStep;
  });
}

/** A branch that does not hold skips all that depends on it, apart from its `else` steps. */
function conditionOf(step: FulcrumStep, before: Translated[]): string | undefined {
  const conditions = before.map(({ step: { step_id: id, step_type: type, config }, condition }) => {
    const isElse = [config?.else].flat().includes(step.step_id);
    const taken = type === 'branch' && `${isElse ? '!' : ''}${outputOf(id)}.passed`;
    return [condition && ran(id), taken].filter(Boolean).join(' && ');
  });
  if (!typeOf(step).joins) return conditions.filter(Boolean).join(' && ') || undefined;
  return conditions.includes('') ? undefined : conditions.join(' || ') || undefined;
}

function sourcesOf(before: Translated[]): FulcrumStep[] {
  const all = before.flatMap(({ step, sources }) => {
    const { says, concludes } = typeOf(step);
    return [...(concludes ? [] : sources), ...(says ? [step] : [])];
  });
  return [...new Set(all)].slice(-MAX_SOURCES);
}

function said(step: FulcrumStep): string {
  return expression(`${ran(step.step_id)} ? text(${outputOf(step.step_id)}.${typeOf(step).says}) : ""`);
}

function ran(id: string): string {
  return `steps[${JSON.stringify(id)}].status == "succeeded"`;
}

function attemptsOf({ timeout_ms: timeout, max_retries: retries, retryPolicy: policy }: FulcrumStep): Job['attempts'] {
  const { maxAttempts, initialDelayMs = 1000, backoffMultiplier = 2, maxDelayMs = 30_000 } = policy ?? {};
  return {
    timeout: timeout ? `${timeout}ms` : undefined,
    retries: maxAttempts === undefined ? retries : Math.max(0, maxAttempts - 1),
    backOff: policy && { delay: `${initialDelayMs}ms`, factor: backoffMultiplier, maxDelay: `${maxDelayMs}ms` },
  };
}

function typeOf(step: FulcrumStep): StepType {
  return STEP_TYPES[step.step_type]!;
}
