import { setTimeout as pause } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { until } from '../support/project.js';
import { flow, projectWithAgent } from './fixtures.js';

const NOISY = {
  'flow.ts': flow(`for (let i = 0; i < 300; i++) log('x'.repeat(5000)); return step('last', () => 'end');`),
};

test('20 MB of --json is whole through a slow pipe, whatever the workflow prints', async () => {
  const project = projectWithAgent({ 'flow.ts': flow(`console.log('noise'); return 'é'.repeat(10_000_000);`) });
  const run = project.start('run', 'flow.ts', '--json');
  run.stdout.pause();
  await until(() => run.output.stderr.includes('succeeded'));
  await pause(300);
  run.stdout.resume();
  const { exitCode, json, stderr } = await run.done;
  expect([exitCode, json.output.length]).toEqual([0, 10_000_000]);
  expect(stderr).toContain('noise');
});

test('a run ends well when its stdout and stderr are closed', async () => {
  const project = projectWithAgent(NOISY);
  const run = project.start('run', 'flow.ts');
  run.stdout.destroy();
  run.stderr.destroy();
  expect((await run.done).exitCode).toBe(0);
  expect((await project.json('status', 'last')).output).toBe('end');

  const logs = project.start('logs', 'last');
  logs.stdout.destroy();
  expect(await logs.done).toMatchObject({ exitCode: 0, stderr: '' });
});

test('a run ends when nobody reads its stderr', async () => {
  const project = projectWithAgent(NOISY);
  const run = project.start('run', 'flow.ts');
  run.stderr.pause();
  await until(() => run.exitCode !== null);
  run.stderr.resume();
  expect(await run.done).toMatchObject({ exitCode: 0, stdout: 'end\n' });
});

test('terminal escapes in labels, logs, answers and errors stay text', async () => {
  const body = String.raw`const text = 'a\x1b]0;title\x07\x1b[2J\x9b2J\x08z';
    phase(text); log(text);
    await agent(text, { label: 'echo' }); await agent(text);
    throw new Error(text);`;
  const project = projectWithAgent({ 'flow.ts': flow(body) });
  const first = await project.cairn('run', 'flow.ts', '--verbose');
  const later = ['status last', 'steps last', 'show last echo', 'logs last', 'show last echo --json'];
  for (const { stdout, stderr } of [
    first,
    ...(await Promise.all(later.map((line) => project.cairn(...line.split(' '))))),
  ]) {
    expect(stdout + stderr).toContain('z');
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
  }
});
