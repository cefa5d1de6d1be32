import { formatDuration } from '../core/duration.ts';
import { excerpt } from '../core/text.ts';
import { formatUsage } from '../reports/narrate.ts';
import type { Difference } from './differences.ts';
import type { EvalResult, Variant } from './results.ts';

const DIFFERENCES_SHOWN = 30;

export function headline({ suite, passed, stale, score, variants }: EvalResult): string {
  const marks = [
    stale && 'stale: the workflow or the suite has changed since',
    variants.some(({ simulated }) => simulated) && 'simulated',
  ];
  return `${suite}: ${passed ? 'passed' : 'failed'}, score ${percent(score)}${marks
    .filter(Boolean)
    .map((mark) => ` (${mark})`)
    .join('')}`;
}

/** It reads as well in a terminal. */
export function toMarkdown(result: EvalResult): string {
  const { differences, variants } = result;
  const more = differences.length - DIFFERENCES_SHOWN;
  const parts = [
    `## ${headline(result)}`,
    ...differences.slice(0, DIFFERENCES_SHOWN).map(describeDifference),
    more > 0 && `And ${more} more, which --json lists.`,
    variants.length > 0 &&
      ['| Agent | Score | Usage | Time |', '| --- | --- | --- | --- |', ...variants.map(rowOf)].join('\n'),
    variants.flatMap(failuresOf).join('\n'),
  ];
  return parts.filter(Boolean).join('\n\n');
}

function describeDifference({ what, label, diff }: Difference): string {
  const title = label === null ? `The ${what} differs` : `Step ${code(label)}: ${what}`;
  const fence = fenceFor(diff, 3);
  return diff === '' ? title : `${title}\n${fence}diff\n${diff}\n${fence}`;
}

function rowOf(variant: Variant): string {
  return `| ${code(nameOf(variant)).replaceAll('|', String.raw`\|`)} | ${percent(variant.score)} | ${formatUsage(variant.usage)} | ${formatDuration(variant.elapsedMs)} |`;
}

function failuresOf(variant: Variant): string[] {
  return variant.cases.flatMap(({ name, runId, checks }) =>
    checks.flatMap(({ check, problem }) =>
      problem === null
        ? []
        : `- ${code(nameOf(variant))}, case ${code(name)} (run ${runId}): ${code(excerpt(check, 120))} ${code(problem)}`,
    ),
  );
}

function nameOf({ agent, model, simulated }: Variant): string {
  return [simulated ? 'mock' : (agent ?? 'default'), model].filter(Boolean).join(' ');
}

function percent(score: number): string {
  return `${Math.floor(score * 100)}%`;
}

function code(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = text.includes('`') ? ' ' : '';
  return fence + padding + text.replace(/\s+/g, ' ') + padding + fence;
}

/** Longer than any run of backticks inside, so that the text stays text. */
function fenceFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}
