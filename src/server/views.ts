import type { Wait } from '../core/events.ts';
import type { History, StepRecord } from '../core/history.ts';
import { isRecord } from '../core/json.ts';
import { summarize } from '../core/summary.ts';
import { excerpt, textOrJson } from '../core/text.ts';
import type { Found } from '../operations/find.ts';
import { currentSteps, predecessorsOf, viewStep } from '../reports/step-view.ts';
import { readingOf } from './readings.ts';
import { hasEnded } from './stream.ts';

const MAX_STEPS = 1000;
const EXCERPT_LENGTH = 180;

const iso = (time: number | undefined) => (time === undefined ? null : new Date(time).toISOString());

/** A run under the names that wfm's clients read, beside its summary. */
export function runView(found: Found) {
  const { journal, run } = found;
  const { history } = readingOf(found);
  const summary = summarize(run.id, history, JSON.parse(journal.lastOutput(run) ?? 'null'));
  const steps = currentSteps(history);
  const [last] = journal.events(run, history.lastSeq - 1);
  const { objective } = Object(JSON.parse(journal.value(history.created!.seq) ?? 'null'));
  const wait = summary.waits.find(isDecidable);
  const running = history.status === 'running' ? steps.find((step) => step.running) : undefined;
  return {
    ...summary,
    workflowKey: history.workflow,
    workflowTitle: history.workflow,
    currentStepKey: wait?.stepKey ?? running?.key ?? null,
    startedAt: iso(run.createdAt),
    updatedAt: iso(last?.at),
    endedAt: hasEnded(found) ? iso(last?.at) : null,
    objective: typeof objective === 'string' ? objective : null,
    objectives: [],
    waitingForApproval: wait ? waitView(wait) : null,
    steps: steps.slice(0, MAX_STEPS).map((step) => stepSummary(step, history)),
    nextCursor: steps.length > MAX_STEPS ? String(MAX_STEPS) : null,
  };
}

export function stepSummary(step: StepRecord, history: History) {
  const view = viewStep(step, history);
  return {
    ...view,
    attempt: view.attempts,
    confirmed: view.status === 'succeeded',
    adapter: view.kind === 'wait' ? 'approval' : (view.agent ?? (view.simulated ? 'mock' : view.kind)),
    updatedAt: iso(step.result?.at ?? step.startedAt),
    finishedAt: iso(step.result?.at),
  };
}

/** What wfm's clients read of one step. `request` is what the step was asked. */
export function stepDetail(step: StepRecord, history: History, request: unknown) {
  const { prompt, system, skills = [], mcp = {} } = Object(request);
  const { result, model = null } = step;
  return {
    ...stepSummary(step, history),
    objective: Object(step.wait?.proposal).objective ?? prompt ?? null,
    dependsOn: predecessorsOf(step, history).map(({ key }) => key),
    config: {
      model,
      skills,
      mcps: Object.keys(Object(mcp)),
      systemPrompts: system ? [system] : [],
      contextSummary: typeof prompt === 'string' ? { type: 'string', length: prompt.length } : { type: 'none' },
    },
    lastExecution: {
      executionStatus: result ? (result.error ? 'FAILED' : 'SUCCESS') : null,
      qaAction: result && !result.error ? 'PROCEED' : null,
      feedbackReason: result?.error?.message ?? null,
    },
  };
}

export function isDecidable({ timer, kind }: Wait): boolean {
  return !timer && kind !== 'host';
}

/** Whether a system, and not a person, is to end the wait. */
export function isExternal({ kind, proposal }: Wait): boolean {
  return kind === 'signal' || (isRecord(proposal) && (proposal.validation === 'external' || 'waitsFor' in proposal));
}

function waitView(wait: Wait & { stepKey: string }) {
  const { stepKey, label, kind, hash, proposal } = wait;
  const { title = label, objective = null, outputs } = Object(proposal);
  const brief = (value: unknown) => excerpt(textOrJson(value), EXCERPT_LENGTH);
  const items = Object.entries(isRecord(outputs) ? outputs : {}).map(([name, output]) => ({
    stepKey: name,
    title: name,
    summary: brief(output),
    source: name === label ? 'current_step' : 'dependency',
  }));
  return {
    stepKey,
    label,
    hash,
    reason: kind,
    validation: isExternal(wait) ? 'external' : 'human',
    preview: { stepLabel: title, objective, summary: brief(proposal ?? label), items },
  };
}
