import { text } from '../fields.ts';
import { operation } from '../operation.ts';
import { JOB_FIELDS, LIMIT_FIELD } from '../triggers/fields.ts';

export const TIMING_FIELDS = {
  every: text('Tick at this interval, such as 30m.'),
  cron: text('Tick by this cron expression, such as "0 9 * * 1-5".'),
  timezone: text("The time zone of `cron`, such as Europe/Berlin (default: this machine's)."),
  at: text('Tick once, at this time, such as 2040-03-01T09:00.'),
  in: text('Tick once, after this long, such as 2h.'),
} as const;

export const POLICY_FIELDS = {
  overlap: {
    type: 'string',
    enum: ['skip', 'allow'],
    description: 'What a tick does while an earlier run of the schedule runs or waits (default skip).',
  },
  missed: {
    type: 'string',
    enum: ['once', 'skip'],
    description: 'Whether ticks that no daemon saw give one late run, or none (default once).',
  },
  maxRuns: { type: 'integer', minimum: 1, description: 'End after this many runs.' },
  expires: text('End after this long, such as 30d.'),
  jitter: text('Put every tick off by one random time, up to this long.'),
} as const;

const work = () => import('./work.ts');

const ofOne = {
  needs: 'run',
  fields: { schedule: text('The id of the schedule.') },
  positional: ['schedule'],
  required: ['schedule'],
} as const;

export const scheduleOperations = {
  scheduleCreate: operation({
    summary: 'Start a workflow or a prompt at an interval, by cron, or once.',
    needs: 'run',
    fields: { ...TIMING_FIELDS, ...POLICY_FIELDS, ...JOB_FIELDS },
    positional: ['workflow', 'arguments'],
    handle: async (input, context) => (await work()).create(input, context),
  }),
  scheduleList: operation({
    summary: 'List the schedules.',
    needs: 'read',
    fields: {},
    handle: async (_, { store }) => (await work()).list(store),
  }),
  scheduleDue: operation({
    summary: 'List the schedules whose tick has come. Nothing starts.',
    needs: 'read',
    fields: {},
    handle: async (_, { store }) => (await (await work()).list(store)).filter(({ due }) => due),
  }),
  scheduleComplete: operation({
    ...ofOne,
    summary: 'Mark a due tick, or a reminder, as done without a run.',
    handle: async ({ schedule }, { store }) => (await work()).complete(schedule, store),
  }),
  schedulePause: operation({
    ...ofOne,
    summary: 'Stop a schedule from ticking. Its runs go on.',
    handle: async ({ schedule }, { store }) => (await work()).pause(schedule, store),
  }),
  scheduleResume: operation({
    ...ofOne,
    summary: 'Let a paused schedule tick again.',
    handle: async ({ schedule }, context) => (await work()).resume(schedule, context),
  }),
  scheduleRunNow: operation({
    ...ofOne,
    summary: "Start a schedule's run now, in the background. Its ticks stay as they are.",
    handle: async ({ schedule }, context) => (await work()).runNow(schedule, context),
  }),
  scheduleHistory: operation({
    summary: 'List what came of each tick, newest first.',
    needs: 'read',
    fields: { schedule: text('The id of the schedule (default: all).'), limit: LIMIT_FIELD },
    positional: ['schedule'],
    handle: async ({ schedule, limit }, { store }) =>
      (await import('../triggers/find.ts')).history('schedule', schedule, limit, store),
  }),
  scheduleDelete: operation({
    ...ofOne,
    summary: 'Remove a schedule and its history. Its runs stay.',
    handle: async ({ schedule }, { store }) =>
      (await import('../triggers/find.ts')).remove('schedule', schedule, store),
  }),
  scheduleDaemon: operation({
    summary: 'Start the runs of schedules as they come due, until it is stopped.',
    fields: { once: { type: 'boolean', description: 'Start what is due now, and return.' } },
    handle: async ({ once }, context) => (await work()).daemon(once, context),
  }),
  loop: operation({
    summary: 'Schedule a workflow or a prompt for now and then at an interval.',
    needs: 'run',
    fields: {
      every: TIMING_FIELDS.every,
      ...POLICY_FIELDS,
      expires: text('End after this long (default 7d).'),
      ...JOB_FIELDS,
    },
    positional: ['every', 'workflow', 'arguments'],
    required: ['every'],
    handle: async ({ expires = '7d', ...input }, context) =>
      (await work()).create({ ...input, expires }, context, { atOnce: true }),
  }),
};
