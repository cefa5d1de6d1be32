import { text, texts, WORKFLOW_FIELD } from '../fields.ts';
import { OPTION_FIELDS } from '../running.ts';

export const JOB_FIELDS = {
  workflow: WORKFLOW_FIELD,
  arguments: texts('Its inputs as `--NAME VALUE`.'),
  prompt: text('In place of a workflow: what to ask one agent.'),
  id: text('What to call it, and how the ids of its runs begin (default: a random one).'),
  input: { description: "The workflow's input." },
  ...OPTION_FIELDS,
} as const;

export const LIMIT_FIELD = { type: 'integer', minimum: 1, description: 'How many to list (default 50).' } as const;
