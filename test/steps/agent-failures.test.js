import { afterEach, describe, expect, test, vi } from 'vitest';
import { agent, CairnError, parallel } from '../../src/index.ts';
import { createHarness, range, skipAhead } from '../support/harness.js';
import { until } from '../support/project.js';

const HOUR_MS = 3_600_000;
const failure = (code, details) =>
  Promise.reject(new CairnError(code, `scripted ${code}`, { details, hint: 'Log in.' }));
const fanOut = (count, options) => () =>
  parallel(range(count).map((n) => () => agent(`call ${n}`, { sandbox: 'readonly', ...options })));
const quotaWait = (h) =>
  until(async () => (await h.sdk.status('r').catch(() => undefined))?.waits.find(({ kind }) => kind === 'quota'));

afterEach(() => vi.restoreAllMocks());

describe('authentication', () => {
  test('stops the run at once with the fix, and a resume has everything still to do', async () => {
    const h = await createHarness({ answer: () => failure('AGENT_AUTH') });
    expect(await h.run(fanOut(50), { concurrency: 2 })).toMatchObject({
      status: 'failed',
      error: { code: 'AGENT_AUTH', hint: 'Log in.' },
    });
    expect(h.turns.length).toBeLessThanOrEqual(2);
    h.answer = ({ prompt }) => prompt;
    expect(await h.run(fanOut(50))).toMatchObject({ status: 'succeeded', output: range(50).map((n) => `call ${n}`) });
  });

  test('moves every call to the next agent, if there is one', async () => {
    const h = await createHarness({ answer: (turn) => (turn.agent === 'scripted' ? failure('AGENT_AUTH') : 'ok') });
    expect((await h.run(fanOut(10, { using: ['scripted', 'spare'] }), { concurrency: 1 })).status).toBe('succeeded');
    expect(h.turns.filter((turn) => turn.agent === 'scripted')).toHaveLength(1);
  });
});

describe('a quota', () => {
  test('hit at call 5 of 100 starts nothing more, lasts across a restart, and spends no attempt', async () => {
    const resetAt = Date.now() + HOUR_MS;
    const h = await createHarness({
      answer: () => (h.turns.length >= 5 && Date.now() < resetAt ? failure('AGENT_QUOTA', { resetAt }) : 'ok'),
    });
    const first = h.run(fanOut(100), { concurrency: 1 });
    expect(await quotaWait(h)).toMatchObject({ until: resetAt });
    await h.reopen();
    await first;

    h.events.length = 0;
    const second = h.run(fanOut(100));
    await until(() => h.events.some(({ type }) => type === 'wait.opened'));
    expect(h.turns).toHaveLength(5);
    skipAhead(HOUR_MS);
    expect(await second).toMatchObject({ status: 'succeeded', counts: { ran: 96, reused: 4 }, waits: [] });
    expect(new Set((await h.steps()).map(({ attempts }) => attempts))).toEqual(new Set([1]));
  });

  test('moves on to the next agent', async () => {
    const h = await createHarness({
      answer: (turn) => (turn.agent === 'scripted' ? failure('AGENT_QUOTA') : turn.agent),
    });
    expect((await h.run(fanOut(3, { using: ['scripted', 'spare'] }))).output).toEqual(['spare', 'spare', 'spare']);
  });

  test('behind a missing agent makes the run wait, not fail', async () => {
    const h = await createHarness({ answer: () => (h.turns.length === 1 ? failure('AGENT_QUOTA') : 'ok') });
    const running = h.run(fanOut(1, { using: ['command:no-such-program', 'scripted'], sandbox: undefined }));
    await quotaWait(h);
    expect(await h.steps()).toMatchObject([{ status: 'waiting', attempts: 0 }]);
    skipAhead(HOUR_MS);
    expect((await running).output).toEqual(['ok']);
  });
});

test('a rate limit lowers the concurrency, and the run recovers', async () => {
  const h = await createHarness({
    answer: async () =>
      h.turns.length <= 8 ? until(() => h.turns.length >= 8).then(() => failure('AGENT_RATE_LIMIT')) : 'ok',
  });
  expect((await h.run(fanOut(8))).status).toBe('succeeded');
  expect(h.notices()).toEqual(['scripted is rate limited, and now gets 4 at a time.']);
});

test.each([
  ['AGENT_TRANSIENT', {}, 3],
  ['AGENT_TRANSIENT', { retries: 0 }, 1],
  ['AGENT_FAILED', {}, 1],
  ['AGENT_FAILED', { retries: 1 }, 2],
  ['AGENT_FAILED', { using: ['scripted', 'spare'] }, 2],
  ['AGENT_CONTEXT_OVERFLOW', { retries: 3 }, 1],
  ['AGENT_REFUSED', { retries: 3 }, 1],
])('%s with %j is tried %i times', async (code, options, times) => {
  const h = await createHarness({ answer: () => failure(code) });
  expect((await h.run(() => agent('hi', options))).error.code).toBe(code);
  expect(h.turns).toHaveLength(times);
});
