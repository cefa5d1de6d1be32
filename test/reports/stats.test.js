import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { agent, approve, CairnError, parallel, step, workflow } from '../../src/index.ts';
import { Journal } from '../../src/journal/journal.ts';
import { periodOf, periodsBetween } from '../../src/reports/stats/periods.ts';
import { createHarness, hang, skipAhead } from '../support/harness.js';
import { until } from '../support/project.js';

const DAY_MS = 86_400_000;

/** The prompt is its cost in dollars. `free` reports none, and `fail` fails. */
function priced({ prompt }, { report }) {
  report({ type: 'usage', usage: { inputTokens: 10, outputTokens: 1, costUsd: Number(prompt) || null } });
  if (prompt === 'fail') throw new Error('No.');
  return 'done';
}

async function createStore(options) {
  const h = await createHarness({ git: false, answer: priced, ...options });
  h.ask = (meta, prompts, runOptions) =>
    h.sdk.run(
      workflow(meta, async () => {
        for (const prompt of prompts) await agent(prompt, { retries: 0 });
      }),
      runOptions,
    );
  h.stats = (query) => h.sdk.stats(query?.name, query);
  return h;
}

test('gives success rate and cost by workflow and by version', async () => {
  const h = await createStore();
  await h.ask({ name: 'review', version: '1' }, ['1', '2']);
  await h.ask({ name: 'review', version: '1' }, ['4', 'fail']);
  await h.ask({ name: 'review', version: '2' }, ['5']);
  await h.sdk.run(workflow({ name: 'gate' }, () => approve('Go?')));

  const { total, groups } = await h.stats();
  expect(total).toMatchObject({ runs: 4, succeeded: 2, failed: 1, successRate: 2 / 3, calls: 5, unpricedCalls: 1 });
  expect(groups).toMatchObject([
    { workflow: 'review', runs: 3, meanCostUsd: 4, usage: { costUsd: 12, inputTokens: 50 } },
    { workflow: 'gate', runs: 1, successRate: null, meanMs: null, usage: { costUsd: null } },
  ]);
  expect((await h.stats({ name: 'review' })).groups).toMatchObject([
    { version: '1', runs: 2, successRate: 0.5, meanCostUsd: 3 },
    { version: '2', runs: 1, successRate: 1, meanCostUsd: 5 },
  ]);
  const { stdout } = await h.cairn('stats');
  expect(stdout).toContain(
    '4 runs: 2 succeeded, 1 failed, 1 cancelled or unfinished. 5 agent calls, cost at least $12.00.',
  );
  expect(stdout).toMatch(/review +3 +66% +\S+ +\$4\.00 +at least \$12\.00/);
});

test('a partial run is no success, and a cost that nobody reported is not zero', async () => {
  const h = await createStore();
  await h.run(() => parallel(['free', 'fail'].map((prompt) => () => agent(prompt, { retries: 0 }))));
  expect((await h.stats()).total).toMatchObject({
    partial: 1,
    successRate: 0,
    meanCostUsd: null,
    unpricedCalls: 2,
    usage: { costUsd: null },
  });
  expect((await h.cairn('stats')).stdout).toMatch(/test +1 +0% +\S+ +unknown +unknown/);
});

test('simulated runs are counted apart, and a rehearsal is no part of the run that it became', async () => {
  const h = await createStore();
  await h.ask({ name: 'review' }, ['1'], { mock: true });
  await h.ask({ name: 'review' }, ['2'], { mock: true, id: 'r' });
  expect(await h.stats()).toMatchObject({ leftOut: 2, total: { runs: 0 }, groups: [] });
  expect((await h.cairn('stats', '--simulated')).stdout).toMatch(/^2 simulated runs: 2 succeeded/);

  await h.ask({ name: 'review' }, ['2'], { agent: 'scripted', id: 'r' });
  expect(await h.stats({ by: 'agent' })).toMatchObject({ leftOut: 1, groups: [{ agent: 'scripted', calls: 1 }] });
});

