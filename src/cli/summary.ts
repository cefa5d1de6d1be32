import { formatDuration } from '../core/duration.ts';
import type { RunStatus } from '../core/events.ts';
import type { Summary } from '../core/summary.ts';
import { excerpt, textOrJson } from '../core/text.ts';
import { formatUsage, SIMULATED } from '../reports/narrate.ts';
import { describeError } from './errors.ts';
import { exitCodeOf } from './exit-codes.ts';
import { paintStatus } from './table.ts';
import { forStdout, type Paint, printable } from './terminal.ts';
import { describeWait } from './waits.ts';

const LISTED = 10;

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
  return forStdout(text);
}

function someOf<T>(items: T[], describe: (item: T) => string): string[] {
  const more = items.length > LISTED ? [`  and ${items.length - LISTED} more, which --json lists`] : [];
  return [...items.slice(0, LISTED).map(describe), ...more];
}

export function nextStep({ runId, status, error }: Summary): string | undefined {
  const advice: Partial<Record<RunStatus, string>> = {
    running: `Follow it with \`cairn logs ${runId} --follow\`, or wait with \`cairn wait ${runId}\`.`,
    // Some failures say that a resume would only repeat them.
    failed: /\bnew run\b/.test(error?.hint ?? '')
      ? undefined
      : `Mend the cause, then \`cairn resume ${runId}\`. Finished steps are kept.`,
    partial: `\`cairn resume ${runId}\` tries the failed steps again.`,
    interrupted: `\`cairn resume ${runId}\` goes on from here.`,
  };
  return advice[status];
}

/** How a command shows a run's summary. */
export const outcome = { render: describeOutput, remark: describeRun, exitCode: exitCodeOf };
