import type { History, StepRecord } from '../core/history.ts';

export const STEP_STATUSES = [
  'succeeded',
  'failed',
  'running',
  'queued',
  'waiting',
  'interrupted',
  'cancelled',
  'replaced',
] as const;

export type StepView = ReturnType<typeof viewStep>;

export function viewStep(step: StepRecord, history: History) {
  const { key, info, result } = step;
  return {
    stepKey: key,
    label: info.label,
    kind: info.kind,
    status: statusOf(step, history),
    attempts: step.attempts,
    reused: result !== undefined && (result.pass < step.seenPass || result.reusedFrom !== undefined),
    reusedFrom: result?.reusedFrom ?? null,
    simulated: info.simulated === true,
    phase: info.phase ?? null,
    child: info.child ?? null,
    follows: info.follows ?? null,
    agent: step.agent ?? null,
    model: step.model ?? null,
    usage: step.usage ?? null,
    changedFiles: result?.after === null ? null : result?.wrote === true,
    sandbox: step.sandbox ?? null,
    denied: step.denied ?? [],
    startedAt: step.startedAt === undefined ? null : new Date(step.startedAt).toISOString(),
    durationMs: result?.ms ?? null,
    error: result?.error ?? null,
  };
}

/** The steps of the workflow as it now is. A pass that stopped early says nothing against those it did not reach. */
export function currentSteps(history: History): StepRecord[] {
  const reachedTheEnd = history.status === 'succeeded' || history.status === 'partial';
  const isCurrent = (step: StepRecord) =>
    step.seenPass === history.pass ||
    (!reachedTheEnd && !step.voided && !history.successorOf(step) && !step.info.simulated);
  return [...history.steps.values()].filter(isCurrent);
}

export function statusOf(step: StepRecord, history: History): (typeof STEP_STATUSES)[number] {
  if (step.voided === 'replaced' || history.successorOf(step)) return 'replaced';
  if (step.result) return step.result.error ? 'failed' : 'succeeded';
  if (history.waiting.has(step)) return 'waiting';
  if (history.status === 'running') return step.running ? 'running' : 'queued';
  if (history.status === 'waiting') return 'queued';
  return history.status === 'interrupted' ? 'interrupted' : 'cancelled';
}
