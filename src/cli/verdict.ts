import { relative } from 'node:path';
import { formatDuration } from '../core/duration.ts';
import { CairnError, type ErrorData, toErrorData } from '../core/errors.ts';
import type { RunStatus } from '../core/events.ts';
import type { Summary } from '../core/summary.ts';
import { excerpt, indent, textOrJson } from '../core/text.ts';
import { formatUsage, SIMULATED } from '../reports/narrate.ts';
import { paintStatus } from './table.ts';
import { jsonLine, type Paint, painter, printable, writeErr, writeOut } from './terminal.ts';
import { describeWait } from './waits.ts';

export const BAD_USAGE = 2;
const LISTED = 10;

const EXIT_CODES: Record<RunStatus, number> = {
  succeeded: 0,
  running: 0,
  failed: 1,
  partial: 3,
  waiting: 4,
  interrupted: 130,
  cancelled: 130,
};

/** Faults in the workflow's text or setting that only show once it runs. */
const USAGE_CODES = [
  'UNKNOWN_AGENT',
  'UNKNOWN_WORKFLOW',
  'UNKNOWN_SKILL',
  'AGENT_MISSING',
  'INVALID_OPTION',
  'INVALID_SCHEMA',
  'UNSUPPORTED_OPTION',
];

const STORE_CODES = ['STORE_LOCKED', 'STORE_DAMAGED', 'STORE_UNWRITABLE', 'DISK_FULL'];

export function exitCodeOf({ status, error, counts }: Summary): number {
  const nothingRan = counts.ran + counts.reused + counts.failed === 0;
  return status === 'failed' && nothingRan && USAGE_CODES.includes(error!.code) ? BAD_USAGE : EXIT_CODES[status];
}

/** For an error that kept a command from doing anything. Gives the exit code. */
export function reportError(thrown: unknown, json = false): number {
  const error = toErrorData(thrown, 'INTERNAL');
  if (json) writeOut(jsonLine({ error }));
  writeErr(`${describeError(error, painter(process.stderr))}\n`);
  if (thrown instanceof CairnError) return STORE_CODES.includes(error.code) ? 1 : BAD_USAGE;
  writeErr(`${printable(String(Object(thrown).stack))}\n`);
  return 1;
}

function describeError({ code, message, place, hint }: ErrorData, paint: Paint): string {
  const near = place && relative('.', place);
  const where = place && `at ${near!.startsWith('..') ? place : near}`;
  const rest = [where, hint].filter(Boolean).map((line) => `\n${indent(printable(line!))}`);
  return `${paint('red', printable(`${code}:`))} ${printable(message)}${rest.join('')}`;
}

/** Where a run stands and what to do next. */
export function describeRun(summary: Summary, paint: Paint): string {
  const { runId, error } = summary;
  const failures = summary.failures.filter((failure) => failure.error.message !== error?.message);
  const lines = [
    ...headline(summary, paint),
    ...someOf(
      failures,
      ({ label, error: { message } }) =>
        `  ${paint('red', 'failed')} ${printable(`${label}: ${excerpt(message, 200)}`)}`,
    ),
    ...someOf(summary.waits, (wait) => describeWait(runId, wait, paint)),
    error && describeError(error, paint),
    nextStep(summary),
  ];
  return lines.filter(Boolean).join('\n');
}

export function headline(summary: Summary, paint: Paint): string[] {
  const { runId, workflow, status, simulated, counts, usage } = summary;
  const facts = [
    `${counts.ran} ran`,
    `${counts.reused} reused`,
    `${counts.failed} failed`,
    formatDuration(summary.elapsedMs),
  ];
  if (usage.inputTokens + usage.outputTokens > 0 || usage.costUsd !== null) facts.push(formatUsage(usage));
  const line = `${paint('bold', printable(workflow))} ${paintStatus(status, paint)} (run ${runId}): ${facts.join(', ')}`;
  return simulated ? [line, paint('yellow', SIMULATED)] : [line];
}

export function describeOutput({ output }: Summary): string | undefined {
  if (output === null) return undefined;
  const text = textOrJson(output, 2);
  return process.stdout.isTTY ? printable(text) : text;
}

function someOf<T>(items: T[], describe: (item: T) => string): string[] {
  const more = items.length > LISTED ? [`  and ${items.length - LISTED} more, which --json lists`] : [];
  return [...items.slice(0, LISTED).map(describe), ...more];
}

export function nextStep({ runId, status }: Summary): string | undefined {
  const advice: Partial<Record<RunStatus, string>> = {
    running: `Follow it with \`cairn logs ${runId} --follow\`, or wait with \`cairn wait ${runId}\`.`,
    failed: `Mend the cause, then \`cairn resume ${runId}\`. Finished steps are kept.`,
    partial: `\`cairn resume ${runId}\` tries the failed steps again.`,
    interrupted: `\`cairn resume ${runId}\` goes on from here.`,
  };
  return advice[status];
}

/** How a command shows a run's summary. */
export const outcome = { render: describeOutput, remark: describeRun, exitCode: exitCodeOf };
