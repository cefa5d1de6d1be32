import { expect, test } from 'vitest';
import { agent, call, parallel, workflow } from '../../src/index.ts';
import { createHarness, range } from '../support/harness.js';

const look = (n) => agent(`call ${n}`, { sandbox: 'readonly' });
const fanOut = (count) => () => parallel(range(count).map((n) => () => look(n)));
const costing =
  (costUsd) =>
  (_turn, { report }) =>
    report({ type: 'usage', usage: { inputTokens: 90, outputTokens: 10, costUsd } }) ?? 'ok';

test('500 calls under the defaults pause with an estimate before any starts', async () => {
  const h = await createHarness();
  const summary = await h.run(fanOut(500));
  expect(summary).toMatchObject({
    status: 'waiting',
    waits: [{ kind: 'budget', proposal: { waitingCalls: 500, command: 'cairn resume r --max-agents 500' } }],
  });
  expect((await h.sdk.resume('r')).status).toBe('waiting');
  expect(h.turns).toEqual([]);
  expect(await h.sdk.resume('r', { maxAgents: 500 })).toMatchObject({
    status: 'succeeded',
    counts: { ran: 500 },
    waits: [],
  });
});

test('exactly the cap is allowed, and the mock is free', async () => {
  const h = await createHarness();
  expect((await h.run(fanOut(100))).status).toBe('succeeded');
  expect((await h.run(fanOut(300), { id: 'mock', mock: true })).status).toBe('succeeded');
});

test('trying a failed call again is no further call', async () => {
  const h = await createHarness({
    answer: ({ prompt }) => (prompt === 'call 4' ? Promise.reject(new Error('down')) : 'ok'),
  });
  await h.run(fanOut(100));
  h.answer = () => 'ok';
  expect(await h.run(fanOut(100))).toMatchObject({ status: 'succeeded', counts: { ran: 1 } });
});

test('an approval at least doubles the cap, so that a loop does not ask for each call', async () => {
  const h = await createHarness();
  await h.run(async () => [await look(1), await look(2), await look(3), await look(4)], { maxAgents: 2 });
  expect((await h.sdk.approve('r', { wait: true })).status).toBe('succeeded');
});

test('calls count across children, resumes and edits', async () => {
  const h = await createHarness();
  const child = workflow({ name: 'child' }, look);
  await h.run(async () => [await call(child, 1), await call(child, 2)], { maxAgents: 3 });
  expect((await h.run(async () => [await call(child, 3), await call(child, 4)])).status).toBe('waiting');
  expect(h.turns).toHaveLength(3);
});

test('the cost of the first calls shows that the rest would pass the cap', async () => {
  const h = await createHarness({ answer: costing(2) });
  const summary = await h.run(fanOut(50), { concurrency: 2 });
  expect(summary).toMatchObject({
    status: 'waiting',
    waits: [{ label: expect.stringContaining('its cap is $25.00') }],
  });
  expect(summary.usage.costUsd).toBeLessThanOrEqual(6);
  expect(await h.sdk.resume('r', { maxCost: 125 })).toMatchObject({ status: 'succeeded', usage: { costUsd: 100 } });
});

test('an endless loop stops short of the cap, and stays stopped', async () => {
  const h = await createHarness({ answer: costing(10) });
  const flow = async () => {
    for (;;) await look(0);
  };
  expect(await h.run(flow)).toMatchObject({ status: 'waiting', usage: { costUsd: 20 } });
  expect(await h.run(flow)).toMatchObject({ status: 'waiting', usage: { costUsd: 20 } });
});

test.each([
  [{ maxTokens: 250 }, 2],
  [{ maxTime: '0s' }, 0],
  [{ maxCost: 0 }, 0],
])('%j holds calls back whose cost is unknown', async (cap, ran) => {
  const h = await createHarness({ answer: costing(null) });
  const summary = await h.run(async () => [await look(1), await look(2), await look(3)], cap);
  expect(summary).toMatchObject({ status: 'waiting', counts: { ran }, usage: { costUsd: null } });
});
