import type { Commands } from '../commands.ts';
import { outcome } from '../summary.ts';
import { sendable } from './serving.ts';

const decision = { ...outcome, drives: true };

export const decisionCommands: Commands<'approve' | 'reject' | 'answer' | 'signal' | 'reconcile'> = {
  approve: {
    ...sendable.approve,
    ...decision,
    examples: ['approve last', "approve nightly --step deploy --note 'Looks right' --wait", 'approve last --all'],
  },
  reject: { ...sendable.reject, ...decision, examples: ["reject last --note 'Keep the old API'"] },
  answer: { ...decision, examples: ['answer last staging', 'answer last --step region --value answer.json'] },
  signal: { ...decision, examples: [`signal nightly ci-done '{"passed":true}'`] },
  reconcile: { ...decision, examples: ['reconcile last --retry', `reconcile last publish --done --result '{"id":7}'`] },
};
