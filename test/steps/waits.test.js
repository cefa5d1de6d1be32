import { afterEach, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { approve, ask, sleep, waitFor } from '../../src/index.ts';
import { createHarness, skipAhead } from '../support/harness.js';
import { until } from '../support/project.js';

const DAY_MS = 86_400_000;

afterEach(() => vi.restoreAllMocks());

test('questions take a text, a choice, a typed value or their default, and refuse the rest', async () => {
  const h = await createHarness();
  const answer = (options) => h.sdk.answer('r', { wait: true, ...options });
  await h.run(async () => [
    await ask('Name?'),
    await ask('Where?', { choices: ['staging', 'production'] }),
    await ask('How many?', { schema: z.int().transform((n) => n * 2) }),
    await ask('Colour?', { default: 'blue' }),
  ]);
  expect((await answer({ text: '42' })).waits).toMatchObject([
    { kind: 'question', label: 'Where?', choices: ['staging', 'production'] },
  ]);
  await expect(answer({ text: 'moon' })).rejects.toMatchObject({ code: 'INVALID_DECISION' });
  await expect(answer({})).rejects.toMatchObject({ code: 'INVALID_DECISION' });
  await answer({ text: 'Staging' });
  await expect(answer({ text: 'many' })).rejects.toMatchObject({ code: 'INVALID_DECISION' });
  await answer({ text: '21' });
  expect((await answer({})).output).toEqual(['42', 'staging', 42, 'blue']);
});

test('signals are delivered in order, also those that came early', async () => {
  const h = await createHarness();
  const send = (name, payload) => h.sdk.signal('r', { name, payload, wait: true });
  await h.run(async () => [
    await waitFor('start', { schema: { type: 'integer' } }),
    await waitFor('item'),
    await waitFor('item'),
    await waitFor('item'),
  ]);
  await send('item', 'a');
  await send('item', 'b');
  await expect(send('start', 'one')).rejects.toMatchObject({ code: 'INVALID_DECISION' });
  expect((await send('start', 1)).waits).toMatchObject([{ kind: 'signal', label: 'item' }]);
  expect((await send('item')).output).toEqual([1, 'a', 'b', null]);
  await expect(send('item')).rejects.toMatchObject({ code: 'NO_WAIT' });
});

test('a sleep keeps the run alive, and its time passes with no process', async () => {
  const h = await createHarness();
  const flow = async () => (await sleep(20)) ?? (await sleep('3d')) ?? 'awake';
  const first = h.run(flow);
  await until(() => h.events.some(({ wait }) => wait?.until > Date.now() + DAY_MS));
  expect((await h.sdk.wait('r', { timeout: '300ms' })).status).toBe('running');
  await h.reopen();
  await first;
  skipAhead(3 * DAY_MS);
  expect((await h.run(flow)).output).toBe('awake');
});

test('a deadline runs from the first opening, closes the gate, and is never a yes', async () => {
  const h = await createHarness();
  const flow = () => approve('deploy', { timeout: '2d' });
  const { waits } = await h.run(flow);
  expect((await h.run(flow)).waits).toEqual(waits);
  skipAhead(2 * DAY_MS);
  await expect(h.sdk.approve('r')).rejects.toMatchObject({ code: 'WAIT_CLOSED' });
  expect(await h.sdk.wait('r')).toMatchObject({ status: 'failed', error: { code: 'TIMEOUT' } });
  expect((await h.run(flow)).waits[0].until).toBeGreaterThan(waits[0].until);
});

test('a question whose deadline passes gives its default', async () => {
  const h = await createHarness();
  await h.run(() => ask('Colour?', { default: 'blue', timeout: '1d' }));
  skipAhead(DAY_MS);
  expect((await h.sdk.wait('r')).output).toBe('blue');
});
