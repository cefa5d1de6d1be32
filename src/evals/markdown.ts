import { formatDuration } from '../core/duration.ts';
import { codeBlock, inlineCode, markdownTable } from '../core/markdown.ts';
import { excerpt, paragraphs } from '../core/text.ts';
import { formatUsage } from '../reports/narrate.ts';
import type { Difference } from './differences.ts';
import type { EvalResult, Variant } from './results.ts';

const DIFFERENCES_SHOWN = 30;
const COLUMNS = ['Agent', 'Score', 'Usage', 'Time'];

export function headline({ suite, passed, stale, score, variants }: EvalResult): string {
  const marks = [
    stale ? ' (stale: the workflow or the suite has changed since)' : '',
    variants.some(({ simulated }) => simulated) ? ' (simulated)' : '',
  ];
  return `${suite}: ${passed ? 'passed' : 'failed'}, score ${percent(score)}${marks.join('')}`;
}

/** It reads as well in a terminal. */
export function toMarkdown(result: EvalResult): string {
  const { differences, variants } = result;
  const more = differences.length - DIFFERENCES_SHOWN;
  return paragraphs(
    `## ${headline(result)}`,
    ...differences.slice(0, DIFFERENCES_SHOWN).map(describeDifference),
    more > 0 && `And ${more} more, which --json lists.`,
    variants.length > 0 && markdownTable([COLUMNS, COLUMNS.map(() => '---'), ...variants.map(rowOf)]),
    variants.flatMap(failuresOf).join('\n'),
  );
}

function describeDifference({ what, label, diff }: Difference): string {
  const title = label === null ? `The ${what} differs` : `Step ${inlineCode(label)}: ${what}`;
  return diff === '' ? title : `${title}\n${codeBlock(diff, 'diff')}`;
}

function rowOf(variant: Variant): string[] {
  const name = inlineCode(nameOf(variant)).replaceAll('|', String.raw`\|`);
  return [name, percent(variant.score), formatUsage(variant.usage), formatDuration(variant.elapsedMs)];
}

function failuresOf(variant: Variant): string[] {
  return variant.cases.flatMap(({ name, runId, checks }) =>
    checks.flatMap(({ check, problem }) =>
      problem === null
        ? []
        : `- ${inlineCode(nameOf(variant))}, case ${inlineCode(name)} (run ${runId}): ${inlineCode(excerpt(check, 120))} ${inlineCode(problem)}`,
    ),
  );
}

function nameOf({ agent, model, simulated }: Variant): string {
  return [simulated ? 'mock' : (agent ?? 'default'), model].filter(Boolean).join(' ');
}

function percent(score: number): string {
  return `${Math.floor(score * 100)}%`;
}
