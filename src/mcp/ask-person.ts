import {
  CLIENT_CAPABILITIES_META_KEY,
  type ElicitRequestFormParams,
  inputRequired,
  inputResponse,
} from '@modelcontextprotocol/server';
import { CairnError } from '../core/errors.ts';
import { readTyped } from '../operations/answers.ts';
import { briefSummaryOf, findRun, RUN_FIELD } from '../operations/find.ts';
import { execute, operation } from '../operations/operation.ts';
import { settle } from '../operations/settle.ts';
import { advice, type OpenWait, proposalText } from '../reports/waits.ts';
import type { Call, Tool } from './tool.ts';

const ASKABLE = ['gate', 'budget', 'question'];
/** A person must see all that their yes covers, and a dialog is no place for more than this. */
const MAX_MESSAGE_LENGTH = 10_000;

const findWait = operation({
  summary:
    "Put a run's gate, question or budget to the person, and continue the run with their decision. You cannot decide " +
    'it yourself. If they cannot be asked here, it gives `commands`: show those to the person, and do not run them.',
  fields: {
    run: RUN_FIELD,
    step: { type: 'string', description: 'The wait, by key or label (default: the first that is open).' },
  },
  required: ['run'],
  async handle({ run, step }, { store }) {
    const { runId, waits } = briefSummaryOf(await findRun(store, run));
    const wait = waits.find(
      ({ kind, timer, stepKey, label }) => kind !== 'host' && (step ? [stepKey, label].includes(step) : !timer),
    );
    if (wait) return { runId, wait };
    throw new CairnError('NO_WAIT', `Run ${runId} has no such wait for a person.`, {
      hint: 'The tool status shows what it waits for.',
    });
  },
});

/** The decision comes from the client's own dialog, which the model cannot fill in. */
export const askPerson: Tool = {
  description: findWait.summary,
  fields: findWait.fields,
  required: findWait.required,
  annotations: { readOnlyHint: false, destructiveHint: false },
  async call(input, call) {
    const { store, request } = call;
    const found = await execute('ask_person', findWait, input, { store });
    const { runId, wait } = found as Awaited<ReturnType<typeof findWait.handle>>;
    const unsettled = (reason: string) => ({ runId, settled: false, reason, wait, commands: advice(runId, wait) });
    const message = [`Run ${runId} waits for you: ${wait.label}`, proposalText(wait)].filter(Boolean).join('\n\n');
    if (!ASKABLE.includes(wait.kind)) return unsettled(`A wait of the kind ${wait.kind} is settled by a command.`);
    if (!canElicit(call)) return unsettled('This client cannot ask the person.');
    if (message.length > MAX_MESSAGE_LENGTH) return unsettled('It shows more than a dialog can hold.');

    // Filed under the hash, so that an answer to what has since changed is no answer.
    const response = inputResponse(request.inputResponses, wait.hash);
    if (response.kind !== 'elicit') {
      const files = wait.files ? `\n\nIt also covers these files: ${Object.keys(wait.files).join(', ')}` : '';
      const question = inputRequired.elicit({ message: message + files, requestedSchema: formOf(wait) });
      return inputRequired({ inputRequests: { [wait.hash]: question } });
    }
    const { answer, note } = response.content ?? {};
    const isAnswer = typeof answer === 'string' && (wait.kind === 'question' || wait.choices.includes(answer));
    if (response.action !== 'accept' || !isAnswer) return unsettled('The person did not decide.');
    const summary = await settle(
      {
        run: runId,
        step: wait.stepKey,
        hash: wait.hash,
        kinds: [wait.kind],
        via: 'elicitation',
        note: typeof note === 'string' && note !== '' ? note : undefined,
        decide: async (open) =>
          open.kind === 'question' ? { value: await readTyped(open, answer) } : { choice: answer },
      },
      { store, signal: request.signal },
    );
    return { settled: true, answer, note, ...summary };
  },
};

/** Newer clients say what they can do with each request, and older ones once. */
function canElicit({ server, request }: Call): boolean {
  const { elicitation } = Object(
    Object(request.envelope)[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities(),
  );
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

function formOf({ kind, choices, schema }: OpenWait): ElicitRequestFormParams['requestedSchema'] {
  const description = schema === null ? undefined : `A text, or JSON, that fits ${JSON.stringify(schema)}`;
  return {
    type: 'object',
    properties: {
      answer:
        choices.length > 0
          ? { type: 'string', title: 'Answer', enum: choices }
          : { type: 'string', title: 'Answer', description },
      ...(kind !== 'question' && { note: { type: 'string', title: 'Note', description: 'Why, for the record.' } }),
    },
    required: ['answer'],
  };
}
