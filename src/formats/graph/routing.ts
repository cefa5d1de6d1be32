import { blamedSteps, type CairnError, hasCode } from '../../core/errors.ts';
import { actionOf } from './envelope.ts';
import { DEFAULT_ROUNDS } from './execution.ts';
import type { Node } from './plan.ts';

export interface Route {
  /** `start` is every step that needs none, and `undefined` a rollback from one of those. */
  to: Node | 'start' | undefined;
  /** How often the node may send work back. */
  limit: number;
}

/** Where a node's failure sends work back to, if anywhere. A fault in the file itself would only happen again. */
export function routeOf({ control, goto, before }: Node, error: unknown): Route | undefined {
  if (blamedSteps(error).length === 0 || hasCode(error, 'ABORTED')) return undefined;
  const { onFailure, maxRollbacks = DEFAULT_ROUNDS - 1 } = control;
  const action = actionOf(error);
  const applies = goto && (onFailure!.only?.includes((error as CairnError).code) ?? true);
  const own = applies ? { to: goto, limit: (onFailure!.maxRounds ?? DEFAULT_ROUNDS) - 1 } : undefined;
  if (own && onFailure!.goto !== undefined) return own;
  if (action === 'ROLLBACK_PREVIOUS') return { to: before, limit: maxRollbacks };
  if (action === 'RESTART_ALL') return { to: 'start', limit: maxRollbacks };
  return own;
}
