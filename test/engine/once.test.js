import { expect, test } from 'vitest';
import { exec, parallel, step } from '../../src/index.ts';
import { createHarness, hang } from '../support/harness.js';
import { until } from '../support/project.js';

/** A run whose `once` step was cut off after its effect. */
async function cutOff() {
  const h = await createHarness();
  h.sent = 0;
  h.flow = () =>
    parallel([
      () => step('send', (context) => (++h.sent === 1 ? hang(context) : 'sent'), { once: true }),
      () => step('other', () => 'done'),
    ]);
  const first = h.run(h.flow);
  await until(() => h.sent === 1 && h.events.some(({ type }) => type === 'step.finished'));
  await h.reopen();
  await first;
  return h;
}

test('a step whose outcome is unknown waits, however often the run is resumed', async () => {
  const h = await cutOff();
  const { status, waits } = await h.run(h.flow);
  expect({ status, waits }).toMatchObject({
    status: 'waiting',
    waits: [{ kind: 'reconcile', label: 'send', choices: ['done', 'retry'] }],
  });
  expect(await h.run(h.flow)).toMatchObject({ status: 'waiting', waits });
  expect(h.sent).toBe(1);
});

test('"done" gives the workflow the result that a person supplies', async () => {
  const h = await cutOff();
  await h.run(h.flow);
  expect(await h.sdk.reconcile('r', { done: true, result: 'by hand', wait: true })).toMatchObject({
    status: 'succeeded',
    output: ['by hand', 'done'],
  });
  expect(h.sent).toBe(1);
});

test('"retry" runs it; the same decision again is harmless, and the other is refused', async () => {
  const h = await cutOff();
  await h.run(h.flow);
  await h.sdk.reconcile('r', { retry: true });
  expect((await h.sdk.wait('r')).output).toEqual(['sent', 'done']);
  expect((await h.sdk.reconcile('r', { retry: true })).status).toBe('succeeded');
  await expect(h.sdk.reconcile('r', { done: true })).rejects.toMatchObject({ code: 'DECISION_CONFLICT' });
  expect(h.sent).toBe(2);
});

test('a decision reaches a run that is still busy elsewhere', async () => {
  const h = await cutOff();
  let isSettled = false;
  const running = h.run(() => parallel([h.flow, () => until(() => isSettled)]));
  await until(async () => (await h.sdk.status('r')).waits.length === 1);
  await h.sdk.reconcile('r', { retry: true });
  isSettled = await until(() => h.sent === 2);
  expect((await running).status).toBe('succeeded');
});

test('a stale record waits too, and "done" keeps its result', async () => {
  const h = await createHarness();
  const flow = (text) => async () =>
    (await exec`sh -c ${`echo ${text} > file`}`) && (await exec({ once: true })`cat file`).stdout;
  await h.run(flow('one'));
  expect((await h.run(flow('two'))).status).toBe('waiting');
  expect((await h.sdk.reconcile('r', { done: true, wait: true })).output).toBe('one');
});

test('a command that failed is not repeated silently, and a supplied result is checked', async () => {
  const h = await createHarness();
  const flow = () => exec({ once: true })`false`;
  expect((await h.run(flow)).status).toBe('failed');
  expect((await h.run(flow)).status).toBe('waiting');
  await expect(h.sdk.reconcile('r', { done: true, result: { stdout: 1 } })).rejects.toMatchObject({
    code: 'INVALID_DECISION',
  });
  expect((await h.sdk.reconcile('r', { done: true, wait: true })).output).toEqual({
    stdout: '',
    stderr: '',
    lines: [],
    exitCode: 0,
  });
});
