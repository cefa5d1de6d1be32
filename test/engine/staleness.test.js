import { describe, expect, test } from 'vitest';
import { agent, call, exec, pipeline, step, workflow } from '../../src/index.ts';
import { createHarness, hang, range, withEditor } from '../support/harness.js';
import { until } from '../support/project.js';

describe('no stale results', () => {
  const fixThenTest = (prompt) => async () => {
    await agent(prompt);
    return [(await exec`cat code`).stdout, await agent('review')];
  };

  test.each([true, false])('a fix is edited, and the test after it runs again (git: %s)', async (git) => {
    const h = await withEditor({ git });
    await h.run(fixThenTest('write code one'));
    h.takePrompts();
    expect((await h.run(fixThenTest('write code two'))).output[0]).toBe('two');
    // Outside git the review is taken to have made edits, which must not be made twice.
    expect(h.takePrompts()).toEqual(git ? ['write code two', 'review'] : ['write code two']);
    expect((await h.run(fixThenTest('write code two'))).counts.ran).toBe(0);
  });

  test('also if the fix was cut off, and its second attempt changed nothing more', async () => {
    const h = await withEditor();
    await h.run(fixThenTest('write code one'));
    h.answer = (turn, context) => h.edit(turn) && hang(context);
    const cutOff = h.run(fixThenTest('write code two'));
    await until(() => h.read('code') === 'two');
    await h.reopen();
    expect((await cutOff).status).toBe('interrupted');
    h.answer = () => 'it was done already';
    expect((await h.run(fixThenTest('write code two'))).output[0]).toBe('two');
  });

  test('also if the run stopped between the fix and the test', async () => {
    const h = await withEditor();
    let stops = false;
    const flow = (prompt) => async () => {
      await agent(prompt);
      if (stops) throw new Error('stop');
      return (await exec`cat code`).stdout;
    };
    await h.run(flow('write code one'));
    stops = true;
    await h.run(flow('write code two'));
    stops = false;
    expect((await h.run(flow('write code two'))).output).toBe('two');
  });

  test('removing the test before a fix does not hand its result to the test after it', async () => {
    const h = await withEditor({ files: { code: 'old' } });
    await h.run(async () => [await exec`cat code`, await agent('write code new'), await exec`cat code`]);
    expect((await h.run(async () => (await agent('write code new')) && (await exec`cat code`).stdout)).output).toBe(
      'new',
    );
  });

  test('keepAll reuses what is stale, for good', async () => {
    const h = await withEditor();
    let prompt = 'write code one';
    const flow = () => fixThenTest(prompt)();
    await h.run(flow);
    prompt = 'write code two';
    expect((await h.sdk.resume('r', { keepAll: true })).output[0]).toBe('one');
    expect((await h.sdk.resume('r')).counts.ran).toBe(0);
  });

  test.each(['finishes', 'fails', 'is cut off'])('prompt A is edited to B, which %s, and back to A', async (fate) => {
    const h = await withEditor();
    const flow = (prompt) => async () => [await agent(prompt), await agent('append later x')][0];
    await h.run(flow('write code A'));
    h.answer = (turn, context) =>
      ({
        finishes: () => h.edit(turn),
        fails: () => h.edit(turn) && Promise.reject(new Error('down')),
        'is cut off': () => h.edit(turn) && hang(context),
      })[fate]();
    const second = h.run(flow('write code B'));
    await (fate === 'is cut off' ? until(() => h.read('code') === 'B') : second);
    await h.reopen();
    h.answer = h.edit;
    expect((await h.run(flow('write code A'))).output).toBe('A');
    expect([h.read('code'), h.read('later')]).toEqual(['A', 'x\n']);
  });

  test('a step that is inserted replaces nothing, even across a stop', async () => {
    const h = await withEditor();
    await h.run(() => agent('append log old'));
    let stops = true;
    const flow = async () => {
      await agent('append log new');
      if (stops) throw new Error('stop');
      await agent('append log old');
    };
    await h.run(flow);
    stops = false;
    await h.run(flow);
    expect(h.read('log')).toBe('old\nnew\n');
  });

  test('the edits of a fix that failed count, also when it is edited into one that changes nothing more', async () => {
    const h = await withEditor();
    await h.run(fixThenTest('write code A'));
    h.answer = (turn) => h.edit(turn) && Promise.reject(new Error('down'));
    await h.run(fixThenTest('write code B'));
    h.answer = h.edit;
    expect((await h.run(fixThenTest('please write code B'))).output[0]).toBe('B');
  });

  test('a step that is put in, fails and is taken out again repeats nothing', async () => {
    const h = await withEditor();
    await h.run(() => agent('append log x'));
    await h.run(async () => [await exec`false`, await agent('append log x')]);
    await h.run(() => agent('append log x'));
    expect(h.read('log')).toBe('x\n');
  });

  test('a commit is a change, although the files stay the same', async () => {
    const h = await createHarness();
    const flow = (message) => async () =>
      (await exec`git commit --allow-empty -m ${message}`) && (await exec`git log -1 --format=%s`).stdout;
    await h.run(flow('one'));
    expect((await h.run(flow('two'))).output).toBe('two');
  });

  test('the first item is removed from a pipeline', async () => {
    const h = await createHarness();
    let items = [1, 2, 3];
    const flow = () => pipeline(items, (item) => step('double', () => item * 2));
    await h.run(flow);
    items = [2, 3];
    expect(await h.run(flow)).toMatchObject({ output: [4, 6], counts: { ran: 0 } });
  });

  test('the first item is removed from a list mapped to step', async () => {
    const h = await createHarness({ files: { list: '1\n2\n3\n' } });
    const double = (items) => Promise.all(items.map((item) => step('double', () => item * 2)));
    await h.run(() => double([1, 2, 3]));
    expect((await h.run(() => double([2, 3]))).output).toEqual([4, 6]);

    await h.run(async () => double((await exec`cat list`).lines));
    h.write('list', '2\n3\n');
    expect((await h.sdk.resume('r', { redo: ['cat list'] })).output).toEqual([4, 6]);
  });

  test('a function step with deps outlives an edit, until its deps or its own text change', async () => {
    const h = await createHarness();
    await h.run(() => step('s', () => 1, { deps: [new Map([['a', 1]])] }));
    expect((await h.run(async () => step('s', () => 1, { deps: [new Map([['a', 1]])] }))).counts.ran).toBe(0);
    expect((await h.run(() => step('s', () => 1, { deps: [new Map([['a', 2]])] }))).counts.ran).toBe(1);
    expect((await h.run(() => step('s', () => 2, { deps: [new Map([['a', 2]])] }))).output).toBe(2);
  });

  test("a child's file changes count for its parent", async () => {
    const h = await withEditor();
    const child = workflow({ name: 'child' }, (prompt) => agent(prompt));
    const flow = (prompt) => async () => (await call(child, prompt)) && (await exec`cat code`).stdout;
    await h.run(flow('write code one'));
    expect((await h.run(flow('write code two'))).output).toBe('two');
  });

  test('no simulated answer is used with a real agent, and a simulation displaces no real one', async () => {
    const h = await createHarness();
    const flow = () => agent('think');
    expect(await h.run(flow, { mock: true })).toMatchObject({
      simulated: true,
      output: expect.stringContaining('simulated'),
    });
    expect(await h.run(flow, { agent: 'scripted' })).toMatchObject({ simulated: false, output: 're: think' });
    await h.run(flow, { mock: true });
    expect(await h.run(flow, { mock: false })).toMatchObject({ simulated: false, counts: { ran: 0, reused: 1 } });
  });
});

