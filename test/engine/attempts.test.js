import { describe, expect, test } from 'vitest';
import { agent, call, exec, log, parallel, phase, pipeline, step, workflow } from '../../src/index.ts';
import { createHarness, hang, range } from '../support/harness.js';
import { until } from '../support/project.js';

describe('attempts', () => {
  test('a step is tried again as often as it asks, and every attempt is kept', async () => {
    const h = await createHarness();
    const flaky = ({ attempt }) => (attempt < 3 ? Promise.reject(new Error(`try ${attempt}`)) : attempt);
    expect((await h.run(() => step('flaky', flaky, { retries: 2 }))).output).toBe(3);
    expect(await h.sdk.show('r', { step: 'flaky' })).toMatchObject({
      attempts: 3,
      failedAttempts: [{ message: 'try 1' }, { message: 'try 2' }],
    });
    expect(await h.run(() => step('flaky', flaky, { retries: 1 }), { id: 'short' })).toMatchObject({
      status: 'failed',
      error: { message: 'try 2' },
    });
  });

  test('a timeout fails the step, even one that ignores its signal, and its dependants do not start', async () => {
    const h = await createHarness();
    let seen;
    const summary = await h.run(async () => {
      await step('stuck', ({ signal }) => new Promise(() => (seen = signal)), { timeout: 20 });
      await agent('next');
    });
    expect(summary).toMatchObject({ status: 'failed', error: { code: 'TIMEOUT' } });
    expect([seen.aborted, h.turns]).toEqual([true, []]);
  });

  test('an agent that prints some text and then stalls has failed', async () => {
    const h = await createHarness();
    const summary = await h.run(() =>
      agent('go', { using: 'command:sh -c "echo partial; sleep 600"', silence: 100, retries: 0 }),
    );
    expect(summary).toMatchObject({ status: 'failed', output: null, error: { code: 'STALLED' } });
  });

  test('a timeout ends an adapter that ignores its signal', async () => {
    const h = await createHarness({ answer: () => new Promise(() => {}) });
    expect((await h.run(() => agent('go', { timeout: 10 }))).error.code).toBe('TIMEOUT');
  });

  test('steps that nobody awaited are mentioned', async () => {
    const h = await createHarness();
    await h.run(() => void agent('forgotten'));
    expect(h.notices()).toEqual([expect.stringContaining('Is an `await` missing?')]);
  });

  test('a signal ends a step that runs, and one that stands in line', async () => {
    const h = await createHarness({ answer: (_turn, context) => hang(context) });
    const summary = await h.run(
      async () => {
        const controller = new AbortController();
        const calls = range(2).map((n) => agent(`call ${n}`, { signal: controller.signal }).catch(({ code }) => code));
        await until(() => h.turns.length === 1);
        controller.abort();
        return Promise.all(calls);
      },
      { concurrency: 1 },
    );
    expect([summary.output, h.turns.length]).toEqual([['ABORTED', 'ABORTED'], 1]);
  });

  test('the limit holds across nesting and children, and nesting cannot deadlock', async () => {
    let running = 0;
    let most = 0;
    const h = await createHarness({
      async answer() {
        most = Math.max(most, ++running);
        await until(() => most === 2);
        running -= 1;
        return 'ok';
      },
    });
    const child = workflow({ name: 'child' }, (item) =>
      parallel(range(3).map((n) => () => agent(`${item} ${n}`, { sandbox: 'readonly' }))),
    );
    const summary = await h.run(() => pipeline(range(4), (item) => parallel([() => call(child, item)])), {
      concurrency: 2,
    });
    expect([summary.counts.ran, most]).toEqual([12, 2]);
  });

  test('cancel ends a run for good', async () => {
    const h = await createHarness({ answer: (_turn, context) => hang(context) });
    const running = h.run(() => agent('forever'));
    await until(() => h.turns.length === 1);
    expect((await h.sdk.cancel('r')).status).toBe('cancelled');
    expect((await running).status).toBe('cancelled');
    await expect(h.sdk.resume('r')).rejects.toMatchObject({ code: 'RUN_CANCELLED' });
  });
});

describe('results', () => {
  const circular = {};
  circular.self = circular;

  test.each([
    ['a bigint', { n: [1n] }, 'result.n[0] is a bigint'],
    ['a Map', new Map(), 'result is a Map'],
    ['a Date', { at: new Date(0) }, 'result.at is a Date'],
    ['NaN', NaN, 'result is NaN'],
    ['a cycle', circular, 'is circular'],
    ['33 MB', 'x'.repeat(33 * 2 ** 20), 'over the limit of 32 MB'],
  ])('%s fails that step only', async (_name, value, message) => {
    const h = await createHarness();
    const summary = await h.run(() => parallel([() => step('bad', () => value), () => step('good', () => 1)]));
    expect(summary).toMatchObject({
      status: 'partial',
      output: [null, 1],
      failures: [{ label: 'bad', error: { message: expect.stringContaining(message) } }],
    });
  });

  test('NUL, lone surrogates and undefined come back as they were', async () => {
    const h = await createHarness();
    const flow = async () => [await step('text', () => 'a\0b\ud800c'), (await step('nothing', () => {})) === undefined];
    expect((await h.run(flow)).output).toEqual(['a\0b\ud800c', true]);
    expect((await h.run(flow)).output).toEqual(['a\0b\ud800c', true]);
  });

  test('5 MB pass from an agent to a command intact', async () => {
    const text = 'é"`$(touch marker)\n'.repeat(270_000) + 'end';
    const h = await createHarness({ answer: () => text });
    const summary = await h.run(async () => (await exec({ stdin: await agent('write') })`cat`).stdout === text);
    expect([summary.output, h.exists('marker')]).toEqual([true, false]);
  });
});

