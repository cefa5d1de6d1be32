import type { Summary } from '../../core/summary.ts';
import { RUN_FIELD, STEP_FIELD } from '../find.ts';
import type { HostTask } from './dispatch.ts';
import type { Receipt } from './result.ts';
import { operation } from '../operation.ts';
import { run, START_FIELDS } from '../running.ts';

const { agent: _agent, model: _model, mock: _mock, ...PLAN_FIELDS } = START_FIELDS;

const ACTOR_FIELD = { type: 'string', description: 'Who does the work (default: your user name).' } as const;

export const plan = operation({
  summary: 'Start a workflow whose agent steps you do yourself.',
  needs: 'run',
  fields: PLAN_FIELDS,
  positional: ['workflow', 'arguments'],
  required: ['workflow'],
  handle: (input, context): Promise<Summary> => run.handle({ ...input, agent: 'host' }, context),
});

export const dispatch = operation({
  summary: 'Claim the agent steps that a run has ready for you.',
  needs: 'run',
  fields: {
    run: RUN_FIELD,
    limit: {
      type: 'integer',
      minimum: 1,
      description: "Claim at most this many (default: all that the run's concurrency allows).",
    },
    lease: { type: 'string', description: "How long each is yours, such as 10m (default: the step's timeout)." },
    token: { type: 'string', description: 'Renew the claim that has this token, and get its task again.' },
    peek: { type: 'boolean', description: 'Claim nothing, and list every open step, claimed or not.' },
    actor: ACTOR_FIELD,
  },
  positional: ['run'],
  required: ['run'],
  async handle(input, context): Promise<HostTask[]> {
    return (await import('./dispatch.ts')).dispatchTasks(input, context);
  },
});

export const result = operation({
  summary: 'Hand in the result of a step, and continue the run.',
  needs: 'run',
  fields: {
    run: RUN_FIELD,
    step: STEP_FIELD,
    file: { type: 'string', description: "The file that holds the answer (default: the task's `resultPath`)." },
    text: { type: 'string', description: 'The answer itself, in place of a file. For a step with a schema, its JSON.' },
    error: { type: 'string', description: 'Why you could not do it. The step fails.' },
    token: {
      type: 'string',
      description: 'The token of your claim. It is refused if another has taken the step over.',
    },
    actor: ACTOR_FIELD,
    wait: { type: 'boolean', description: 'Return only once the run has ended or can only wait.' },
  },
  positional: ['run', 'step', 'file'],
  required: ['run', 'step'],
  async handle(input, context): Promise<Receipt> {
    return (await import('./result.ts')).handIn(input, context);
  },
});
