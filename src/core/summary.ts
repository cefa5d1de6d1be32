import type { ErrorData } from './errors.ts';
import type { Failure, RunStatus, Wait } from './events.ts';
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
  waits: (Wait & { stepKey: string })[];
}

export function summarize(runId: string, history: History, output: unknown = null): Summary {
  const { workflow, status, simulated, error = null, counts, usage, elapsedMs, failures } = history;
  const waits = [...history.waiting].map(({ key, wait }) => ({ stepKey: key, ...wait! }));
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
  };
}
