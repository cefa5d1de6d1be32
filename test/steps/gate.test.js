import { renameSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agent, approve, exec, parallel, Rejected, step, waitFor } from '../../src/index.ts';
import { createHarness, range, withEditor } from '../support/harness.js';
import { until } from '../support/project.js';

const yes = (h, options) => h.sdk.approve('r', { wait: true, ...options });
const no = (h, options) => h.sdk.reject('r', { wait: true, ...options });

/** A draft, a gate on it, and a step that publishes it. */
async function drafted(options) {
  const h = await createHarness({ files: { draft: 'one' }, ...options });
  h.flow = async () => {
    await approve('publish', { files: ['draft'] });
    if (h.stops) throw new Error('stopped');
    return (await exec`cat draft`).stdout;
  };
  h.waits = (await h.run(h.flow)).waits;
  return h;
}

describe('a decision', () => {
  test('is recorded with who, when and why', async () => {
    const h = await createHarness();
    const { status, waits } = await h.run(() => approve('plan', { proposal: { steps: 2 } }));
    expect({ status, waits }).toMatchObject({
      status: 'waiting',
      waits: [{ kind: 'gate', label: 'plan', proposal: { steps: 2 } }],
    });
    const { output } = await yes(h, { hash: waits[0].hash, actor: 'lead', note: 'fine' });
    expect(output).toEqual({ actor: 'lead', note: 'fine', at: expect.stringMatching(/^\d{4}-.*Z$/) });
  });

  test('may be given twice, and not both ways', async () => {
    const h = await drafted();
    await yes(h);
    expect((await yes(h)).status).toBe('succeeded');
    await expect(no(h)).rejects.toMatchObject({ code: 'DECISION_CONFLICT' });
  });

  test('a no throws, and no resume or new run turns it into a yes', async () => {
    const h = await drafted();
    expect(await no(h, { note: 'too short' })).toMatchObject({
      status: 'failed',
      error: { code: 'REJECTED', message: 'tester rejected "publish": too short' },
    });
    expect((await h.run(h.flow)).error.code).toBe('REJECTED');
    expect((await h.run(h.flow, { autoConfirmAll: true })).error.code).toBe('REJECTED');
    expect((await h.run(h.flow, { id: 'new' })).status).toBe('waiting');
    expect((await h.steps()).map(({ kind }) => kind)).toEqual(['wait']);
  });

  test('feedback reaches the next try, whose checks run again, and an answer for the old content is refused', async () => {
    const h = await withEditor();
    const flow = async () => {
      for (let feedback = 'one'; ;) {
        await agent(`write code ${feedback}`);
        const { stdout } = await exec`cat code`;
        const rejection = await approve('merge', { proposal: stdout, files: ['code'] }).then(
          () => undefined,
          (error) => error,
        );
        if (!(rejection instanceof Rejected)) return stdout;
        feedback = rejection.note;
      }
    };
    const [old] = (await h.run(flow)).waits;
    expect((await no(h, { note: 'two' })).waits).toMatchObject([{ proposal: 'two' }]);
    await expect(yes(h, { hash: old.hash })).rejects.toMatchObject({ code: 'DECISION_CONFLICT' });
    await expect(yes(h, { hash: 'other' })).rejects.toMatchObject({ code: 'STALE_DECISION' });
    expect(await yes(h)).toMatchObject({ status: 'succeeded', output: 'two' });
  });

  test('a yes in a rehearsal is no yes to the real run', async () => {
    const h = await createHarness();
    const flow = () => approve('deploy');
    expect((await h.run(flow, { mock: true })).status).toBe('waiting');
    await yes(h);
    expect((await h.run(flow, { agent: 'scripted' })).status).toBe('waiting');
    await h.run(flow, { id: 'flagged', mock: true, autoConfirmAll: true });
    expect((await h.run(flow, { id: 'flagged', agent: 'scripted' })).status).toBe('waiting');
  });

  test('a continuing run retries no failure', async () => {
    const h = await createHarness({ answer: () => Promise.reject(new Error('down')) });
    await h.run(async () => [await parallel([() => agent('try')]), await approve('go on')]);
    expect([(await yes(h)).status, h.turns.length]).toEqual(['partial', 1]);
  });
});

