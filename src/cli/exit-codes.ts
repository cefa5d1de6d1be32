import type { RunStatus } from '../core/events.ts';
import type { Summary } from '../core/summary.ts';

export const BAD_USAGE = 2;
/** As `timeout` exits, so that a shell script never goes on from a run that is not over. */
export const TIMED_OUT = 124;
export const INTERRUPTED = 130;

const EXIT_CODES: Record<RunStatus, number> = {
  succeeded: 0,
  running: 0,
  failed: 1,
  partial: 3,
  waiting: 4,
  interrupted: INTERRUPTED,
  cancelled: INTERRUPTED,
};

/** Faults in the workflow's text or setting that only show once it runs. */
const USAGE_CODES = [
  'UNKNOWN_AGENT',
  'UNKNOWN_WORKFLOW',
  'UNKNOWN_SKILL',
  'AGENT_MISSING',
  'INVALID_OPTION',
  'INVALID_SCHEMA',
  'UNSUPPORTED_OPTION',
];

export function exitCodeOf({ status, error, counts }: Summary): number {
  const nothingRan = counts.ran + counts.reused + counts.failed === 0;
  return status === 'failed' && nothingRan && USAGE_CODES.includes(error!.code) ? BAD_USAGE : EXIT_CODES[status];
}
