import { expect, test } from 'vitest';
import { isAlive, until } from '../support/project.js';
import { flow, openJournal, projectWithAgent } from './fixtures.js';

const HANGS = { 'flow.ts': flow(`await agent('one'); return agent('hang', { label: 'slow' });`) };

test('a detached run can be watched, followed and waited for', async () => {
  const project = projectWithAgent(HANGS);
  expect(await project.json('run', 'flow.ts', '--detach')).toMatchObject({ status: 'running' });
  await project.hangingAgent();
  const [events, output] = [
    project.start('logs', 'last', '--follow'),
    project.start('logs', 'last', 'slow', '--follow'),
  ];
  await until(() => events.output.stdout.includes('start   slow') && output.output.stdout.includes('working'));
  const early = await project.cairn('wait', 'last', '--timeout', '50ms', '--json');
  expect([early.exitCode, early.json.status, early.json.counts.ran]).toEqual([124, 'running', 1]);
  expect((await project.json('resume', 'last')).error.code).toBe('RUN_ACTIVE');
  expect((await project.json('gc', 'last')).error.code).toBe('RUN_ACTIVE');

  project.release();
  expect(await project.cairn('wait', 'last')).toMatchObject({ exitCode: 0, stdout: 're: hang\n' });
  expect((await events.done).stdout).toMatch(/run succeeded\n$/);
  expect((await output.done).stdout).toContain('re: hang');
  expect((await project.cairn('cancel', 'last')).stderr).toContain('already ended');
});

test.each(['SIGINT', 'SIGKILL'])('%s leaves a run that resumes, and no agent', async (signal) => {
  const project = projectWithAgent(HANGS);
  const run = project.start('run', 'flow.ts');
  const agent = await project.hangingAgent();
  run.kill(signal);
  expect((await run.done).exitCode).toBe(signal === 'SIGINT' ? 130 : null);
  await until(() => !isAlive(agent));
  expect((await project.json('status', 'last')).status).toBe('interrupted');
  project.release();
  expect((await project.json('resume', 'last')).counts).toEqual({ ran: 1, reused: 1, failed: 0 });
});

test('cancel returns once an agent that ignores SIGTERM is dead, and is final', async () => {
  const project = projectWithAgent(HANGS);
  const run = project.start('run', 'flow.ts');
  const agent = await project.hangingAgent();
  expect((await project.json('cancel', 'last')).status).toBe('cancelled');
  expect(isAlive(agent)).toBe(false);
  expect((await run.done).exitCode).toBe(130);
  expect((await project.cairn('resume', 'last')).exitCode).toBe(2);
});

test('cancel ends a run whose event loop is blocked', async () => {
  const body = `const { existsSync, writeFileSync } = await import('node:fs');
    setInterval(() => {
      if (!existsSync(process.env.HOME + '/pids')) return;
      writeFileSync('blocked', '');
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    }, 10);
    await agent('hang');`;
  const project = projectWithAgent({ 'flow.ts': flow(body) });
  const run = project.start('run', 'flow.ts');
  const agent = await project.hangingAgent();
  await until(() => project.exists('blocked'));
  expect((await project.json('cancel', 'last')).status).toBe('cancelled');
  expect([isAlive(agent), isAlive(run.pid)]).toEqual([false, false]);
});

test('cancel stops the agents while another process holds the write lock', async () => {
  const project = projectWithAgent(HANGS);
  project.start('run', 'flow.ts');
  const agent = await project.hangingAgent();
  const journal = openJournal(project);
  journal.exec('PRAGMA busy_timeout = 10000; BEGIN IMMEDIATE');
  const cancelled = project.json('cancel', 'last');
  await until(() => !isAlive(agent));
  journal.exec('ROLLBACK');
  expect((await cancelled).status).toBe('cancelled');
});

test('reconcile continues a run on the source that was last started', async () => {
  const project = projectWithAgent({
    'flow.ts': `import { word } from './word.ts';\n${flow(`return word + await agent('hang', { once: true, label: 'publish' });`)}`,
    'word.ts': `export const word = 'old ';`,
  });
  const run = project.start('run', 'flow.ts');
  await project.hangingAgent();
  run.kill('SIGKILL');
  await run.done;
  const waiting = await project.cairn('resume', 'last', '--json');
  expect([waiting.exitCode, waiting.json.waits[0].kind]).toEqual([4, 'reconcile']);

  project.edit('word.ts', 'old', 'new');
  expect((await project.cairn('reconcile', 'last')).exitCode).toBe(2);
  expect((await project.json('reconcile', 'last', '--done', '--hash', 'other')).error.code).toBe('STALE_DECISION');
  expect((await project.cairn('reconcile', 'last', 'publish', '--done', '--result', 'by hand')).exitCode).toBe(0);
  expect(await project.json('wait', 'last')).toMatchObject({ status: 'succeeded', output: 'old by hand' });
  expect(project.calls()).toEqual(['hang']);
});
