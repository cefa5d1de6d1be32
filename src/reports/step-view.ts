import type { History, StepRecord } from '../core/history.ts';
import { hasReturned } from '../core/summary.ts';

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
    item: info.item ?? null,
    kind: info.kind,
    status: statusOf(step, history),
    attempts: step.attempts,
    reused: isReused(step),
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
  const reachedTheEnd = hasReturned(history.status);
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

/** Its result comes from an earlier pass, or from another run. */
export function isReused({ result, seenPass }: StepRecord): boolean {
  return result !== undefined && (result.pass < seenPass || result.reusedFrom !== undefined);
}

/** The steps whose results its branch had last received. */
export function predecessorsOf({ info }: StepRecord, { steps }: History): StepRecord[] {
  const joins = typeof info.joins === 'string' ? steps.get(info.joins)?.info.joins : info.joins;
  return [info.follows, joins].flat().flatMap((key) => steps.get(key!) ?? []);
}
