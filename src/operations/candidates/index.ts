import type { Summary } from '../../core/summary.ts';
import { texts } from '../fields.ts';
import { RUN_FIELD } from '../find.ts';
import { operation } from '../operation.ts';

const FIELDS = {
  run: RUN_FIELD,
  candidate: { type: 'string', description: 'Its name, or its number in `cairn candidate list`.' },
  step: { type: 'string', description: 'The choice, by key or label, if several are open.' },
  actor: { type: 'string', description: 'Who judges (default: your user name).' },
} as const;

const work = () => import('./work.ts');

export const candidateList = operation({
  summary: "List a run's candidates, with their scores and which was selected.",
  needs: 'read',
  fields: { run: RUN_FIELD },
  positional: ['run'],
  required: ['run'],
  handle: async ({ run }, context) => (await work()).list(run, context),
});

export const candidateScore = operation({
  summary: 'Score a candidate of a run that waits for a person to select one.',
  needs: 'approve',
  fields: {
    ...FIELDS,
    score: texts('CRITERION=N from 0 to 10, once for each criterion. A bare N is for all the others.'),
    rationale: { type: 'string', description: 'Why it gets these scores.' },
  },
  positional: ['run', 'candidate'],
  required: ['run', 'candidate', 'score', 'rationale'],
  handle: async (input, context) => (await work()).score(input, context),
});

export const candidateSelect = operation({
  summary: 'Select a candidate, or with no name the one with the best score, and continue the run.',
  needs: 'approve',
  fields: {
    ...FIELDS,
    reason: { type: 'string', description: 'Why this one. It may be left out for the one with the best score.' },
    wait: { type: 'boolean', description: 'Continue the run in the foreground.' },
    continue: { type: 'boolean', description: 'Continue the run (default: in the background).' },
  },
  positional: ['run', 'candidate'],
  required: ['run'],
  handle: async (input, context): Promise<Summary> => (await work()).select(input, context),
});
