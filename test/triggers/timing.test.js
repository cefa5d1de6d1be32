import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cronTiming, nextTick, reminderAt } from '../../src/triggers/timing.ts';

function ticks(cron, zone, from, count) {
  let time = Date.parse(from);
  const timing = cronTiming(cron, zone);
  return Array.from({ length: count }, () => new Date((time = nextTick(timing, time))).toISOString().slice(0, 16));
}

test.each([
  ['weekdays', '0 9 * * MON-FRI', 'Europe/Berlin', '2027-01-01T12:00Z', ['2027-01-04T08:00', '2027-01-05T08:00']],
  ['a date years away', '0 0 29 2 *', 'UTC', '2029-01-01T00:00Z', ['2032-02-29T00:00']],
  ['a skipped time', '30 2 * * *', 'America/New_York', '2027-03-13T08:00Z', ['2027-03-14T07:30', '2027-03-15T06:30']],
  ['a repeated time', '30 1 * * *', 'America/New_York', '2027-11-07T05:00Z', ['2027-11-07T05:30', '2027-11-08T06:30']],
  ['a repeated hour', '30 * * * *', 'America/New_York', '2027-11-07T05:00Z', ['2027-11-07T05:30', '2027-11-07T06:30']],
  ['a macro', '@daily', 'Asia/Kolkata', '2027-01-01T00:00Z', ['2027-01-01T18:30']],
])('cron handles %s', (_, cron, zone, from, expected) => {
  expect(ticks(cron, zone, from, expected.length)).toEqual(expected);
});

test.each(['', '0 9', '61 * * * *', '0 0 30 2 *', '0 0 31 4,6 *', 'every day at nine am'])(
  '"%s" is refused',
  (cron) => {
    expect(() => cronTiming(cron, 'UTC')).toThrow('is no cron expression');
  },
);

test('a reminder needs a real time to come', () => {
  expect(reminderAt('2040-03-01T09:00+01:00', 0).at).toBe(Date.parse('2040-03-01T08:00Z'));
  for (const text of ['9', '2040-02-30T09:00', '2040-13-01T09:00'])
    expect(() => reminderAt(text, 0)).toThrow('is no date and time');
  expect(() => reminderAt('2001-01-01T09:00', Date.now())).toThrow('has passed');
});

test('an interval keeps its grid, however late it is looked at', () => {
  const onGrid = fc.property(fc.integer({ min: 1000, max: 1e9 }), fc.nat(), fc.nat(), (everyMs, from, late) => {
    const tick = nextTick({ kind: 'interval', everyMs, from }, from + late);
    expect((tick - from) % everyMs).toBe(0);
    expect(tick - from - late).toBeGreaterThan(0);
    expect(tick - from - late).toBeLessThanOrEqual(everyMs);
  });
  fc.assert(onGrid, { seed: 7 });
});
