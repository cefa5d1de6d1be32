import { z } from 'zod';
import { call as callChild } from '../../../steps/call.ts';
import { text } from '../fields.ts';
import { kind } from '../kind.ts';

export const call = kind({
  fields: {
    call: text.describe('Another workflow, by a path from this file or by its name.'),
    with: z.unknown().optional().describe('Its input.'),
  },
  verbatim: ['call'],
  prepare: (step, { addChild }) => addChild('call', step.call),
  async run({ call: reference, with: input }, { children }) {
    return { output: (await callChild(children.get(reference)!, input)) ?? null };
  },
});
