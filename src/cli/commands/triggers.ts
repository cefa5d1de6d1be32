import type { routineOperations } from '../../operations/routines/index.ts';
import type { scheduleOperations } from '../../operations/schedules/index.ts';
import type { ScheduleView } from '../../operations/schedules/work.ts';
import type { FiringView } from '../../operations/triggers/find.ts';
import type { Commands } from '../commands.ts';
import { table } from '../table.ts';
import { type Paint, printable } from '../terminal.ts';

type Name = keyof typeof scheduleOperations | keyof typeof routineOperations | 'notify';

const created = {
  render: describeSchedule,
  remark: () => 'It starts runs while `cairn schedule daemon` or `cairn serve` is running.',
};
const deleted = ({ deleted: id }: { deleted: string }) => `Deleted ${id}.`;

export const triggerCommands: Commands<Name> = {
  scheduleCreate: {
    ...created,
    words: 'schedule create',
    examples: [
      "schedule create review --dir src --cron '0 3 * * 1-5' --timezone Europe/Berlin --id nightly",
      "schedule create --prompt 'Is the release ready?' --in 2h",
    ],
  },
  scheduleList: {
    words: 'schedule list',
    examples: ['schedule list'],
    render: (schedules, paint) => listSchedules(schedules, paint) || 'No schedules. `cairn schedule create` adds one.',
  },
  scheduleDue: {
    words: 'schedule due',
    examples: ['schedule due --json'],
    render: (schedules, paint) => listSchedules(schedules, paint) || 'Nothing is due.',
  },
  scheduleComplete: {
    words: 'schedule complete',
    examples: ['schedule complete nightly'],
    render: describeSchedule,
    remark: ({ completed }) => (completed ? undefined : 'It was not due, and was left as it is.'),
  },
  schedulePause: { words: 'schedule pause', examples: ['schedule pause nightly'], render: describeSchedule },
  scheduleResume: { words: 'schedule resume', examples: ['schedule resume nightly'], render: describeSchedule },
  scheduleRunNow: {
    words: 'schedule run-now',
    examples: ['schedule run-now nightly'],
    render: ({ runId }) => started(runId!),
  },
  scheduleHistory: {
    words: 'schedule history',
    examples: ['schedule history', 'schedule history nightly --limit 5'],
    render: (firings, paint) => listFirings(firings, paint) || 'No tick has come yet.',
  },
  scheduleDelete: { words: 'schedule delete', examples: ['schedule delete nightly'], render: deleted },
  scheduleDaemon: {
    words: 'schedule daemon',
    examples: ['schedule daemon', 'schedule daemon --once'],
    render: (firings, paint) => listFirings(firings, paint) || 'Nothing is due.',
    exitCode: (firings) => (firings.some(({ error }) => error) ? 1 : 0),
  },
  loop: { ...created, examples: ["loop 10m --prompt 'Has the deploy finished?'", 'loop 1h triage --max-runs 8'] },
  routineCreate: {
    words: 'routine create',
    examples: [
      'routine create review --id pr --kind github --event pull_request.opened --map pr=number',
      "routine create --prompt 'Find the cause of this alert' --match severity=high",
    ],
    render: ({ id, path, secret }) =>
      `Routine ${id} takes events at POST ${path} of \`cairn serve\`.` +
      (secret ? `\nIts signing secret, which is not shown again: ${secret}` : ''),
    remark: ({ prompt, fromEvent }) =>
      prompt === null && Object.keys(fromEvent).length === 0
        ? 'The workflow gets nothing of an event: it has no input named payload, and no --map was given.'
        : undefined,
  },
  routineList: {
    words: 'routine list',
    examples: ['routine list'],
    render(routines, paint) {
      const rows = routines.map(({ id, kind, events, match, workflow, prompt }) => ({
        id,
        kind,
        takes:
          [...events, ...Object.entries(match).map(([path, values]) => `${path}=${values.join('|')}`)].join(' ') ||
          'all',
        starts: workflow ?? `"${prompt}"`,
      }));
      return table(rows, paint) || 'No routines. `cairn routine create` adds one.';
    },
  },
  routineFire: {
    words: 'routine fire',
    examples: ['routine fire pr event.json --event pull_request', `routine fire alert '{"severity":"high"}'`],
    render({ status, runId, reason }) {
      if (status === 'ignored') return printable(`Ignored. ${reason}`);
      return status === 'started' ? started(runId!) : `That delivery came before, and has the run ${runId}.`;
    },
  },
  routineHistory: {
    words: 'routine history',
    examples: ['routine history pr'],
    render: (firings, paint) => listFirings(firings, paint) || 'No event has matched yet.',
  },
  routineDelete: { words: 'routine delete', examples: ['routine delete pr'], render: deleted },
  notify: {
    examples: ['notify'],
    render: ({ ok, problems }) => (ok ? 'Sent.' : printable(problems.join('\n'))),
    exitCode: ({ ok }) => (ok ? 0 : 1),
  },
};

function describeSchedule({ id, when, status, nextAt, expiresAt }: ScheduleView): string {
  const state = nextAt
    ? `is next due at ${localTime(nextAt)}${expiresAt ? `, and expires at ${localTime(expiresAt)}` : ''}`
    : { paused: 'is paused', ended: 'has ended' }[status as string];
  return printable(`Schedule ${id}, ${when}, ${state}.`);
}

function listSchedules(schedules: ScheduleView[], paint: Paint): string {
  const rows = schedules.map(({ id, status, due, when, nextAt, runs, workflow, prompt }) => ({
    id,
    status: due ? 'due' : status,
    when,
    next: nextAt ? localTime(nextAt) : '',
    runs,
    starts: workflow ?? `"${prompt}"`,
  }));
  return table(rows, paint);
}

function listFirings(firings: FiringView[], paint: Paint): string {
  const rows = firings.map(({ id, at, outcome, runId, status, note, error }) => ({
    id,
    time: localTime(at),
    status: status ?? (error ? 'failed to start' : outcome),
    run: runId ?? '',
    note: error?.message ?? note ?? '',
  }));
  return table(rows, paint);
}

function started(runId: string): string {
  return `Started run ${runId}. Follow it with \`cairn logs ${runId} --follow\`.`;
}

/** Sweden writes dates as ISO 8601 does. */
function localTime(time: string): string {
  return new Date(time).toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'long' });
}
