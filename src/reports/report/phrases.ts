import { formatDuration } from '../../core/duration.ts';
import type { Failure } from '../../core/events.ts';
import { groupBy } from '../../core/group-by.ts';
import { excerpt, plural } from '../../core/text.ts';
import type { Usage } from '../../core/usage.ts';
import type { AuditEntry } from '../audit/entry.ts';
import type { ReviewedFinding } from '../findings.ts';
import { formatCost, SIMULATED } from '../narrate.ts';
import type { Report } from './report.ts';

// What the Markdown and the HTML both say, as plain text.

const MAX_DATA_LENGTH = 20_000;
const MAX_MESSAGE_LENGTH = 2_000;
const MAX_LISTED = 200;
const NAMED = 5;

export const COST_COLUMNS = ['Agent', 'Steps', 'Input tokens', 'Output tokens', 'Cost'];

/** What a reader must know before the answer. */
export function warningsOf({ runId, status, simulated, failures, waits }: Report): string[] {
  const blockers = named(waits.map(({ label }) => label));
  const warnings: Partial<Record<Report['status'], string>> = {
    partial: `The answer is partial: ${plural(failures.length, 'part')} of the work failed. See Failures.`,
    failed: 'The run failed, and has no answer. See Failures.',
    waiting: `The run has not ended. It waits for: ${blockers}.`,
    running: 'The run has not ended. This is what it has so far.',
    interrupted: `The run was interrupted, and has no answer yet. To go on: cairn resume ${runId}`,
    cancelled: 'The run was cancelled, and has no answer.',
  };
  return [simulated ? SIMULATED : undefined, warnings[status]].filter((warning) => warning !== undefined);
}

export function factsOf({ runId, startedAt, counts, elapsedMs }: Report): string {
  const steps = plural(counts.ran + counts.reused + counts.failed, 'step');
  const started = `${startedAt.slice(0, 16).replace('T', ' ')} UTC`;
  return `Run ${runId} · ${started} · ${steps}${counts.reused > 0 ? ` (${counts.reused} reused)` : ''} · ${formatDuration(elapsedMs)}`;
}

export function dataOf({ runId, answer: { data } }: Report): string | undefined {
  if (data === null) return undefined;
  const text = JSON.stringify(data, null, 2);
  return text.length > MAX_DATA_LENGTH ? `${text.slice(0, MAX_DATA_LENGTH)}\n… All of it: cairn wait ${runId}` : text;
}

export function standingOf({ review, classification, claimedBy }: ReviewedFinding): string {
  const upheld = review?.votes.filter(({ vote }) => vote === 'upheld').length;
  const asked = review && plural(review.votes.length + review.missing.length, 'reviewer');
  return [
    review ? `${upheld} of ${asked} upheld it.` : 'No other agent has reviewed it.',
    `Claimed by ${named(claimedBy.map(({ label }) => label))}${classification && !review ? `, as ${classification}` : ''}.`,
  ].join(' ');
}

export function votesOf({ votes, missing }: Pick<AuditEntry, 'votes' | 'missing'>): { who: string; said: string }[] {
  return [
    ...votes.map(({ by, vote, reason }) => ({ who: `${by}, ${vote}`, said: reason })),
    ...missing.map(({ name, error }) => ({ who: `${name}, missing`, said: excerpt(error.message, 300) })),
  ];
}

export function reviewsOf({ review }: ReviewedFinding) {
  return review ? votesOf({ ...review, votes: review.votes.map((vote) => ({ ...vote, by: vote.voter })) }) : [];
}

export function deciderOf({ by, superseded }: AuditEntry): string {
  return `by ${by}${superseded ? ', since superseded' : ''}`;
}

/** One for each cause, with the run's own error first. */
export function failuresOf({ error, failures }: Report): { who: string; code: string; message: string }[] {
  const isOfStep = failures.some((failure) => failure.error.message === error?.message);
  const own: Failure[] = error && !isOfStep ? [{ stepKey: null, label: 'The workflow', error }] : [];
  const causes = groupBy([...own, ...failures], (failure) => failure.error.message);
  return Array.from(causes, ([message, alike]) => ({
    who: named(alike.map(({ label }) => label)),
    code: alike[0]!.error.code,
    message: [message.slice(0, MAX_MESSAGE_LENGTH), alike[0]!.error.hint].filter(Boolean).join('\n'),
  }));
}

export function denialsOf({ runId, denials }: Report): string | undefined {
  return denials > 0 ? `${plural(denials, 'action')} denied. See: cairn audit ${runId} --denied` : undefined;
}

/** The last row is the total. */
export function costRows({ costs, usage }: Report): string[][] {
  const row = (name: string, calls: number, { inputTokens, outputTokens, costUsd }: Usage, isPart = false) => [
    name,
    ...[calls, inputTokens, outputTokens].map((count) => count.toLocaleString('en-US')),
    costUsd === null ? 'unknown' : `${isPart ? 'at least ' : ''}${formatCost(costUsd)}`,
  ];
  const rows = costs.map((cost) =>
    row(cost.model ? `${cost.agent} (${cost.model})` : cost.agent, cost.calls, cost.usage),
  );
  if (rows.length < 2) return rows;
  const calls = costs.reduce((sum, cost) => sum + cost.calls, 0);
  const isPart = costs.some((cost) => cost.usage.costUsd === null);
  return [...rows, row('Total', calls, usage, isPart)];
}

/** Renders the start of a long list, and says how much is left. */
export function someOf<T>(items: T[], render: (item: T) => string, more: (text: string) => string): string[] {
  const rest = items.length > MAX_LISTED ? [more(`And ${items.length - MAX_LISTED} more, which --json lists.`)] : [];
  return [...items.slice(0, MAX_LISTED).map(render), ...rest];
}

function named(labels: string[]): string {
  return labels.slice(0, NAMED).join(', ') + (labels.length > NAMED ? ` and ${labels.length - NAMED} more` : '');
}
