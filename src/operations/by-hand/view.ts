import type { BoardQuery } from '../../core/board.ts';
import type { History, StepRecord } from '../../core/history.ts';
import { fromJsonText } from '../../core/result.ts';
import { BoardReader } from '../../journal/board-reader.ts';
import type { Found } from '../find.ts';
import type { ByHandDefinition, ByHandRun, ByHandStep } from './types.ts';

/** The input of a run by hand, which is all that another process needs to take it up. */
export interface Charter {
  byHand: ByHandDefinition;
  inputs?: unknown;
  task?: string;
}

export interface Opened extends Found {
  history: History;
  charter: Charter;
}

/** The board entry that says why a run was cancelled. */
export const CANCELLATION = { kind: 'message', scope: 'run', key: 'cancelled' } as const;

const MAX_REFS = 10_000;
const ENDINGS: Record<string, ByHandRun['status']> = {
  succeeded: 'completed',
  failed: 'failed',
  cancelled: 'cancelled',
};
const CATEGORIES: Record<string, ByHandRun['status_category']> = {
  succeeded: 'done',
  cancelled: 'done',
  failed: 'blocked',
};

export function viewRun(opened: Opened): ByHandRun {
  const { journal, run, history, charter } = opened;
  const { byHand: definition, inputs = null, task } = charter;
  const records = recordsOf(history);
  const steps = definition.steps.map(({ step_id: id }) => viewStep(id, records.get(id), opened));
  const ready = definition.steps.filter((_, index) => steps[index]!.status === 'ready');

  const board = new BoardReader(journal.database, { run });
  const refs = (kind: 'handoff' | 'artifact') => {
    const queries: BoardQuery[] = [{ scope: 'run' }, { about: task ? [run.id, task] : run.id }];
    const found = queries.flatMap((query) => board.versions({ ...query, kind, limit: MAX_REFS }));
    return [...new Set(found.sort((a, b) => a.born - b.born).map(({ id }) => id))];
  };
  const error =
    history.status === 'cancelled'
      ? board.read(CANCELLATION).at(0)?.text
      : (steps.find(({ status }) => status === 'failed')?.error ?? history.error?.message);
  return {
    wf_id: run.id,
    workflow_name: definition.name,
    workflow_version: definition.version?.toString() ?? null,
    status: ENDINGS[history.status] ?? statusAt(ready[0]?.step_type ?? ''),
    status_category: CATEGORIES[history.status] ?? 'active',
    steps,
    ready_steps: ready.map((step) => step.step_id),
    current_step_id: ready[0]?.step_id ?? null,
    inputs,
    task_id: task ?? null,
    handoff_refs: refs('handoff'),
    artifact_refs: refs('artifact'),
    error: error ?? null,
    created_at: new Date(run.createdAt).toISOString(),
  };
}

/** By the id of their step. */
export function recordsOf({ steps }: History): Map<string, StepRecord> {
  return new Map([...steps.values()].map((record) => [record.info.label, record]));
}

function viewStep(id: string, record: StepRecord | undefined, { journal, history }: Opened): ByHandStep {
  const { attempts = 0, result } = record ?? {};
  if (!result) return { step_id: id, status: record && history.waiting.has(record) ? 'ready' : 'pending', attempts };
  const common = { step_id: id, attempts, completed_at: new Date(result.at).toISOString() };
  if (result.error) return { ...common, status: 'failed', error: result.error.message };
  return { ...common, status: 'completed', result: fromJsonText(journal.value(result.seq)) };
}

function statusAt(stepType: string): ByHandRun['status'] {
  if (stepType === 'prompt_user') return 'waiting_input';
  return stepType.startsWith('wait_for_') ? 'waiting_dependency' : 'running';
}
