import { blamedSteps, CairnError, hasCode, toErrorData } from '../../core/errors.ts';
import { Branch } from '../../engine/branch.ts';
import { record } from './kinds/record.ts';

const REASONS_SHOWN = 5;

/** One error for several, with the code and the hint of the first. */
export function someFailed(summary: string, errors: unknown[]): CairnError {
  const shown = errors.slice(0, REASONS_SHOWN).map((error) => toErrorData(error));
  const { code, hint, details } = shown[0]!;
  const message = [summary, ...shown.map((each) => each.message)].join('\n');
  return new CairnError(code, message, { hint, details, cause: new AggregateError(errors) });
}

export function loopLimit(error: unknown, bound: string): CairnError {
  return new CairnError('LOOP_LIMIT', `${bound} ${Object(error).message}`, {
    hint: 'Mend the cause or raise the limit, and resume the run.',
    cause: error,
  });
}

export function isUnblamed(error: unknown): error is CairnError {
  return hasCode(error, 'QA_REJECTED', 'QA_FAILED', 'UNTIL_UNMET', 'INVALID_OUTPUT') && blamedSteps(error).length === 0;
}

/** A resume asks that step again. Since it is on record as succeeded, the verdict on its answer gets a record too. */
export async function blameLastStep(error: CairnError, id: string): Promise<void> {
  error.stepKey = Branch.current(id).last?.key;
  if (error.code === 'UNTIL_UNMET') return;
  await record({ label: `${id}:verdict`, identity: ['verdict', error.message] }, () => Promise.reject(error)).catch(
    () => {},
  );
}
