import { inDependencyOrder } from '../../core/dependency-order.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { Report } from './problems.ts';

/** Each suggestion looks at every step. */
const MAX_SUGGESTIONS = 100;

/** Gives a function that says that there is no step of some name. */
export function noSuchStepAmong(steps: { keys(): Iterable<unknown> }): (name: string) => string {
  let suggestions = 0;
  return (name) => {
    const suggestion = ++suggestions > MAX_SUGGESTIONS ? '' : didYouMean(name, Array.from(steps.keys(), String));
    return `There is no step "${name}". ${suggestion}`.trim();
  };
}

/**
 * Puts the steps of another tool's file after those that they need, and reports names that are doubled, unknown or in a
 * cycle. `fields` says what that tool calls a step's name and the list of its needs.
 */
export function orderSteps<Step extends object>(
  steps: Step[],
  fields: { name: keyof Step; needs: keyof Step },
  report: Report,
): Step[] {
  const names = steps.map((step) => step[fields.name]);
  const indexes = new Map<unknown, number>();
  for (const [index, name] of names.entries()) {
    if (!indexes.has(name)) indexes.set(name, index);
    else if (name !== undefined) report(['steps', index, fields.name], `There is a step "${name}" already.`);
  }

  const noSuchStep = noSuchStepAmong(indexes);
  const needsOf = (index: number) => {
    const needs = steps[index]![fields.needs];
    return (Array.isArray(needs) ? needs : []).flatMap((name, at) => {
      if (!indexes.has(name)) report(['steps', index, fields.needs, at], noSuchStep(String(name)));
      return indexes.get(name) ?? [];
    });
  };
  const order = inDependencyOrder([...steps.keys()], needsOf, (circle) =>
    report(['steps', circle[0]!, fields.needs], describeCycle(circle.map((index) => String(names[index])))),
  );
  return order.map((index) => steps[index]!);
}

export function describeCycle(ids: string[]): string {
  const shown = ids.length > 20 ? [...ids.slice(0, 10), '…', ...ids.slice(-10)] : ids;
  return `These steps wait for each other in a cycle: ${shown.join(' -> ')}.`;
}