test('an agent that a step gave up on keeps its failure and its cost', async () => {
  const h = await createStore({
    answer(turn, context) {
      priced({ prompt: turn.agent === 'spare' ? '3' : '1' }, context);
      if (turn.agent === 'spare') return 'done';
      throw new CairnError('AGENT_AUTH', 'Not logged in.');
    },
  });
  await h.run(() => agent('Go', { using: ['scripted', 'spare'] }));
  expect((await h.stats({ by: 'agent' })).groups).toMatchObject([
    { agent: 'scripted', calls: 1, successRate: 0, meanCostUsd: 1 },
    { agent: 'spare', calls: 1, successRate: 1, meanCostUsd: 3 },
  ]);
});

test('each step that a resume reused is saved once, and going on after a gate saves nothing', async () => {
  const h = await createStore();
  await h.ask({ name: 'twice' }, ['1', '2', 'fail'], { id: 'a' });
  await h.ask({ name: 'twice' }, ['1', '2', 'fail'], { id: 'a' });
  await h.ask({ name: 'twice' }, ['1', '2', '4'], { id: 'a' });
  await h.ask({ name: 'idle' }, ['8'], { id: 'b' });
  await h.ask({ name: 'idle' }, ['8'], { id: 'b' });
  await h.run(async () => [await agent('16'), await approve('Go?'), await step('after', () => 1)]);
  expect(await h.sdk.approve('r', { wait: true })).toMatchObject({ status: 'succeeded', counts: { reused: 1 } });

  expect((await h.stats()).saved).toMatchObject({ runs: 1, steps: 2, calls: 2, usage: { costUsd: 3 } });
});

test('follows a run while it goes on, and reads no history twice once it has stopped', async () => {
  const h = await createStore({ answer: (_turn, context) => hang(context) });
  void h.ask({ name: 'slow' }, ['1']);
  await until(() => h.turns.length > 0);
  expect((await h.stats()).total).toMatchObject({ runs: 1, successRate: null });
  await h.reopen();
  expect((await h.stats({ by: 'agent' })).groups).toMatchObject([{ calls: 1, successRate: null }]);

  const reads = vi.spyOn(Journal.prototype, 'events');
  await h.stats();
  expect(reads).not.toHaveBeenCalled();
});

test('gc, which keeps the failures, does not lower the success rate', async () => {
  const h = await createStore();
  await h.ask({ name: 'review' }, ['1']);
  await h.ask({ name: 'review' }, ['fail']);
  expect((await h.sdk.gc(undefined, { olderThan: '0s' })).removed).toHaveLength(1);
  expect((await h.stats()).total).toMatchObject({ runs: 2, successRate: 0.5 });
});

test('a trend has a point for each period with a run', async () => {
  const h = await createStore();
  await h.ask({ name: 'review' }, ['fail']);
  skipAhead(3 * DAY_MS);
  await h.ask({ name: 'review' }, ['1']);
  const { interval, periods, groups } = await h.stats();
  expect(interval).toBe('day');
  expect(groups[0].trend).toMatchObject([
    { period: periods[0], successRate: 0 },
    { period: periods.at(-1), successRate: 1 },
  ]);
  expect((await h.stats({ since: '1d' })).total.runs).toBe(1);
  await expect(h.stats({ since: '7' })).rejects.toThrow('--since needs a unit');
});

test('every time lies in exactly one of the periods', () => {
  const time = fc.integer({ min: 1.6e12, max: 1.7e12 });
  const property = fc.property(time, time, fc.constantFrom('day', 'week', 'month'), (a, b, interval) => {
    const periods = periodsBetween(Math.min(a, b), Math.max(a, b), interval);
    const everyDay = periodsBetween(Math.min(a, b), Math.max(a, b), 'day');
    expect(periods).toEqual([...new Set(everyDay.map((day) => periodOf(day, interval)))]);
    if (interval === 'week') expect(new Date(periods[0]).getUTCDay()).toBe(1);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a project with no runs says so, and gets no store', async () => {
  const h = await createStore();
  expect(await h.cairn('stats')).toMatchObject({ exitCode: 0, stdout: 'No runs to count.\n' });
  expect(h.exists('.cairn')).toBe(false);
});
