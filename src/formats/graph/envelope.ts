import { CairnError, hasCode } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import type { JsonSchema } from '../../core/schema/types.ts';
import { show } from '../../core/schema/values.ts';
import { asText } from './expressions.ts';

const STATUSES = ['SUCCESS', 'QA_REJECTED', 'FAILED', 'YIELD_EXTERNAL'];
const ACTIONS = ['PROCEED', 'RETRY_CURRENT', 'ROLLBACK_PREVIOUS', 'RESTART_ALL'] as const;

export type QaAction = (typeof ACTIONS)[number];

export interface Accepted {
  output: unknown;
  /** Why the step waits for the outside before it counts as done. */
  yields?: string;
}

export const ENVELOPE_GUIDE = [
  'Set execution_status to SUCCESS if the work is right, to QA_REJECTED if it must be done again,',
  'to FAILED if it cannot be done, or to YIELD_EXTERNAL if something outside must happen first.',
  'With SUCCESS, qa_routing.action is PROCEED. With QA_REJECTED it is RETRY_CURRENT (this step again),',
  'ROLLBACK_PREVIOUS (the step before it) or RESTART_ALL, and qa_routing.feedback_reason says exactly what to change.',
].join(' ');

export function envelopeSchema(payload?: JsonSchema): JsonSchema {
  return {
    type: 'object',
    required: ['execution_status', ...(payload ? ['mutated_payload'] : [])],
    properties: {
      execution_status: { type: 'string', enum: STATUSES },
      qa_routing: {
        type: 'object',
        properties: { action: { type: 'string', enum: ACTIONS }, feedback_reason: { type: 'string' } },
      },
      ...(payload && { mutated_payload: payload }),
    },
    // References in the payload's schema start from the root.
    ...(payload?.$defs !== undefined && { $defs: payload.$defs }),
  };
}

/**
 * Gives what an envelope accepts, and throws `QA_REJECTED` or `QA_FAILED` for the rest.
 * A checker accepts only with both SUCCESS and PROCEED, and cannot yield.
 */
export function openEnvelope(envelope: unknown, { isCheck = false } = {}): Accepted {
  if (!isRecord(envelope)) throw failed(`The answer is no envelope, but ${show(envelope)}.`);
  const routing = isRecord(envelope.qa_routing) ? envelope.qa_routing : {};
  const status = envelope.execution_status ?? 'SUCCESS';
  const action = (routing.action ?? 'PROCEED') as QaAction;
  const reason = asText(routing.feedback_reason);
  if (!STATUSES.includes(status as string)) throw failed(`The envelope has the unknown status ${show(status)}.`);
  if (!ACTIONS.includes(action)) throw failed(`The envelope has the unknown action ${show(action)}.`);
  if (status === 'FAILED' || (isCheck && status === 'YIELD_EXTERNAL'))
    throw failed(`The ${isCheck ? 'check' : 'step'} failed${reason ? `: ${reason}` : '.'}`);
  if (status === 'QA_REJECTED' || (isCheck && action !== 'PROCEED')) throw rejection(action, reason);
  return { output: envelope.mutated_payload ?? {}, yields: status === 'YIELD_EXTERNAL' ? reason : undefined };
}

export function isEnvelope(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && 'execution_status' in value;
}

/** The JSON that a text is or ends in, or else its last fenced block, after which an agent may well add a remark. */
export function trailingJson(text: string): unknown {
  const whole = text.trim();
  const lastOpening = Math.max(whole.lastIndexOf('\n{'), whole.lastIndexOf('\n['));
  const fenced = whole.split(/^ *```\w* *$/m).at(-2) ?? '';
  for (const candidate of [whole, whole.slice(whole.lastIndexOf('\n') + 1), whole.slice(lastOpening + 1), fenced]) {
    try {
      return JSON.parse(candidate);
    } catch {
      continue;
    }
  }
  return undefined;
}

export function rejection(action: QaAction, reason: string, cause?: unknown): CairnError {
  const message = `The work was rejected${reason ? `: ${reason}` : ', with no reason given.'}`;
  return new CairnError('QA_REJECTED', message, { details: { action }, cause });
}

export function actionOf(error: unknown): QaAction | undefined {
  return hasCode(error, 'QA_REJECTED') ? Object(error).details?.action : undefined;
}

function failed(message: string): CairnError {
  return new CairnError('QA_FAILED', message);
}
