import { cpSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { agent, exec, now, openCairn, parallel, pipeline, random, step, workflow } from '../../src/index.ts';
import { createHarness, hang, range, withEditor } from '../support/harness.js';
import { until } from '../support/project.js';

describe('only what is missing or changed runs', () => {
  test.each([true, false])('one of 100 read-only calls failed (git: %s)', async (git) => {
    const h = await createHarness({ git });
    const flow = async () => {
      const found = await parallel(range(100).map((n) => () => agent(`look ${n}`)));
      await parallel(found.slice(0, 10).map((text) => () => text && agent(`verify ${text}`)));
      return agent(`sum up ${found.filter(Boolean).length}`);
    };
    h.answer = ({ prompt }) => (prompt === 'look 4' ? Promise.reject(new Error('down')) : prompt);
    expect(await h.run(flow, { maxAgents: 200 })).toMatchObject({
      status: 'partial',
      counts: { ran: 109, failed: 1 },
      failures: [{ label: 'look 4' }],
    });

    h.takePrompts();
    h.answer = ({ prompt }) => prompt;
    expect(await h.run(flow)).toMatchObject({
      status: 'succeeded',
      output: 'sum up 100',
      counts: { ran: 3, reused: 108, failed: 0 },
      failures: [],
    });
    expect(h.takePrompts()).toEqual(['look 4', 'verify look 4', 'sum up 100']);
  });

  test('one prompt of 100 is edited', async () => {
    const h = await createHarness();
    await h.run(async () => agent((await parallel(range(99).map((n) => () => agent(`look ${n}`))))[7]));
    h.takePrompts();
    await h.run(
      async () => agent((await parallel(range(99).map((n) => () => agent(n === 7 ? 'look again' : `look ${n}`))))[7]),
      { maxAgents: 200 },
    );
    expect(h.takePrompts()).toEqual(['look again', 're: look again']);
  });

  test('30 editing agents in three batches, of which one failed', async () => {
    const h = await withEditor();
    const flow = async () => {
      for (const batch of range(3)) await parallel(range(10).map((n) => () => agent(`append f${batch}${n} x`)));
      return (await exec`sh -c ${'cat f* | wc -l'}`).stdout.trim();
    };
    h.answer = (turn) => (turn.prompt.includes('f03') ? Promise.reject(new Error('down')) : h.edit(turn));
    expect(await h.run(flow)).toMatchObject({ status: 'partial', output: '29' });
    h.takePrompts();
    h.answer = h.edit;
    expect(await h.run(flow)).toMatchObject({ status: 'succeeded', output: '30' });
    expect(h.takePrompts()).toEqual(['append f03 x']);
  });

  test("the workflow's own code throws after a paid step, and is mended", async () => {
    const h = await createHarness();
    const broken = await h.run(async () => (await agent('think')).nothing.here);
    expect(broken).toMatchObject({
      status: 'failed',
      error: { name: 'TypeError', place: expect.stringMatching(/replay\.test\.js:\d+:\d+$/) },
    });
    expect(await h.run(async () => (await agent('think')).toUpperCase())).toMatchObject({
      status: 'succeeded',
      output: 'RE: THINK',
    });
    expect(h.takePrompts()).toEqual(['think']);
  });

  test('position, label, phase, timeout, retries, line endings and the default agent are no part of a key', async () => {
    const h = await createHarness();
    await h.run(async () => [await agent('one\ntwo'), await agent('three')]);
    h.takePrompts();
    const options = { label: 'new', phase: 'Later', timeout: '1m', retries: 3 };
    await h.run(async () => [await agent('three'), await agent('one\r\ntwo', options), await agent('four')], {
      agent: 'spare',
    });
    expect(h.turns).toMatchObject([{ prompt: 'four', agent: 'spare' }]);
    expect(await h.steps()).toContainEqual(expect.objectContaining({ label: 'new', phase: 'Later', reused: true }));
  });

  test('the content of a skill is part of a key', async () => {
    const h = await createHarness({ files: { 'skills/style/SKILL.md': 'Be brief.\n' } });
    const flow = () => agent('review', { skills: ['style'], sandbox: 'readonly' });
    await h.run(flow);
    h.write('skills/style/SKILL.md', 'Be brief.\r\n');
    expect((await h.run(flow)).counts.ran).toBe(0);
    h.write('skills/style/SKILL.md', 'Be thorough.\n');
    expect((await h.run(flow)).counts.ran).toBe(1);
  });

  test('a moved project keeps its results', async () => {
    const h = await createHarness();
    let root = h.dir;
    const flow = workflow({ name: 'test' }, async () => {
      const { stdout } = await exec`echo ${root}/src`;
      return step('use', () => 1, { deps: [stdout, `${root}/lib`] });
    });
    await h.sdk.run(flow, { id: 'r' });
    await h.sdk.close();
    cpSync(h.dir, (root = h.outside('moved')), { recursive: true });
    const moved = await openCairn({ cwd: root, env: h.env });
    expect((await moved.run(flow, { id: 'r' })).counts).toEqual({ ran: 0, reused: 2, failed: 0 });
    await moved.close();
  });

  test('now() and random() give the same on every resume', async () => {
    const h = await createHarness();
    const first = await h.run(async () => [await now(), await random(), await random()]);
    expect(first.output[1]).not.toBe(first.output[2]);
    const second = await h.run(async () => [await now(), await random(), await random(), 'edited']);
    expect(second.output.slice(0, 3)).toEqual(first.output);
  });

  test('adding a pipeline over the same items repeats nothing', async () => {
    const h = await createHarness();
    await h.run(() => pipeline(['a', 'b'], (item) => agent(`fix ${item}`)));
    h.takePrompts();
    await h.run(async () => [
      await pipeline(['a', 'b'], (item) => agent(`plan ${item}`)),
      await pipeline(['a', 'b'], (item) => agent(`fix ${item}`)),
    ]);
    expect(h.takePrompts().sort()).toEqual(['plan a', 'plan b']);
  });

  test("a person's edits void nothing, and are mentioned", async () => {
    const h = await createHarness({ files: { notes: 'old' } });
    const flow = async () => (await exec`cat notes`).stdout;
    await h.run(flow);
    h.write('notes', 'new');
    expect((await h.run(flow)).output).toBe('old');
    expect(h.notices()).toEqual([
      expect.stringContaining('1 file changed since the run last looked (notes)'),
      expect.stringContaining('--redo'),
    ]);
    expect((await h.sdk.resume('r', { redo: ['cat*'] })).output).toBe('new');
  });
});

describe('recorded order', () => {
  test('results that are collected as they arrive build the same later prompt', async () => {
    const h = await createHarness({
      answer: ({ prompt }) => pause(/^\d$/.test(prompt) ? 50 * (5 - prompt) : 0, prompt),
    });
    const flow = async () => {
      const arrived = [];
      await Promise.all(range(5).map(async (n) => arrived.push(await agent(String(n), { sandbox: 'readonly' }))));
      return agent(`in order ${arrived}`);
    };
    const { output } = await h.run(flow);
    expect(output).not.toBe('in order 0,1,2,3,4');
    expect(await h.run(flow)).toMatchObject({ output, counts: { ran: 0, reused: 6 } });
  });

  test('the loser of a race is cancelled, and not started by a resume', async () => {
    const h = await createHarness({
      answer: async (turn, context) =>
        turn.prompt === 'slow' ? hang(context) : until(() => h.turns.length === 2).then(() => 'quick'),
    });
    const flow = () => Promise.race([agent('slow'), agent('quick')]);
    expect((await h.run(flow)).output).toBe('quick');
    expect((await h.steps()).map(({ status }) => status)).toEqual(['cancelled', 'succeeded']);
    expect((await h.run(flow)).output).toBe('quick');
    expect(h.turns).toHaveLength(2);
  });

  test('timers between steps make nothing stale', async () => {
    const h = await withEditor();
    let delays = [0, 200];
    const flow = () =>
      parallel([
        () => pause(delays[0]).then(() => exec`echo hi`),
        () => pause(delays[1]).then(() => agent('write a 1')),
      ]);
    await h.run(flow);
    delays = [100, 0];
    expect((await h.run(flow)).counts).toEqual({ ran: 0, reused: 2, failed: 0 });
  });
});
