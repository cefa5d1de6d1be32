import type { Summary } from '../../core/summary.ts';
import { texts } from '../fields.ts';
import { RUN_FIELD, STEP_FIELD } from '../find.ts';
import { operation } from '../operation.ts';
import { DETACH_FIELD, OPTION_FIELDS } from '../running.ts';

export const TOPOLOGIES = {
  'map-reduce': 'Splits a task, has an agent work on each part, and joins the results.',
  debate: 'Has sides argue a question in rounds that see each other, and a chair answer it.',
  'judge-panel': 'Has independent judges score something against criteria, each with a rationale.',
};

const SHAPE_FIELDS = {
  name: {
    type: 'string',
    enum: ['map-reduce', 'debate', 'judge-panel'],
    description: 'map-reduce, debate or judge-panel.',
  },
  members: { type: 'integer', minimum: 2, description: 'How many parts, sides or judges (default 4, 2 and 3).' },
  using: texts('The agent of one side or judge. Give it once for each.'),
  rounds: { type: 'integer', minimum: 1, description: 'For a debate: how many rounds (default 2).' },
  criterion: texts('For a panel: something to score.'),
} as const;

export const TASK_FIELDS = {
  ...SHAPE_FIELDS,
  task: { type: 'string', description: 'The task, the question, or what is to be judged.' },
  item: texts('For map-reduce: one part. Without any, an agent splits the task.'),
  run: { ...RUN_FIELD, description: 'With `step`: the earlier run (default: the last).' },
  step: { ...STEP_FIELD, description: 'Work on the result of this step of an earlier run.' },
} as const;

const work = () => import('./work.ts');

export const topologyList = operation({
  summary: 'List the teams of agents that run with no workflow file.',
  needs: 'read',
  fields: {},
  handle: async () => Object.entries(TOPOLOGIES).map(([name, description]) => ({ name, description })),
});

export const topologyShow = operation({
  summary: 'Print a topology as a graph, which you can save and change.',
  needs: 'read',
  fields: SHAPE_FIELDS,
  positional: ['name'],
  required: ['name'],
  handle: async (input) => (await work()).show(input),
});

export const topologyValidate = operation({
  summary: 'Check what `topology apply` would run, and count its agent calls. Nothing runs.',
  needs: 'read',
  fields: TASK_FIELDS,
  positional: ['name', 'task'],
  required: ['name'],
  handle: async (input, context) => (await work()).validate(input, context),
});

export const topologyApply = operation({
  summary: 'Run a topology on a task, or on a step of an earlier run.',
  needs: 'run',
  fields: {
    ...TASK_FIELDS,
    id: { type: 'string', description: 'The id of the new run (default: a random one).' },
    ...OPTION_FIELDS,
    detach: DETACH_FIELD,
  },
  positional: ['name', 'task'],
  required: ['name'],
  handle: async (input, context): Promise<Summary> => (await work()).apply(input, context),
});
