import { texts } from '../fields.ts';
import { operation } from '../operation.ts';
import { JOB_FIELDS, LIMIT_FIELD } from '../triggers/fields.ts';

export const EVENT_FIELDS = {
  kind: { type: 'string', enum: ['api', 'github'], description: 'Who sends the events (default api).' },
  event: texts('Take only this event, such as push or pull_request.opened.'),
  match: texts('Take only payloads with this value, as PATH=VALUE.'),
  map: texts("Give the workflow's input NAME a value of the payload, as NAME=PATH."),
  secretEnv: { type: 'string', description: 'The variable that holds the signing secret (default: a new secret).' },
} as const;

const ROUTINE_FIELD = { type: 'string', description: 'The id of the routine.' } as const;

const work = () => import('./work.ts');

export const routineOperations = {
  routineCreate: operation({
    summary: 'Start a workflow or a prompt for each signed event that matches.',
    needs: 'run',
    fields: { ...EVENT_FIELDS, ...JOB_FIELDS },
    positional: ['workflow', 'arguments'],
    handle: async (input, context) => (await work()).create(input, context),
  }),
  routineList: operation({
    summary: 'List the routines.',
    needs: 'read',
    fields: {},
    handle: async (_, { store }) => (await work()).list(store),
  }),
  routineFire: operation({
    summary: 'Hand a routine an event, with no signature.',
    needs: 'run',
    fields: {
      routine: ROUTINE_FIELD,
      payload: { description: 'The event, as JSON (default {}).' },
      event: { type: 'string', description: 'The name of the event, such as pull_request.' },
      delivery: { type: 'string', description: 'The id of the event. The same id starts no second run.' },
    },
    positional: ['routine', 'payload'],
    required: ['routine'],
    handle: async (input, context) => (await work()).fire(input, context),
  }),
  routineHistory: operation({
    summary: 'List the events that matched, newest first.',
    needs: 'read',
    fields: { routine: { ...ROUTINE_FIELD, description: 'The id of the routine (default: all).' }, limit: LIMIT_FIELD },
    positional: ['routine'],
    handle: async ({ routine, limit }, { store }) =>
      (await import('../triggers/find.ts')).history('routine', routine, limit, store),
  }),
  routineDelete: operation({
    summary: 'Remove a routine, its secret and its history. Its runs stay.',
    needs: 'run',
    fields: { routine: ROUTINE_FIELD },
    positional: ['routine'],
    required: ['routine'],
    handle: async ({ routine }, { store }) => (await import('../triggers/find.ts')).remove('routine', routine, store),
  }),
};