describe('failures on resume', () => {
  test.each(['throws', 'gives its exit code'])(
    'three rounds of fix and test fail, and a person mends the code (the test %s)',
    async (style) => {
      const h = await withEditor();
      const passes = () =>
        style === 'throws'
          ? exec`test -e mended`.then(
              () => true,
              () => false,
            )
          : exec({ reject: false })`test -e mended`.then(({ exitCode }) => exitCode === 0);
      const flow = async () => {
        for (const round of range(3)) {
          await agent(`append code ${round}`);
          if (await passes()) return round;
        }
        throw new Error('still broken');
      };
      expect((await h.run(flow)).status).toBe('failed');
      h.write('mended', '');
      expect(await h.run(flow)).toMatchObject({ status: 'succeeded', output: 2, counts: { ran: 1 } });
      expect(h.lines('code')).toEqual(['0', '1', '2']);
    },
  );

  test('a failed test beside a slower step is tried again too', async () => {
    const h = await createHarness();
    const flow = async () => {
      const [{ exitCode }] = await Promise.all([exec({ reject: false })`test -e mended`, exec`sleep 0.2`]);
      if (exitCode !== 0) throw new Error('broken');
    };
    await h.run(flow);
    h.write('mended', '');
    expect(await h.run(flow)).toMatchObject({ status: 'succeeded', counts: { ran: 1 } });
  });

  test('a failure that the workflow handled replays as it happened', async () => {
    const h = await createHarness();
    let calls = 0;
    const flow = () =>
      step('flaky', () => (calls++ === 0 ? Promise.reject(new RangeError('first')) : 'fine')).catch(
        (error) => `${error.name}: ${error.message}`,
      );
    expect((await h.run(flow)).output).toBe('RangeError: first');
    expect((await h.run(flow)).output).toBe('RangeError: first');
  });

  test('failures that ended the run together are all tried again, however they were wrapped', async () => {
    const h = await createHarness();
    let isBroken = true;
    const attempt = (n) => step('s', () => (isBroken ? Promise.reject(new Error('down')) : n), { deps: [n] });
    const flow = () =>
      Promise.all(range(3).map(attempt)).catch((cause) => Promise.reject(new Error('wrapped', { cause })));
    expect(await h.run(flow)).toMatchObject({ status: 'failed', failures: [{ label: 's' }] });
    isBroken = false;
    expect((await h.run(flow)).output).toEqual([0, 1, 2]);
  });

  test('a dry run names what would run, and changes nothing', async () => {
    const h = await withEditor();
    await h.run(fixThenTestOnce);
    const before = await h.sdk.logs('r');
    const preview = await h.sdk.resume('r', { dryRun: true, redo: ['write*'] });
    expect(preview.steps.map(({ label, reason }) => [label, reason])).toEqual([
      ['write code one', 'redo'],
      ['cat code', 'stale'],
    ]);
    expect(await h.sdk.logs('r')).toEqual(before);
    expect(h.turns).toHaveLength(1);
  });

  async function fixThenTestOnce() {
    await agent('write code one');
    await exec`cat code`;
  }
});
