import { badUsage } from '../core/errors.ts';
import type { Wait } from '../core/events.ts';
import type { Summary } from '../core/summary.ts';
import { RUN_FIELD } from './find.ts';
import { operation } from './operation.ts';

const SIGNATURE_FIELDS = {
  run: RUN_FIELD,
  actor: { type: 'string', description: 'Who decides (default: your user name).' },
  note: { type: 'string', description: 'Why, for the record.' },
  wait: { type: 'boolean', description: 'Continue the run in the foreground.' },
  continue: { type: 'boolean', description: 'Continue the run (default: in the background).' },
} as const;

const DECISION_FIELDS = {
  ...SIGNATURE_FIELDS,
  step: { type: 'string', description: 'The wait, by key or label, if several are open.' },
  hash: { type: 'string', description: 'Refuse unless the wait still has this hash.' },
} as const;

const settling = () => import('./settle.ts');

export const approve = operation({
  summary: 'Say yes to a gate, raise a budget to its estimate, or try a limited agent now.',
  needs: 'approve',
  fields: { ...DECISION_FIELDS, all: { type: 'boolean', description: 'Every gate that is open now.' } },
  positional: ['run', 'step'],
  required: ['run'],
  async handle(input, context): Promise<Summary> {
    const kinds = input.all ? ['gate'] : ['gate', 'budget', 'quota'];
    return (await settling()).settle(
      { ...input, kinds, via: input.all ? '--all' : undefined, decide: () => ({ choice: 'approve' }) },
      context,
    );
  },
});

export const reject = operation({
  summary: 'Say no to a gate or a budget. The workflow gets your note.',
  needs: 'approve',
  fields: DECISION_FIELDS,
  positional: ['run', 'step'],
  required: ['run'],
  async handle(input, context): Promise<Summary> {
    return (await settling()).settle(
      { ...input, kinds: ['gate', 'budget'], decide: () => ({ choice: 'reject' }) },
      context,
    );
  },
});

export const answer = operation({
  summary: 'Answer a question.',
  needs: 'approve',
  fields: {
    ...DECISION_FIELDS,
    text: {
      type: 'string',
      description: 'The answer as you would type it: a text, a choice or JSON. Without one, the default.',
    },
    value: { description: 'The answer as data, in place of the text.' },
  },
  positional: ['run', 'text'],
  required: ['run'],
  async handle({ text, value, ...input }, context): Promise<Summary> {
    const [{ checkValue, readTyped }, { settle }] = await Promise.all([import('./answers.ts'), settling()]);
    const decide = async (wait: Wait) => ({
      value: await (text === undefined ? checkValue(wait, value) : readTyped(wait, text)),
    });
    return settle({ ...input, kinds: ['question'], decide }, context);
  },
});

export const signal = operation({
  summary: 'Send a run a signal. It is kept until a step waits for it.',
  needs: 'run',
  fields: {
    ...SIGNATURE_FIELDS,
    name: { type: 'string', description: 'The name that the workflow gave to waitFor().' },
    payload: { description: 'What waitFor() gives: JSON, a file or a text.' },
  },
  positional: ['run', 'name', 'payload'],
  required: ['run', 'name'],
  async handle({ run, name, payload, ...options }, context): Promise<Summary> {
    return (await settling()).sendSignal(run, name, payload, options, context);
  },
});

export const reconcile = operation({
  summary: 'Say what became of a `once` step that must not simply be run again.',
  needs: 'approve',
  fields: {
    ...DECISION_FIELDS,
    done: { type: 'boolean', description: 'It took effect: go on without running it.' },
    retry: { type: 'boolean', description: 'It did not: run it.' },
    result: { description: 'With `done`, the result that the workflow gets.' },
  },
  positional: ['run', 'step'],
  required: ['run'],
  async handle({ done = false, retry = false, result, ...settlement }, context): Promise<Summary> {
    if (done === retry || (retry && result !== undefined))
      throw badUsage(
        'Say whether the step took effect.',
        'Give either `--done`, with `--result JSON` if it has one, or `--retry`.',
      );
    const [{ checkValue }, { settle }] = await Promise.all([import('./answers.ts'), settling()]);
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
