import type { ErrorData } from '../core/errors.ts';
import type { RunStatus } from '../core/events.ts';
import type { History, StepRecord } from '../core/history.ts';
import { excerpt, plural, shellWord } from '../core/text.ts';

const WAITS_LISTED = 10;

/** What a person is told. It holds no proposal and no output, which stay in the project. */
export interface Notification {
  event: 'waiting' | 'ended' | 'not-started' | 'test';
  /** All of it in one line. */
  text: string;
  runId?: string;
  workflow?: string;
  status?: RunStatus;
  simulated?: boolean;
  waits?: { stepKey: string; kind: string; label: string; hash: string }[];
  error?: Pick<ErrorData, 'code' | 'message'>;
}

export function ofWaits(runId: string, history: History, steps: StepRecord[]): Notification {
  const waits = steps
    .slice(0, WAITS_LISTED)
    .map(({ key: stepKey, wait }) => ({ stepKey, kind: wait!.kind, label: wait!.label, hash: wait!.hash }));
  const more = steps.length > 1 ? `, and ${plural(steps.length - 1, 'other')}` : '';
  const news = `waits (${waits[0]!.kind}): ${excerpt(waits[0]!.label, 200)}${more}.`;
  return { event: 'waiting', ...about(runId, history, news), waits };
}

export function ofEnding(runId: string, history: History): Notification {
  const error = history.error && brief(history.error);
  const news = `has ended as ${history.status}${error ? `: ${error.message}` : '.'}`;
  return { event: 'ended', ...about(runId, history, news), error };
}

export function ofFailedStart(trigger: string, cause: ErrorData): Notification {
  const error = brief(cause);
  return { event: 'not-started', text: `The ${trigger} could not start its run: ${error.message}`, error };
}

function about(runId: string, { workflow, status, simulated }: History, news: string) {
  const text = `${workflow} (${simulated ? 'simulated ' : ''}run ${runId}) ${news} See \`cairn status ${shellWord(runId)}\`.`;
  return { text, runId, workflow, status, simulated };
}

function brief({ code, message }: ErrorData) {
  return { code, message: excerpt(message, 300) };
}
