import { CairnError } from '../core/errors.ts';
import type { Summary } from '../core/summary.ts';
import { RUN_FIELD } from './find.ts';
import { operation } from './operation.ts';

const DECISION_FIELDS = {
  run: RUN_FIELD,
  step: { type: 'string', description: 'The wait, by key or label, if several are open.' },
  hash: { type: 'string', description: 'Refuse unless the wait still has this hash.' },
  actor: { type: 'string', description: 'Who decides (default: your user name).' },
  note: { type: 'string', description: 'Why, for the record.' },
  wait: { type: 'boolean', description: 'Continue the run in the foreground.' },
  continue: { type: 'boolean', description: 'Continue the run (default: in the background).' },
} as const;

export const reconcile = operation({
  summary: 'Say what became of a `once` step that must not simply be run again.',
  fields: {
    ...DECISION_FIELDS,
    done: { type: 'boolean', description: 'It took effect: go on without running it.' },
    retry: { type: 'boolean', description: 'It did not: run it.' },
    result: { description: 'With `done`, the result that the workflow gets.' },
  },
  positional: ['run', 'step'],
  required: ['run'],
  async handle({ done = false, retry = false, result, ...settlement }, context): Promise<Summary> {
    if (done === retry || (retry && result !== undefined)) {
      throw new CairnError('BAD_USAGE', 'Say whether the step took effect.', {
        hint: 'Give either `--done`, with `--result JSON` if it has one, or `--retry`.',
      });
    }
    const { checkValue, settle } = await import('./settle.ts');
    return settle(
      {
        ...settlement,
        kinds: ['reconcile'],
        decide: async (wait) =>
          done ? { choice: 'done', value: await checkValue(wait, result) } : { choice: 'retry' },
      },
      context,
    );
  },
});
