import type { Owner } from '../journal/owner.ts';
import type { Firing, Trigger, TriggerTable } from '../journal/triggers.ts';
import type { Job } from './job.ts';
import { nextTick, type Timing } from './timing.ts';

/** A tick that no daemon saw for this long was missed. */
const GRACE_MS = 5 * 60_000;
const IDLE_TICKS_KEPT = 1000;
/** How many of a schedule's latest runs are looked at for one that is not over. */
const OVERLAP_DEPTH = 20;

export interface ScheduleData {
  job: Job;
  timing: Timing;
  overlap: 'skip' | 'allow';
  missed: 'once' | 'skip';
  /** Every tick is this much later than its time. */
  offsetMs: number;
  maxRuns?: number;
  expiresAt?: number;
  /** The ticks that were given a run. */
  runs: number;
  /** The tick that was next when it was paused. */
  pausedBefore?: number;
}

export type Schedule = Trigger<ScheduleData>;
export type Schedules = TriggerTable<ScheduleData>;

export function nextDue({ timing, offsetMs, runs, maxRuns, expiresAt }: ScheduleData, after: number): number | null {
  const tick = nextTick(timing, after - offsetMs);
  if (tick === undefined || runs >= (maxRuns ?? Infinity)) return null;
  return tick + offsetMs <= (expiresAt ?? Infinity) ? tick + offsetMs : null;
}

/**
 * Inside a transaction: decides what comes of a schedule's due tick, and moves the schedule past it. Since both are one
 * commit, no tick is taken twice or lost. A firing that is `starting` is `owner`'s to start.
 */
export function takeTick(
  table: Schedules,
  schedule: Schedule,
  { now, owner, isUnfinished }: { now: number; owner: Owner; isUnfinished(runId: string): boolean },
): Firing {
  const { missed, overlap, expiresAt = Infinity } = schedule.data;
  const isLate = now - schedule.dueAt! > GRACE_MS;
  if (isLate && (missed === 'skip' || now > expiresAt)) {
    const note = now > expiresAt ? 'The schedule had expired.' : 'No daemon was running.';
    // A later tick may still be in time.
    return passTick(table, schedule, now - GRACE_MS, { at: now, status: 'missed', note });
  }
  const isInTheWay = ({ status, runId }: Firing) => status === 'starting' || isUnfinished(runId!);
  const earlier = overlap === 'skip' && table.starts(schedule, OVERLAP_DEPTH).find(isInTheWay);
  if (earlier)
    return passTick(table, schedule, now, { at: now, status: 'skipped', note: `Run ${earlier.runId} was not over.` });

  schedule.data.runs += 1;
  const runId = `${schedule.name}-${new Date(schedule.dueAt!).toISOString().replace(/[-:]|\.\d+/g, '')}`;
  const note = isLate ? 'It was late, and stands for all ticks that were missed.' : undefined;
  return passTick(table, schedule, now, { at: now, status: 'starting', runId, owner, note });
}

/** Records what came of the next tick, and makes the first one after `until` the next. */
export function passTick(
  table: Schedules,
  schedule: Schedule,
  until: number,
  outcome: Omit<Firing, 'trigger' | 'key'>,
): Firing {
  const tick = schedule.dueAt!;
  schedule.dueAt = nextDue(schedule.data, Math.max(until, tick));
  table.update(schedule);
  table.trim(schedule, IDLE_TICKS_KEPT);
  return table.record({ trigger: schedule.number, key: new Date(tick).toISOString(), ...outcome });
}