describe('fan-out', () => {
  test('if every verifier dies, the run is partial and says who', async () => {
    const h = await createHarness({ answer: () => Promise.reject(new Error('dead')) });
    const summary = await h.run(() => parallel(range(3).map((n) => () => agent('verify', { label: `v${n}` }))));
    expect(summary).toMatchObject({ status: 'partial', output: [null, null, null], counts: { failed: 3 } });
    expect(summary.failures.map(({ label }) => label).sort()).toEqual(['v0', 'v1', 'v2']);
    expect(await h.sdk.status('r')).toEqual(summary);
  });

  test('with settle, the workflow decides', async () => {
    const h = await createHarness();
    const summary = await h.run(() => parallel([() => step('a', () => 1), () => exec`false`], { settle: true }));
    expect(summary).toMatchObject({
      status: 'succeeded',
      output: [
        { status: 'fulfilled', value: 1 },
        { status: 'rejected', reason: { code: 'COMMAND_FAILED' } },
      ],
    });
  });

  test('a pipeline has no barrier, skips the rest after null, and drops an item that throws', async () => {
    const h = await createHarness();
    let quickIsDone = false;
    const first = async (item) => {
      if (item === 'slow') await until(() => quickIsDone);
      if (item === 'bad') throw new Error('bad item');
      return item === 'skip' ? null : item;
    };
    const second = (previous, item, index) => {
      quickIsDone = true;
      return `${previous} ${item} ${index}`;
    };
    const summary = await h.run(() => pipeline(['slow', 'quick', 'skip', 'bad'], first, second));
    expect(summary).toMatchObject({
      status: 'partial',
      output: ['slow slow 0', 'quick quick 1', null, null],
      failures: [{ stepKey: null, label: 'item 4' }],
    });
  });

  test('identical calls are separate executions', async () => {
    let count = 0;
    const h = await createHarness({ answer: () => `vote ${count++}` });
    const flow = () => parallel(range(3).map(() => () => agent('vote')));
    const { output } = await h.run(flow);
    expect(new Set(output).size).toBe(3);
    expect((await h.run(flow)).output).toEqual(output);
  });

  test('a phase belongs to its branch', async () => {
    const h = await createHarness();
    await h.run(async () => {
      phase('Outer');
      await parallel([() => phase('Inner') ?? step('a', () => log('from a step'))]);
      await step('b', () => 2);
    });
    expect((await h.steps()).map((each) => each.phase)).toEqual(['Inner', 'Outer']);
    expect(h.events).toContainEqual(expect.objectContaining({ type: 'log', text: 'from a step' }));
  });
});

describe('mistakes', () => {
  const endless = workflow({ name: 'endless' }, () => call(endless));
  const typed = workflow({ name: 'typed', input: { type: 'integer' }, output: { type: 'string' } }, (n) => n);

  test.each([
    [() => step('outer', () => step('inner', () => 1)), 'NESTED_STEP', 'inside the step "outer"'],
    [() => step('s', () => 1, { onec: true }), 'INVALID_OPTION', 'has no option "onec"'],
    [() => step('s', () => 1, { timeout: '5 minuts' }), 'INVALID_OPTION', 'timeout must be a duration'],
    [() => step('s', () => 1, { once: true, retries: 1 }), 'INVALID_OPTION', 'retries must be 0'],
    [() => parallel([Promise.resolve()]), 'INVALID_OPTION', 'must be a function'],
    [() => agent(undefined), 'INVALID_OPTION', 'The prompt must be a text'],
    [() => agent('hi', { using: 'cluade' }), 'UNKNOWN_AGENT', 'no agent "cluade"'],
    [() => agent('hi', { using: ['scripted', 'mock'] }), 'INVALID_OPTION', 'never the mock beside a real one'],
    [() => agent('hi', { skills: ['none'] }), 'UNKNOWN_SKILL', 'no skill "none"'],
    [() => agent('hi', { schema: { type: 'strin' } }), 'INVALID_SCHEMA', 'strin'],
    [() => call(endless), 'TOO_DEEP', 'more than 32 deep'],
    [() => call(typed, 'one'), 'INVALID_INPUT', 'expected integer'],
    [() => call(typed, 1), 'INVALID_OUTPUT', 'expected string'],
  ])('%s', async (flow, code, message) => {
    const h = await createHarness();
    expect((await h.run(flow)).error).toMatchObject({ code, message: expect.stringContaining(message) });
    expect(h.turns).toEqual([]);
  });

  test('a step outside a run says how to start one', async () => {
    await expect(agent('hi')).rejects.toMatchObject({ code: 'NO_RUN', hint: expect.stringContaining('cairn run') });
  });

  test('the same id with other input is refused, and with the same input continues', async () => {
    const h = await createHarness();
    const flow = (input) => step('s', () => input);
    await h.run(flow, { input: { a: 1, b: 2 } });
    await expect(h.run(flow, { input: { a: 2 } })).rejects.toMatchObject({ code: 'RUN_CONFLICT' });
    expect((await h.run(flow, { input: { b: 2, a: 1 } })).counts.reused).toBe(1);
  });
});
