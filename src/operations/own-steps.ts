import { CairnError } from '../core/errors.ts';
import { Branch } from '../engine/branch.ts';
import type { Run } from '../journal/journal.ts';
import type { Store } from './context.ts';

/** A wait is there so that someone outside the run has a say. */
export async function refuseOwnSteps({ id, owner }: Run, { env }: Store): Promise<void> {
  const isBelowOwner = async () =>
    owner?.dedicated && (await import('../process/ancestry.ts')).ancestorPids().includes(owner.pid);
  if (!Branch.isInRun && !env.CAIRN_STEP && env.CAIRN_RUN !== id && !(await isBelowOwner())) return;
  throw notForSteps('settle a wait');
}

export function notForSteps(action: string): CairnError {
  return new CairnError('NOT_ALLOWED', `A step cannot ${action}.`, {
    hint: 'Ask the person who runs the workflow to give this command.',
  });
}
