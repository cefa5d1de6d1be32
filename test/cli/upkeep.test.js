import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { flow, openJournal, projectWithAgent } from './fixtures.js';

async function projectWithRun() {
  const project = projectWithAgent({ 'flow.ts': flow('return agent(input);') });
  await project.cairn('run', 'flow.ts', '--id', 'good', 'one');
  return project;
}

test.each(['ts', 'js', 'script', 'claude'])('init --format %s writes a workflow that runs', async (format) => {
  const project = projectWithAgent();
  const { next } = await project.json('init', '--format', format);
  expect(await project.json(...next.split(' ').slice(1))).toMatchObject({ status: 'succeeded', simulated: true });
});

test('init overwrites nothing', async () => {
  const project = projectWithAgent({ 'workflows/review.ts': 'mine' });
  expect((await project.json('init')).error.code).toBe('FILE_EXISTS');
  expect(project.read('workflows/review.ts')).toBe('mine');
});

test('gc removes only old runs that are over, with their logs', async () => {
  const project = await projectWithRun();
  await project.cairn('run', 'flow.ts', '--id', 'bad', 'fail');
  expect((await project.json('gc')).removed).toEqual([]);
  expect((await project.json('gc', '--older-than', '0s', '--all', '--dry-run')).removed).toEqual(['bad', 'good']);
  expect(project.exists('.cairn/runs/1')).toBe(true);
  expect((await project.json('gc', '--older-than', '0s')).removed).toEqual(['good']);
  expect(project.exists('.cairn/runs/1')).toBe(false);
  expect(await project.json('status')).toMatchObject([{ runId: 'bad' }]);
});

test('state check tells a whole store from a damaged one', async () => {
  const project = await projectWithRun();
  expect(await project.json('state', 'check')).toMatchObject({ ok: true, runs: 1 });

  const journal = openJournal(project);
  journal.exec(`UPDATE events SET value = '{' WHERE value IS NOT NULL`);
  journal.close();
  const { exitCode, json } = await project.cairn('state', 'check', '--json');
  expect([exitCode, json.problems[0]]).toEqual([1, expect.stringContaining('Run good')]);

  project.write('.cairn/journal.db', readFileSync(project.path('.cairn/journal.db')).fill(7, 0, 8192));
  for (const line of ['state check', 'status']) {
    const damaged = await project.cairn(...line.split(' '));
    expect([damaged.exitCode, damaged.stdout + damaged.stderr]).toEqual([1, expect.stringContaining('is damaged')]);
  }
});

test('a store from a newer Cairn is refused and untouched', async () => {
  const project = await projectWithRun();
  const journal = openJournal(project);
  journal.exec('PRAGMA user_version = 999');
  journal.close();
  const before = readFileSync(project.path('.cairn/journal.db'));
  for (const line of ['state check', 'run flow.ts two', 'gc'])
    expect((await project.json(...line.split(' '))).error.code).toBe('STORE_TOO_NEW');
  expect(readFileSync(project.path('.cairn/journal.db')).equals(before)).toBe(true);
});
