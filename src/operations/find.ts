import { setTimeout as pause } from 'node:timers/promises';
import { CairnError } from '../core/errors.ts';
import type { History, StepRecord } from '../core/history.ts';
import { fromJsonText } from '../core/result.ts';
import { didYouMean } from '../core/suggest.ts';
import { summarize, type Summary } from '../core/summary.ts';
import type { Journal, Run } from '../journal/journal.ts';
import { currentSteps } from '../reports/step-view.ts';
import type { Store } from './context.ts';

export const POLL_MS = 20;

export const RUN_FIELD = {
  type: 'string',
  description: 'The run: its id, a unique prefix of that, or "last".',
} as const;
export const STEP_FIELD = {
  type: 'string',
  description: 'The step: its key, a unique prefix of that, or a unique label.',
} as const;

export interface Found {
  journal: Journal;
  run: Run;
}

export async function findRun(store: Store, reference: string): Promise<Found> {
  const journal = await store.journalIfAny();
  const exact = journal?.run(reference);
  const matches = exact
    ? [exact]
    : (journal?.runs(reference === 'last' ? { limit: 1 } : { prefix: reference, limit: 6 }) ?? []);
  if (journal && matches.length === 1 && reference !== '') return { journal, run: matches[0]! };
  if (matches.length > 1) {
    throw new CairnError(
      'AMBIGUOUS_RUN',
      `Several runs begin with "${reference}": ${matches.map(({ id }) => id).join(', ')}.`,
      { hint: 'Give more of the id.' },
    );
  }
  const recent = journal?.runs({ limit: 500 }).map(({ id }) => id) ?? [];
  throw new CairnError('UNKNOWN_RUN', `There is no run "${reference}" in ${store.stateDir}.`, {
    hint:
      reference === 'last'
        ? 'Nothing has run in this project yet. `cairn list` lists what `cairn run` can start.'
        : `${didYouMean(reference, recent)}\`cairn status\` lists the runs.`,
  });
}

export function findStep(run: Run, history: History, reference: string, given?: StepRecord[]): StepRecord {
  const exact = history.steps.get(reference);
  if (exact) return exact;
  const among = given ?? currentSteps(history);
  const labelled = among.filter(({ info }) => info.label === reference);
  const matches =
    labelled.length > 0 ? labelled : among.filter(({ key }) => reference !== '' && key.startsWith(reference));
  if (matches.length === 1) return matches[0]!;
  const hint = `\`cairn steps ${run.id}\` lists the steps and their keys.`;
  if (matches.length > 1)
    throw new CairnError('AMBIGUOUS_STEP', `${matches.length} steps of run ${run.id} match "${reference}".`, { hint });
  throw new CairnError('UNKNOWN_STEP', `Run ${run.id} has no step "${reference}".`, {
    hint:
      didYouMean(
        reference,
        among.map(({ info }) => info.label),
      ) + hint,
  });
}

/** The history as an onlooker must read it: events cannot say that their writer has died. */
export function observe({ journal, run }: Found, history = journal.history(run)): History {
  if (run.owner) history.status = 'running';
  else if (history.status === 'running' && !journal.run(run.id)?.owner) history.status = 'interrupted';
  return history;
}

export function summaryOf(found: Found): Summary {
  const summary = briefSummaryOf(found);
  if (summary.status !== 'succeeded' && summary.status !== 'partial') return summary;
  return { ...summary, output: fromJsonText(found.journal.lastOutput(found.run)) ?? null };
}

/** Without the output. */
export function briefSummaryOf(found: Found): Summary {
  return found.run.summary ?? summarize(found.run.id, observe(found));
}

export async function untilReleased(
  { journal, run: { id } }: Found,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Found> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const run = journal.run(id)!;
    if (!run.owner || performance.now() >= deadline) return { journal, run };
    signal?.throwIfAborted();
    await pause(POLL_MS);
  }
}
