import { readFileSync, statSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { agent, parallel, step } from '../../src/index.ts';
import { createHarness, hang, range } from '../support/harness.js';
import { CLI, createProject, until } from '../support/project.js';

function openRaw(project) {
  const database = new DatabaseSync(project.path('.cairn/journal.db'), { timeout: 10_000 });
  onTestFinished(() => database.isOpen && database.close());
  return database;
}

const chain = (length, value = 'n') => `import { step } from 'cairnflow';
  export default async () => {
    for (let n = 0; n < ${length}; n++) await step('s', () => ${value}, { deps: [n] });
  };`;

test('the store is owner-only, in WAL mode, and out of git', async () => {
  const h = await createHarness();
  await h.run(() => step('s', () => 1));
  expect(['.cairn', '.cairn/journal.db'].map((name) => statSync(h.path(name)).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(openRaw(h).prepare('PRAGMA journal_mode').get().journal_mode).toBe('wal');
  expect(h.git('status', '--porcelain')).toBe('');
});

test('a result is committed before the workflow gets it', async () => {
  const h = await createHarness();
  const summary = await h.run(async () => {
    await step('s', () => 'durable');
    return openRaw(h).prepare('SELECT value FROM events ORDER BY seq DESC').get().value;
  });
  expect(summary.output).toBe('"durable"');
});

test('a newer store is refused, untouched', async () => {
  const h = await createHarness();
  await h.run(() => 1);
  await h.reopen();
  const raw = openRaw(h);
  raw.exec('PRAGMA user_version = 999');
  raw.close();
  const before = readFileSync(h.path('.cairn/journal.db'));
  await expect(h.run(() => 1)).rejects.toMatchObject({ code: 'STORE_TOO_NEW' });
  expect(readFileSync(h.path('.cairn/journal.db')).equals(before)).toBe(true);
});

test('many processes create and share one store', async () => {
  const project = createProject({ 'flow.mjs': chain(100) });
  const summaries = await Promise.all(range(6).map(() => project.json('run', 'flow.mjs')));
  expect(summaries).toMatchObject(range(6).map(() => ({ status: 'succeeded', counts: { ran: 100 } })));
  expect(await project.json('state', 'check')).toMatchObject({ ok: true, runs: 6 });
});

test('of many processes that take up one run, one drives it', async () => {
  const project = createProject({
    'flow.mjs': `import { exec } from 'cairnflow'; export default () => exec\`sh -c 'echo x >> ../started; sleep 600'\`;`,
  });
  const starts = range(4).map(() => project.start('run', 'flow.mjs', '--id', 'r', '--json'));
  const started = () => project.lines(project.outside('started'));
  await until(() => starts.filter(({ exitCode }) => exitCode === 2).length === 3 && started().length > 0);
  expect(started()).toHaveLength(1);

  const owner = starts.find(({ exitCode }) => exitCode === null);
  owner.kill('SIGKILL');
  await owner.done;
  expect((await project.json('status', 'r')).status).toBe('interrupted');
});

test('an owner elsewhere counts until its heartbeat is missed, and one that was replaced cannot commit', async () => {
  const h = await createHarness();
  let finish;
  const running = h.run(() => step('s', () => new Promise((resolve) => (finish = resolve))));
  await until(() => finish);
  const raw = openRaw(h);
  raw.exec(`UPDATE runs SET owner = '{"machine":"elsewhere","pid":1,"token":"other"}'`);
  finish('late');
  expect(await running).toMatchObject({ status: 'interrupted', output: null, error: { code: 'RUN_TAKEN_OVER' } });
  await expect(h.sdk.resume('r')).rejects.toMatchObject({ code: 'RUN_ACTIVE' });

  raw.exec('UPDATE runs SET active_at = active_at - 60000');
  expect(await h.sdk.status('r')).toMatchObject({ status: 'interrupted', counts: { ran: 0 } });
});

test('results wait out a held write lock', async () => {
  const h = await createHarness();
  let finish;
  const running = h.run(() => step('s', () => new Promise((resolve) => (finish = resolve))));
  await until(() => finish);
  const raw = openRaw(h);
  raw.exec('BEGIN IMMEDIATE');
  finish('kept');
  expect((await h.sdk.wait('r', { timeout: '200ms' })).status).toBe('running');
  raw.exec('COMMIT');
  expect((await running).output).toBe('kept');
});

test('cancel stops eight agents while the store is locked', async () => {
  let stopped = 0;
  const h = await createHarness({ answer: (_turn, context) => hang(context).finally(() => (stopped += 1)) });
  const running = h.run(() => parallel(range(8).map((n) => () => agent(`noisy ${n}`))));
  await until(() => h.turns.length === 8);
  const raw = openRaw(h);
  raw.exec('BEGIN IMMEDIATE');
  const cancelling = h.sdk.cancel('r');
  await until(() => stopped === 8);
  raw.exec('COMMIT');
  expect([(await cancelling).status, (await running).status]).toEqual(['cancelled', 'cancelled']);
});

test('a disk that takes no more stops the run, which resumes once it does', async () => {
  const project = createProject({ 'flow.mjs': chain(40, "'x'.repeat(50_000)") });
  // A limit on file size fails writes as a full disk does, and needs no privilege.
  const full = await project.spawn('sh', [
    '-c',
    'ulimit -f 1000; exec "$@"',
    'sh',
    process.execPath,
    CLI,
    'run',
    'flow.mjs',
    '--json',
  ]).done;
  expect(full.json).toMatchObject({ status: 'interrupted', error: { hint: expect.stringContaining('space') } });
  const { ran } = full.json.counts;
  expect(ran).toBeGreaterThan(0);
  expect(await project.json('resume', 'last')).toMatchObject({
    status: 'succeeded',
    counts: { reused: ran, ran: 40 - ran },
  });
});
