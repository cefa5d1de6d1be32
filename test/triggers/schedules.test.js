import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newOwner, retire } from '../../src/journal/owner.ts';
import { TriggerTable } from '../../src/journal/triggers.ts';
import { takeTick } from '../../src/triggers/schedule.ts';
import { until } from '../support/project.js';
import { openProject } from './support.js';

const HOUR = 3600_000;

async function tableOf({ store }) {
  return new TriggerTable((await store.journal()).database, 'schedule');
}

/** As if the schedule had been created `ms` earlier. */
async function age(context, name, ms) {
  const table = await tableOf(context);
  const schedule = table.named(name);
  schedule.dueAt -= ms;
  schedule.data.timing.from -= ms;
  if (schedule.data.expiresAt) schedule.data.expiresAt -= ms;
  table.update(schedule);
}

test('each tick runs once with two daemons, of which one is killed', async () => {
  const { project, context, call } = openProject();
  const daemons = [project.start('schedule', 'daemon'), project.start('schedule', 'daemon')];
  await until(() => daemons.every(({ output }) => output.stdout.includes('Watching')));
  await project.cairn('loop', '1s', 'mark.mjs', '--id', 'beat', '--max-runs', '3', '--overlap', 'allow');
  const first = await until(async () => (await call('scheduleHistory'))[0]);
  const { owner } = (await tableOf(context)).starts({ number: 1 }, 1)[0];
  (daemons.find(({ pid }) => pid === owner?.pid) ?? daemons[0]).kill('SIGKILL');

  const isDone = ({ outcome, status }) => outcome === 'started' && status === 'succeeded';
  await until(async () => (await call('scheduleHistory')).filter(isDone).length === 3);
  expect(first.runId).toMatch(/^beat-\d{8}T\d{6}Z$/);
  expect(project.lines('marks')).toHaveLength(3);
  expect(await call('scheduleList')).toMatchObject([{ status: 'ended', runs: 3 }]);
});

test('a tick whose daemon died is started by the next, unless its run had begun', async () => {
  const { project, context, call } = openProject();
  await project.cairn('loop', '1h', 'mark.mjs', '--id', 'beat');
  const table = await tableOf(context);
  const owner = newOwner(false);
  const taken = takeTick(table, table.named('beat'), { now: Date.now(), owner, isUnfinished: () => false });
  expect(await call('scheduleDaemon', { once: true })).toEqual([]);

  retire(owner);
  for (const _ of ['before the run', 'after it']) {
    table.record(taken);
    expect(await call('scheduleDaemon', { once: true })).toMatchObject([{ outcome: 'started', runId: taken.runId }]);
    await call('wait', { run: taken.runId });
  }
  expect(project.lines('marks')).toHaveLength(1);
});

test('missed ticks give one run or none, and a run that waits holds up the next', async () => {
  const { context, call } = openProject();
  for (const [id, more] of Object.entries({ a: {}, b: { missed: 'skip' }, c: { expires: '2h' } })) {
    await call('scheduleCreate', { every: '1h', workflow: 'gate.yaml', id, ...more });
    await age(context, id, 5.5 * HOUR);
  }
  const fired = await call('scheduleDaemon', { once: true });
  expect(fired.map(({ outcome }) => outcome)).toEqual(['started', 'missed', 'missed']);
  expect((await call('scheduleList')).map(({ status, due }) => `${status} ${due}`)).toEqual([
    'active false',
    'active false',
    'ended false',
  ]);
  expect(await call('wait', { run: fired[0].runId })).toMatchObject({ status: 'waiting' });
  await age(context, 'a', HOUR);
  expect(await call('scheduleDaemon', { once: true })).toMatchObject([
    { outcome: 'skipped', note: `Run ${fired[0].runId} was not over.` },
  ]);
});

test('due, complete, pause, resume, run-now and delete', async () => {
  const { project, context, call } = openProject({}, { API_TOKEN: 'tok-1234567890' });
  const prompt = 'Use tok-1234567890 on ${{ 1 + 1 }}';
  const one = { schedule: 'ask' };
  await call('loop', { every: '1h', prompt, id: 'ask', mock: true });
  expect(await call('scheduleDue')).toMatchObject([{ prompt: 'Use [secret:API_TOKEN] on ${{ 1 + 1 }}' }]);
  expect(await call('scheduleComplete', one)).toMatchObject({ completed: true, due: false });
  expect(await call('scheduleComplete', one)).toMatchObject({ completed: false });

  await age(context, 'ask', 2.5 * HOUR);
  expect(await call('schedulePause', one)).toMatchObject({ status: 'paused', nextAt: null });
  expect(await call('scheduleDaemon', { once: true })).toEqual([]);
  expect(await call('scheduleResume', one)).toMatchObject({ status: 'active', due: false });

  const { runId } = await call('scheduleRunNow', one);
  expect(await call('wait', { run: runId })).toMatchObject({ status: 'succeeded', simulated: true });
  expect((await call('show', { subject: runId, step: 'prompt' })).request.prompt).toContain('on ${{ 1 + 1 }}');
  expect((await project.cairn('schedule', 'history')).stdout).toMatch(/succeeded +ask-now-.*\n.*completed/);
  await call('scheduleDelete', one);
  await expect(call('schedulePause', one)).rejects.toMatchObject({ code: 'UNKNOWN_SCHEDULE' });
});

test('a schedule is checked when it is created', async () => {
  const { call } = openProject();
  const good = { every: '1h', workflow: 'pr.yaml', arguments: ['--pr', '7', '--base', 'main'], mock: true };
  for (const [change, message] of [
    [{ workflow: 'pt.yaml' }, 'There is no file or workflow'],
    [{ arguments: ['--pr', 'seven'] }, 'does not fit'],
    [{ arguments: ['--evry', '1h'] }, 'Unknown flag --evry'],
    [{ mock: false, agent: 'claude' }, 'claude'],
    [{ every: '5' }, 'needs a unit'],
    [{ every: '10ms' }, 'from 1s'],
    [{ cron: '@daily' }, 'in one way'],
    [{ every: undefined, cron: '@daily', timezone: 'Mars/Olympus' }, 'no time zone'],
    [{ prompt: 'Go' }, 'either a workflow or a prompt'],
    [{ id: '../up' }, 'cannot be the id'],
    [{ expires: '1m' }, 'expire before'],
  ])
    await expect(call('scheduleCreate', { ...good, ...change })).rejects.toThrow(message);
  const remote = { rights: ['run'] };
  await expect(call('loop', { every: '1h', prompt: 'Go' }, { remote })).rejects.toMatchObject({ code: 'FORBIDDEN' });
  expect(await call('scheduleList')).toEqual([]);

  expect(await call('scheduleCreate', { ...good, id: 'a' })).toMatchObject({ input: { pr: 7, base: 'main' } });
  await expect(call('scheduleCreate', { ...good, id: 'a' })).rejects.toMatchObject({ code: 'TRIGGER_EXISTS' });
});

test('a person is told when a run cannot start', async () => {
  const { project, call } = openProject({ 'cairn.config.json': { notify: { command: 'cat >> told' } } });
  await call('loop', { every: '1h', workflow: 'gate.yaml', id: 'gone' });
  rmSync(project.path('gate.yaml'));
  expect(await project.cairn('schedule', 'daemon', '--once')).toMatchObject({ exitCode: 1 });
  expect(await call('scheduleHistory')).toMatchObject([{ outcome: 'failed', error: { code: 'UNKNOWN_WORKFLOW' } }]);
  expect(JSON.parse(project.read('told'))).toMatchObject({ event: 'not-started' });
});
