import { badUsage, fromErrorData } from '../../core/errors.ts';
import { type Firing, TriggerTable } from '../../journal/triggers.ts';
import { nextDue, passTick, type Schedule, type ScheduleData, type Schedules } from '../../triggers/schedule.ts';
import { cronTiming, describeTiming, reminderAt, type Timing } from '../../triggers/timing.ts';
import type { Context, Store } from '../context.ts';
import { typedDuration } from '../duration.ts';
import type { InputOf } from '../operation.ts';
import { checkConfirmations } from '../remote.ts';
import { newRunId } from '../running.ts';
import { addTrigger, changeTrigger, findTrigger, type FiringView, tableIfAny, viewFiring } from '../triggers/find.ts';
import { type JobRequest, planJob, viewJob } from '../triggers/job.ts';
import { asOwner, startRun } from '../triggers/start.ts';
import { fireDue, runSchedules } from './daemon.ts';
import { POLICY_FIELDS, TIMING_FIELDS } from './index.ts';

type When = InputOf<typeof TIMING_FIELDS>;
export type ScheduleView = ReturnType<typeof view>;

const SHORTEST_MS = 1000;
const LONGEST_MS = 100 * 366 * 24 * 3600_000;

export async function create(
  request: When & InputOf<typeof POLICY_FIELDS> & JobRequest,
  context: Context,
  { atOnce = false } = {},
): Promise<ScheduleView> {
  const { every, cron, timezone, at, in: delay, ...rest } = request;
  const { overlap = 'skip', missed = 'once', maxRuns, expires, jitter, ...asked } = rest;
  const now = Date.now();
  const timing = timingOf({ every, cron, timezone, at, in: delay }, now, atOnce);
  const offsetMs = jitter === undefined ? 0 : Math.floor(Math.random() * span(jitter, '--jitter'));
  const expiresAt = expires === undefined ? undefined : now + span(expires, '--expires');
  const { name, job } = await planJob(asked, context, { ownFields: { ...TIMING_FIELDS, ...POLICY_FIELDS } });

  const data = { job, timing, overlap, missed, offsetMs, maxRuns, expiresAt, runs: 0 };
  const dueAt = nextDue(data, now - 1 + offsetMs);
  if (dueAt === null) throw badUsage('It would expire before its first tick.', 'Give a longer --expires.');
  const table: Schedules = new TriggerTable((await context.store.journal()).database, 'schedule');
  return view(await table.database.transaction(() => addTrigger(table, name, dueAt, data)));
}

function timingOf({ timezone, ...when }: When, now: number, atOnce: boolean): Timing {
  if (Object.values(when).filter((value) => value !== undefined).length !== 1)
    throw badUsage('Say when, in one way.', 'Give one of --every, --cron, --at and --in.');
  if (when.cron !== undefined) return cronTiming(when.cron, timezone);
  if (timezone !== undefined)
    throw badUsage('--timezone is for --cron alone.', 'A time for --at takes an offset, as in 2040-03-01T09:00+01:00.');
  if (when.at !== undefined) return reminderAt(when.at, now);
  if (when.in !== undefined) return { kind: 'reminder', at: now + span(when.in, '--in') };
  const everyMs = span(when.every!, 'The interval');
  return { kind: 'interval', every: when.every!, everyMs, from: atOnce ? now : now + everyMs };
}

/** A run's id has its tick to the second, so no two ticks may be closer. */
function span(text: string, name: string): number {
  const ms = Math.round(typedDuration(text, name));
  if (ms >= SHORTEST_MS && ms <= LONGEST_MS) return ms;
  throw badUsage(`${name} must be from 1s to 100 years, but is ${text}.`, 'Write a time such as 30s, 10m or 7d.');
}

export async function list(store: Store): Promise<ScheduleView[]> {
  return (await tableIfAny<ScheduleData>('schedule', store))?.all().map(view) ?? [];
}

/** A repeating schedule that is not due stays as it is: a daemon may have taken the tick that the caller saw. */
export function complete(name: string, store: Store) {
  return changeTrigger('schedule', name, store, (schedule: Schedule, table: Schedules) => {
    const now = Date.now();
    const completed = schedule.dueAt !== null && (schedule.dueAt <= now || schedule.data.timing.kind === 'reminder');
    if (completed) passTick(table, schedule, now, { at: now, status: 'completed' });
    return { ...view(schedule), completed };
  });
}

export function pause(name: string, store: Store): Promise<ScheduleView> {
  return change(name, store, ({ dueAt, data }) =>
    dueAt === null ? {} : { dueAt: null, data: { ...data, pausedBefore: dueAt } },
  );
}

/** The ticks of the pause are not made up for. A reminder has no other, and so keeps its own. */
export function resume(name: string, { store, remote }: Context): Promise<ScheduleView> {
  return change(name, store, ({ data: { pausedBefore, ...data } }) => {
    if (pausedBefore === undefined) return {};
    if (remote) checkConfirmations(data.job.options, remote);
    const isKept = data.timing.kind === 'reminder' || pausedBefore > Date.now();
    return { dueAt: isKept ? pausedBefore : nextDue(data, Date.now()), data };
  });
}

function change(name: string, store: Store, edit: (schedule: Schedule) => Partial<Schedule>) {
  return changeTrigger('schedule', name, store, (schedule: Schedule, table: Schedules) => {
    const changed = { ...schedule, ...edit(schedule) };
    table.update(changed);
    return view(changed);
  });
}

export async function runNow(name: string, { store, remote }: Context): Promise<FiringView> {
  const { table, trigger } = await findTrigger<ScheduleData>('schedule', name, store);
  if (remote) checkConfirmations(trigger.data.job.options, remote);
  const key = `now-${newRunId()}`;
  const outcome = await asOwner(async (owner) => {
    const firing = await table.database.transaction(() =>
      table.record({
        trigger: trigger.number,
        key,
        at: Date.now(),
        status: 'starting',
        runId: `${name}-${key}`,
        owner,
      }),
    );
    return startRun(table, trigger, firing, store);
  });
  if (outcome.error) throw fromErrorData(outcome.error);
  return viewFiring(name, outcome, await store.journal());
}

export async function daemon(once: boolean | undefined, context: Context): Promise<FiringView[]> {
  const { store, signal = new AbortController().signal } = context;
  const fired: [string, Firing][] = [];
  if (once) await fireDue(store, (name, firing) => fired.push([name, firing]), signal);
  else {
    const say = (line: string) => void context.onEntry?.({ at: Date.now(), line });
    say(`Watching the schedules of ${store.root}.`);
    await runSchedules(context, signal, say);
  }
  return Promise.all(fired.map(async ([name, firing]) => viewFiring(name, firing, await store.journal())));
}

function view({ name, dueAt, data }: Schedule) {
  const { job, timing, overlap, missed, runs, maxRuns = null, expiresAt, pausedBefore } = data;
  const status = dueAt === null ? (pausedBefore === undefined ? 'ended' : 'paused') : 'active';
  return {
    id: name,
    kind: timing.kind,
    when: describeTiming(timing),
    status: status as 'active' | 'paused' | 'ended',
    nextAt: dueAt === null ? null : new Date(dueAt).toISOString(),
    due: dueAt !== null && dueAt <= Date.now(),
    runs,
    maxRuns,
    expiresAt: expiresAt === undefined ? null : new Date(expiresAt).toISOString(),
    overlap,
    missed,
    ...viewJob(job),
  };
}
