import { CronExpressionParser } from 'cron-parser';
import { CairnError } from '../core/errors.ts';

/** When a schedule ticks. Times are epoch milliseconds. */
export type Timing =
  | { kind: 'interval'; every: string; everyMs: number; from: number }
  | { kind: 'reminder'; at: number }
  | { kind: 'cron'; cron: string; timezone: string };

/** The first tick that is later than `after`, if there is one. */
export function nextTick(timing: Timing, after: number): number | undefined {
  if (timing.kind === 'reminder') return timing.at > after ? timing.at : undefined;
  if (timing.kind === 'interval') {
    const { from, everyMs } = timing;
    return from + Math.max(0, Math.floor((after - from) / everyMs) + 1) * everyMs;
  }
  // Without a seed, an `H` would mean another time at each look.
  const options = { currentDate: after, tz: timing.timezone, hashSeed: timing.cron };
  return CronExpressionParser.parse(timing.cron, options).next().getTime();
}

export function cronTiming(text: string, zone: string | undefined): Timing {
  const cron = text.trim().replace(/\s+/g, ' ');
  const timing = { kind: 'cron', cron, timezone: checkedZone(zone) } as const;
  try {
    // The library fills in missing fields, and would run "0 9" every day in September.
    if (!cron.startsWith('@') && cron.split(' ').length < 5) throw new Error('it has fewer than five fields');
    nextTick(timing, Date.now());
  } catch (error) {
    throw new CairnError('INVALID_OPTION', `"${cron}" is no cron expression that ticks: ${(error as Error).message}.`, {
      hint: 'Give minute, hour, day, month and weekday in quotes, as in "0 9 * * 1-5".',
    });
  }
  return timing;
}

function checkedZone(timeZone: string | undefined): string {
  try {
    const resolved = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
    return resolved === undefined || resolved === 'Etc/Unknown' ? 'UTC' : resolved;
  } catch {
    throw new CairnError('INVALID_OPTION', `There is no time zone "${timeZone}".`, {
      hint: 'Give an IANA name, such as Europe/Berlin or UTC.',
    });
  }
}

export function reminderAt(text: string, now: number): Timing {
  const [, day] = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?$/i.exec(text.trim()) ?? [];
  const at = Date.parse(text.trim());
  // Date takes February 30 for a day in March.
  const isReal = day !== undefined && !Number.isNaN(at) && new Date(day).toISOString().startsWith(day);
  if (isReal && at > now) return { kind: 'reminder', at };
  throw new CairnError('INVALID_OPTION', `--at ${text} ${isReal ? 'has passed' : 'is no date and time'}.`, {
    hint: 'Give a time to come, as in 2040-03-01T09:00 (the time of this machine) or 2040-03-01T09:00+01:00.',
  });
}

export function describeTiming(timing: Timing): string {
  if (timing.kind === 'interval') return `every ${timing.every}`;
  return timing.kind === 'cron' ? `${timing.cron} (${timing.timezone})` : `at ${new Date(timing.at).toISOString()}`;
}
