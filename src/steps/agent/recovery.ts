import type { ErrorData } from '../../core/errors.ts';
import { backOff } from '../../engine/back-off.ts';
import type { Recovery } from '../../engine/effect.ts';
import type { AgentOptions } from './options.ts';

const DEFAULT_REPAIRS = 3;
const FIRST_PAUSE_MS = 1_000;
const MAX_RETRY_AFTER_MS = 5 * 60_000;

/** How often each kind of failure is tried again when the step does not say. Any other kind is not. */
const DEFAULT_RETRIES: Record<string, number> = { AGENT_RATE_LIMIT: 6, AGENT_TRANSIENT: 2, STALLED: 1 };

/** These say something about the agent and nothing about the step. */
const NOT_THE_STEPS_FAULT = ['AGENT_AUTH', 'AGENT_MISSING', 'AGENT_QUOTA', 'AGENT_SESSION_LOST'];

/** The same request would get the same answer. */
const HOPELESS = ['AGENT_CONTEXT_OVERFLOW', 'AGENT_REFUSED', 'UNSUPPORTED_OPTION'];

const isRepairable = (code: string) => code === 'INVALID_OUTPUT' || code === 'CHECK_FAILED';

/** What to do on the same agent after `error`, given its earlier failures at this step. */
export function recoveryFrom(error: ErrorData, earlier: ErrorData[], options: AgentOptions): Recovery | undefined {
  const { code, details } = error;
  // A quota can end a turn in the middle of its work.
  if (options.once && code === 'AGENT_QUOTA') return undefined;
  if (NOT_THE_STEPS_FAULT.includes(code)) return { afterMs: 0, free: true };
  if (HOPELESS.includes(code)) return undefined;
  const count = (matches: (code: string) => boolean) => earlier.filter((failure) => matches(failure.code)).length;
  if (isRepairable(code)) {
    return count(isRepairable) < (options.repairs ?? DEFAULT_REPAIRS) ? { afterMs: 0 } : undefined;
  }

  const retries = options.once ? 0 : options.retries;
  const pauses = { delay: FIRST_PAUSE_MS, ...options.backOff };
  const recovery =
    retries === undefined
      ? backOff(
          count((other) => other === code),
          DEFAULT_RETRIES[code] ?? 0,
          pauses,
        )
      : backOff(
          count((other) => !isRepairable(other)),
          retries,
          pauses,
        );
  const askedMs = Math.min(Number(details?.retryAfterMs ?? 0), MAX_RETRY_AFTER_MS);
  return recovery && { afterMs: Math.max(recovery.afterMs, askedMs) };
}
