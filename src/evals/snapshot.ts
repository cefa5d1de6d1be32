import { CairnError, type ErrorData } from '../core/errors.ts';
import type { RunOptions, RunStatus, StepInfo } from '../core/events.ts';
import type { History, StepRecord } from '../core/history.ts';
import { locations } from '../core/key.ts';
import { fromJsonText } from '../core/result.ts';
import { parseJson } from '../formats/json.ts';
import type { Journal, Run } from '../journal/journal.ts';
import { currentSteps } from '../reports/step-view.ts';
import { readText } from '../workspace/text-file.ts';

const FORMAT = 1;
const PROJECT = '<project>';
/** Where a text holds the mark itself, as every pom.xml does, it is stored with one underscore more. */
const MARKS = /<project(_*)>/g;
const MAX_BYTES = 256 * 1024 * 1024;

/** A run's answers, in a file to commit. It has no time or path in it that would differ on another machine. */
export interface Snapshot extends Ending {
  cairnSnapshot: number;
  workflow: string;
  /** The run's id, which paths, refs and prompts may hold. */
  run: string;
  options: RunOptions;
  input?: unknown;
  /** In the order in which they finished. */
  steps: RecordedStep[];
}

export interface Ending {
  status: RunStatus;
  output: unknown;
  error: string | null;
}

export interface RecordedStep {
  label: string;
  kind: string;
  request?: unknown;
  limits?: Limits;
  result?: unknown;
  error?: ErrorData;
  /** The workflow ended without it. */
  unfinished?: true;
  /** What a replay needs besides, and a reader does not. */
  key: string;
  /** The key of a step whose result it waited for. */
  follows?: string;
  simulated?: boolean;
  slot?: string;
  lineage?: string;
  state?: { from: string; after?: string | null };
  outputTokens?: number;
}

type Limits = Pick<StepInfo, 'timeout' | 'retries' | 'once'>;

export function takeSnapshot(journal: Journal, run: Run, history: History, file: string): string {
  const valueAt = (seq: number | undefined) => (seq === undefined ? undefined : fromJsonText(journal.value(seq)));
  const toRecorded = ({ key, info, requestSeq, result, usage }: StepRecord): RecordedStep => ({
    label: info.label,
    kind: info.kind,
    request: valueAt(requestSeq),
    limits: limitsOf(info),
    result: valueAt(result?.seq),
    error: result?.error && { ...result.error, place: undefined },
    unfinished: result ? undefined : true,
    key,
    follows: firstAwaited(info, history),
    simulated: info.simulated,
    slot: info.slot,
    lineage: info.lineage,
    state: info.from === undefined ? undefined : { from: info.from, after: result?.after },
    outputTokens: usage?.outputTokens,
  });

  const steps = currentSteps(history).filter(({ seenPass }) => seenPass === history.pass);
  const { cwd, mock, budget } = history.options;
  // Whether the default agent is simulated is part of each key, and must not depend on where the replay runs.
  const isDefaultSimulated = steps.some(
    ({ info, requestSeq, wait }) =>
      info.simulated && (info.kind === 'agent' ? !Object(valueAt(requestSeq)).using : wait && wait.kind !== 'board'),
  );
  const snapshot: Snapshot = {
    cairnSnapshot: FORMAT,
    workflow: file,
    run: run.id,
    options: { cwd, mock, budget, agent: isDefaultSimulated ? 'mock' : 'claude' },
    input: valueAt(history.created!.seq),
    status: history.status,
    output: fromJsonText(journal.lastOutput(run)) ?? null,
    error: history.error?.message ?? null,
    steps: steps.sort((a, b) => (a.result?.seq ?? Infinity) - (b.result?.seq ?? Infinity) || 0).map(toRecorded),
  };
  const roots = locations([...history.roots]);
  const portable = (_key: string, value: unknown) =>
    typeof value === 'string' ? value.replace(MARKS, '<project$1_>').replace(roots, PROJECT) : value;
  return `${JSON.stringify(snapshot, portable, 2)}\n`;
}

export function readSnapshot(file: string, root: string): Snapshot {
  const text = readText(file, MAX_BYTES).replace(MARKS, (mark) =>
    mark === PROJECT ? JSON.stringify(root).slice(1, -1) : mark.replace('_', ''),
  );
  const snapshot: Snapshot = Object(parseJson(text, file));
  if (snapshot.cairnSnapshot > FORMAT) {
    throw new CairnError('INVALID_SUITE', `${file} has format ${snapshot.cairnSnapshot}, from a newer Cairn.`, {
      hint: 'Upgrade Cairn.',
    });
  }
  const isStep = (step: RecordedStep) =>
    [step?.key, step?.label, step?.kind].every((field) => typeof field === 'string');
  if (
    snapshot.cairnSnapshot === FORMAT &&
    typeof snapshot.workflow === 'string' &&
    typeof snapshot.run === 'string' &&
    Array.isArray(snapshot.steps) &&
    snapshot.steps.every(isStep)
  )
    return snapshot;
  throw new CairnError('INVALID_SUITE', `${file} is not a snapshot.`, {
    hint: 'Restore it, or write it anew with `cairn eval snapshot RUN --id SUITE --overwrite`.',
  });
}

export function limitsOf({ timeout, retries, once }: StepInfo): Limits {
  // JSON has no Infinity, which is the same as no timeout.
  return { timeout: timeout === Infinity ? undefined : (timeout ?? undefined), retries, once };
}

/** Of several results that came together, only the first is sure to have been waited for. */
function firstAwaited({ follows, joins = [] }: StepInfo, { steps }: History): string | undefined {
  if (typeof joins === 'string') return undefined;
  const seqOf = (key?: string) => steps.get(key!)?.result?.seq ?? Infinity;
  return joins.reduce((first, key) => (seqOf(key) < seqOf(first) ? key : first), follows);
}
