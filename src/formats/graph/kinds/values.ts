import { z } from 'zod';
import { CairnError } from '../../../core/errors.ts';
import { openEnvelope } from '../envelope.ts';
import { asText } from '../expressions.ts';
import { ATTEMPTS, duration, text } from '../fields.ts';
import { kind } from '../kind.ts';
import { record } from './record.ts';

export const value = kind({
  fields: {
    value: z.unknown().describe("The step's output."),
    envelope: z.boolean().optional().describe('The value is an envelope, which can send work back.'),
    simulated: z.boolean().optional().describe('It stands in for real work, and the run is marked as simulated.'),
    delay: duration.optional().describe('How long the work that it stands in for takes.'),
    timeout: ATTEMPTS.timeout,
  },
  run({ value: output, envelope, simulated, delay, timeout }, { label, judged }) {
    const isCheck = judged !== undefined;
    return record({ label, identity: { output, envelope, isCheck }, simulated, delay, timeout }, () =>
      envelope || isCheck ? openEnvelope(output, { isCheck }) : { output },
    );
  },
});

export const fail = kind({
  fields: { fail: text.describe('Fails with this reason. Give it an `if`.') },
  run: (step, { label }) =>
    record({ label, identity: step }, () => {
      throw new CairnError('STEP_FAILED', asText(step.fail));
    }),
});

export const halt = kind({
  fields: { halt: z.unknown().describe('Ends the graph with success. This value is the output of the step.') },
  run: (step, { label }) => record({ label, identity: step }, () => ({ output: step.halt, halts: true })),
});
