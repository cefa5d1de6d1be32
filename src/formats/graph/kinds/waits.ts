import { z } from 'zod';
import { ask as askPerson, gate, sleep as pause, waitFor } from '../../../steps/waits.ts';
import { asText } from '../expressions.ts';
import { answerSchema, DEADLINE, duration, jsonSchema, text } from '../fields.ts';
import { kind } from '../kind.ts';

export const approve = kind({
  fields: {
    approve: z.unknown().describe('What a person decides on. The step fails on a no.'),
    files: z
      .union([text, z.array(text)])
      .optional()
      .describe('Files or folders whose exact bytes the decision covers.'),
    ...DEADLINE,
  },
  waits: true,
  async run({ approve: proposal, files = [], timeout }, { label, signal, aliases }) {
    const {
      actor,
      note = '',
      at,
    } = await gate(label, { proposal, files: [files].flat(2), timeout, signal }, { aliases });
    return { output: { actor, note, at } };
  },
});

export const ask = kind({
  fields: {
    ask: text.describe('A question for a person.'),
    choices: z
      .union([text, z.array(z.string())])
      .optional()
      .describe('The answers that it takes.'),
    schema: answerSchema,
    default: z.unknown().optional().describe('The answer if the person gives none, or if `timeout` passes.'),
    ...DEADLINE,
  },
  verbatim: ['schema'],
  waits: true,
  prepare({ choices, schema }, { report }) {
    if (choices && schema) report(['schema'], 'A question has `choices` or `schema`, and not both.', { atKey: true });
  },
  async run({ ask: question, choices, ...options }, { label, signal }) {
    return { output: await askPerson(asText(question), { ...options, choices: choices as string[], label, signal }) };
  },
});

export const wait = kind({
  fields: {
    wait: text.describe('The name of a signal to wait for. The output is its payload.'),
    schema: jsonSchema.optional().describe('A JSON Schema that the payload must fit.'),
    ...DEADLINE,
  },
  verbatim: ['schema'],
  waits: true,
  async run({ wait: name, ...options }, { label, signal }) {
    return { output: await waitFor(asText(name), { ...options, label, signal }) };
  },
});

export const sleep = kind({
  fields: { sleep: duration.describe('How long to pause, such as 30s or 2h.') },
  waits: true,
  async run({ sleep: length }, { label, signal }) {
    await pause(length, { label, signal });
    return { output: null };
  },
});
