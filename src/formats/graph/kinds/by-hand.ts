import { CairnError } from '../../../core/errors.ts';
import { Branch } from '../../../engine/branch.ts';
import { waitOn } from '../../../engine/wait.ts';
import { expired, performWait } from '../../../steps/waiting.ts';
import { asText } from '../expressions.ts';
import { DEADLINE, text } from '../fields.ts';
import { kind } from '../kind.ts';

const REPORT = { type: 'object', additionalProperties: false, properties: { result: {}, error: { type: 'string' } } };

export const byHand = kind({
  fields: {
    byHand: text.describe(
      'Work that is done outside the run. It is answered with { result }, or fails with { error }.',
    ),
    ...DEADLINE,
  },
  waits: true,
  async run({ byHand: work, timeout }, { label, signal }) {
    const question = asText(work);
    const output = await performWait(Branch.current('byHand'), {
      // Two steps may describe their work alike, and neither may get the other's report.
      identity: ['by hand', label, question],
      title: question,
      options: { label, signal, timeout },
      async settle(task, until) {
        const decision = await waitOn(task, { kind: 'question', label: question, schema: REPORT, until });
        if (!decision) throw expired(question);
        const { result = null, error } = Object(decision.value);
        if (error !== undefined) throw new CairnError('STEP_FAILED', error, { hint: 'A resume opens it again.' });
        return result;
      },
    });
    return { output };
  },
});