describe('what was shown', () => {
  test('a file that changed before the yes: it is refused, and the gate asks again', async () => {
    const h = await drafted();
    h.write('draft', 'two');
    await expect(yes(h)).rejects.toMatchObject({
      code: 'STALE_DECISION',
      message: expect.stringContaining('draft changed'),
    });
    expect((await h.sdk.wait('r')).waits[0].hash).not.toBe(h.waits[0].hash);
    await expect(yes(h, { hash: h.waits[0].hash })).rejects.toMatchObject({ code: 'STALE_DECISION' });
    expect((await yes(h)).output).toBe('two');
  });

  test.each(['is only recorded', 'was acted on'])(
    'a file that changed after a yes that %s, before the gated step ran',
    async (when) => {
      const h = await drafted();
      h.stops = true;
      await yes(h, when === 'is only recorded' ? { continue: false } : {});
      h.stops = false;
      h.write('draft', 'one\r\n');
      expect((await h.run(h.flow)).status).toBe('waiting');
    },
  );

  test('a file that changed before a failed gated step is tried again', async () => {
    const h = await createHarness({ files: { draft: 'one' } });
    const flow = async () => (await approve('publish', { files: ['draft'] })) && exec`test -e ready`;
    await h.run(flow);
    expect((await yes(h)).status).toBe('failed');
    h.write('draft', 'two');
    expect((await h.run(flow)).status).toBe('waiting');
  });

  test('a file that changed during a later wait of a live run', async () => {
    const h = await createHarness({ files: { draft: 'one' } });
    let isOver = false;
    const gated = async () => [
      await approve('publish', { files: ['draft'] }),
      await waitFor('go'),
      await exec`touch published`,
    ];
    const running = h.run(() => parallel([gated, () => step('unrelated', () => until(() => isOver))]));
    const waitsFor = (kind) =>
      until(async () => (await h.sdk.status('r').catch(() => undefined))?.waits[0]?.kind === kind);
    await waitsFor('gate');
    await h.sdk.approve('r');
    await waitsFor('signal');
    h.write('draft', 'two');
    await h.sdk.signal('r', { name: 'go' });
    await waitsFor('gate');
    isOver = true;
    expect([(await running).status, h.exists('published')]).toEqual(['waiting', false]);
  });

  test.each([
    ['label', () => approve('deploy to production', { proposal: 'v1' })],
    ['proposal', () => approve('deploy', { proposal: 'v2' })],
  ])('a changed %s asks again', async (_what, edited) => {
    const h = await createHarness();
    await h.run(() => approve('deploy', { proposal: 'v1' }));
    await yes(h);
    expect((await h.run(edited)).status).toBe('waiting');
  });

  test.each(['changed', 'moved'])('the steps after a gate %s its file, and the yes stands', async (what) => {
    const h = await createHarness({ files: { 'docs/draft': 'one' } });
    const flow = async () => {
      await approve('publish', { files: ['docs'] });
      await (what === 'moved'
        ? step('move', () => renameSync(h.path('docs'), h.path('site')))
        : exec`touch docs/index`);
    };
    await h.run(flow);
    await yes(h);
    expect(await h.run(flow)).toMatchObject({ status: 'succeeded', counts: { ran: 0, reused: 2 } });
  });

  test('a file that was never written is an error, not a gate', async () => {
    const h = await createHarness();
    expect((await h.run(() => approve('publish', { files: ['draft'] }))).error.code).toBe('FILE_MISSING');
  });
});

describe('many gates', () => {
  const gates = () => parallel([...range(200).map((n) => () => approve(`gate ${n}`)), () => agent('meanwhile')]);

  test('are open at once while other branches go on, and are settled one by one or all together', async () => {
    const h = await createHarness();
    expect(await h.run(gates)).toMatchObject({ counts: { ran: 1 }, waits: { length: 200 } });
    await expect(yes(h)).rejects.toMatchObject({ code: 'AMBIGUOUS_STEP' });
    expect((await yes(h, { step: 'gate 7' })).waits).toHaveLength(199);
    const { output } = await yes(h, { all: true });
    expect([output[7].via, output[8].via]).toEqual([undefined, '--all']);
  });

  test('flags pass them, on the record', async () => {
    const h = await createHarness();
    expect((await h.run(gates, { confirm: ['gate 1,gate 2'] })).waits).toHaveLength(198);
    const { output } = await h.run(gates, { autoConfirmAll: true });
    expect([output[0].via, output[1].via]).toEqual(['--auto-confirm-all', '--confirm']);
  });

  test('onWait: fail fails the run, which can still be resumed to wait', async () => {
    const h = await createHarness();
    expect(await h.run(gates, { onWait: 'fail' })).toMatchObject({
      status: 'failed',
      error: { code: 'WOULD_WAIT' },
      waits: [],
    });
    expect((await h.run(gates, { onWait: 'wait' })).status).toBe('waiting');
  });
});

test('a budget can be approved up to its estimate, or refused, and no flag for gates passes it', async () => {
  const h = await createHarness();
  const flow = () => parallel(range(5).map((n) => () => agent(`call ${n}`, { sandbox: 'readonly' })));
  expect((await h.run(flow, { maxAgents: 2, autoConfirmAll: true })).status).toBe('waiting');
  expect(await yes(h)).toMatchObject({ status: 'succeeded', counts: { ran: 5 } });
  await h.run(flow, { id: 'other', maxAgents: 2 });
  expect((await h.sdk.reject('other', { wait: true })).error.code).toBe('BUDGET_REFUSED');
});
