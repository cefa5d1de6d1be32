import type { ErrorData } from './errors.ts';
import type { Claim, Failure, RunStatus, Wait } from './events.ts';
import type { History } from './history.ts';
import type { Usage } from './usage.ts';

export interface Summary<Output = unknown> {
  runId: string;
  workflow: string;
  status: RunStatus;
  simulated: boolean;
  output: Output | null;
  error: ErrorData | null;
  /** Each step of the latest pass counts once. */
  counts: { ran: number; reused: number; failed: number };
  /** Of all passes. */
  usage: Usage;
  elapsedMs: number;
  failures: Failure[];
  /** `claim` says which host has taken a step. */
  waits: (Wait & { stepKey: string; claim?: Omit<Claim, 'id'> })[];
  groups: Group[];
}

/** The steps of the latest pass in one phase or, for those that have none, of one kind. */
export interface Group {
  phase: string | null;
  kind: string | null;
  steps: number;
  succeeded: number;
  failed: number;
  waiting: number;
  running: number;
}

export function summarize(runId: string, history: History, output: unknown = null): Summary {
  const { workflow, status, simulated, error = null, counts, usage, elapsedMs, failures } = history;
  const waits = [...history.waiting].map(({ key, wait, claim }) => ({
    stepKey: key,
    ...wait!,
    ...(claim && { claim: { actor: claim.actor, until: claim.until } }),
  }));
  return {
    runId,
    workflow,
    status,
    simulated,
    output,
    error,
    counts: { ...counts },
    usage,
    elapsedMs,
    failures,
    waits,
    groups: groupsOf(history),
  };
}

function groupsOf(history: History): Group[] {
  const groups = new Map<string, Group>();
  for (const step of history.steps.values()) {
    if (step.seenPass !== history.pass) continue;
    const { phase = null, kind } = step.info;
    const name = phase === null ? kind : `:${phase}`;
    let group = groups.get(name);
    if (!group) {
      group = { phase, kind: phase === null ? kind : null, steps: 0, succeeded: 0, failed: 0, waiting: 0, running: 0 };
      groups.set(name, group);
    }
    group.steps += 1;
    if (step.result) group[step.result.error ? 'failed' : 'succeeded'] += 1;
    else if (history.waiting.has(step)) group.waiting += 1;
    else if (step.running && history.status === 'running') group.running += 1;
  }
  return [...groups.values()];
}

/** Whether the workflow came to its end, and so has an output. */
export function hasReturned(status: RunStatus): boolean {
  return status === 'succeeded' || status === 'partial';
}
