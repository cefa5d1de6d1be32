import { checkAgentName } from '../../agents/registry.ts';
import { paragraphs } from '../../core/text.ts';
import { expression, literal } from '../graph/templates.ts';
import type { Job } from './step-type.ts';

const ADAPTERS = new Map([
  ['claude-code', 'claude'],
  ['stub', 'mock'],
]);

/** A prompt of these paragraphs, and of what the run knows so far. */
export function briefing({ definition, dependencies, hasLoop }: Job, ...parts: (string | undefined)[]): string {
  const { name, description } = definition;
  return paragraphs(
    ...parts,
    literal(`This is a step of the workflow "${name}"${description ? `: ${description}` : '.'}`) +
      expression('size(inputs) == 0 ? "" : "\\nIts input: " + json(inputs)'),
    dependencies.length > 0 && `The results of the steps before this one:\n${expression('json(earlier)')}`,
    hasLoop &&
      expression('feedback == "" ? "" : "This is round " + text(round) + ". Your last result:\\n" + text(previous)'),
  );
}

/** The agent for one of Fulcrum's adapters. `undefined` is the run's default. */
export function agentFor(adapter: string | undefined, { context, report }: Job): string | undefined {
  if (adapter === undefined) return undefined;
  const warn = (message: string) => report(['adapter'], message, { severity: 'warning' });
  const name = ADAPTERS.get(adapter) ?? adapter;
  if (name === 'mock') warn('This step is simulated. Leave out `adapter` to have an agent do it.');
  try {
    checkAgentName(name, context.project.config);
    return name;
  } catch {
    warn(`There is no agent "${adapter}", so the run's default agent does this step.`);
    return undefined;
  }
}

export const TEXT = { type: 'string', minLength: 1 };
