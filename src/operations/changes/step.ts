import { join } from 'node:path';
import type { StepRecord } from '../../core/history.ts';
import { Secrets } from '../../process/secrets.ts';
import type { RunRecord } from '../../reports/record.ts';
import type { Store } from '../context.ts';
import type { Found } from '../find.ts';
import { repositoryOf } from './work.ts';

const MAX_DIFF_LENGTH = 4 * 2 ** 20;

/** What changed in a step's workspace while it ran. It is `null` where that was not measured, or git has dropped it. */
export async function diffOfStep(step: StepRecord, record: RunRecord, { journal, run }: Found, store: Store) {
  const { base, commit } = step.info.kind === 'change' ? Object(record.resultOf(step)) : ({} as Record<string, string>);
  // A state has its head before its tree.
  const treeOf = (state: string | null | undefined) => state?.split(':').at(-1);
  const [from, to] = [base ?? treeOf(step.before), commit ?? treeOf(step.result?.after)];
  if (!from || !to) return null;
  const diff = await repositoryOf(record.history, store)
    .then((repository) => repository.diff(from, to, join(journal.dirOf(run), 'objects')))
    .catch(() => null);
  if (diff === null) return null;
  const cut = diff.length > MAX_DIFF_LENGTH ? '\n[Cut short. It has more than 4 MB.]' : '';
  return new Secrets(store.env).mask(diff).slice(0, MAX_DIFF_LENGTH) + cut;
}
