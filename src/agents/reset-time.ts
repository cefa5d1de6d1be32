import parseDuration from 'parse-duration';

const DAY_MS = 86_400_000;
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

/** `limit reached|1760000400`, `"resets_at":1777936568` */
const EPOCH = /(?:reached\||resets_at\\?":\s*)(\d{10})\b/;
/** `try again in 2 days 17 hours`, `will reset after 3h2m1s`, `Please wait 2 minutes` */
const DELAY =
  /(?:again in|retry (?:in|after)|resets? (?:in|after)|wait) ~?((?:[\d.]+ ?(?:ms|d|h|m|s|days?|hours?|min(?:ute)?s?|sec(?:ond)?s?)(?![a-z])[ ,]*)+)/i;
/** `regain access on 2026-03-01 at 00:00 UTC` */
const UTC_DATE = /(\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/;
/** `resets 2am (Europe/Berlin)`, `again at Feb 23rd, 2026 9:01 PM`, `resets at 10:57 PM GMT-3` */
const CLOCK = new RegExp(
  [
    String.raw`(?:resets?|again)(?: at| on)? `,
    String.raw`(?:(?<month>${MONTHS.join('|')})[a-z]* (?<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?(?:at )?)?`,
    String.raw`(?<hour>\d\d?)(?::(?<minute>\d\d))?\s?(?<half>[ap])m`,
    String.raw`(?: \((?<zone>[\w/+-]+)\)| (?<offset>(?:GMT|UTC)(?:[+-][\d:]+)?))?`,
  ].join(''),
  'i',
);

/** When a limit ends, in epoch milliseconds, if the vendor's message says. */
export function findResetTime(message: string, now: number): number | undefined {
  const epoch = EPOCH.exec(message);
  if (epoch) return Number(epoch[1]) * 1000;
  const delay = DELAY.exec(message);
  if (delay) return now + Math.ceil(parseDuration(delay[1]) ?? 0);
  const date = UTC_DATE.exec(message);
  if (date) return Date.parse(`${date[1]}T${date[2]}Z`) || undefined;
  const clock = CLOCK.exec(message)?.groups;
  return clock && nextOccurrence(clock, now);
}

/** Times here are "wall" times: what a clock in the zone shows, counted as if it were UTC. */
function nextOccurrence(clock: Record<string, string | undefined>, now: number): number {
  const offsetAt = (time: number) => parseOffset(clock.offset ?? offsetName(clock.zone, time));
  const today = new Date(now + offsetAt(now));
  const wall = new Date(today);
  wall.setUTCHours((Number(clock.hour) % 12) + (/p/i.test(clock.half!) ? 12 : 0), Number(clock.minute ?? 0), 0, 0);
  if (clock.month) {
    const month = MONTHS.indexOf(clock.month.toLowerCase());
    const year = clock.year ?? today.getUTCFullYear() + (month < today.getUTCMonth() - 1 ? 1 : 0);
    wall.setUTCFullYear(Number(year), month, Number(clock.day));
  } else if (today.getTime() - wall.getTime() > 5 * 60_000) {
    // Vendors round the time down, so one that has only just passed is not tomorrow's.
    wall.setTime(wall.getTime() + DAY_MS);
  }
  return wall.getTime() - offsetAt(wall.getTime() - offsetAt(now));
}

/** Such as `GMT+02:00`. With no zone, or an unknown one, this machine's counts: the CLI ran here. */
function offsetName(timeZone: string | undefined, time: number): string {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }).format(time);
  } catch {
    return offsetName(undefined, time);
  }
}

function parseOffset(name: string): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d?):?(\d\d)?$/.exec(name) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}
