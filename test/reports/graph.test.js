import { describe, expect, test } from 'vitest';
import { agent, approve, parallel, phase, pipeline, step } from '../../src/index.ts';
import { createHarness, range } from '../support/harness.js';

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const work = (name, ms = 0) => step(name, () => pause(ms), { deps: [] });
const quick = (name) => step(name, () => 1, { deps: [] });
const labelsOf = ({ nodes }) => nodes.map(({ label }) => label);

async function edgesOf(h, options) {
  const { nodes, edges } = await h.sdk.graph('r', { view: 'full', ...options });
  const labels = new Map(nodes.map(({ id, label }) => [id, label]));
  return edges.map(({ from, to }) => `${labels.get(from)}>${labels.get(to)}`).sort();
}

describe('edges', () => {
  test.each([
    ['parallel', () => parallel([() => work('a', 10), () => work('b'), () => 'no step'])],
    ['pipeline', () => pipeline(['a', 'b'], (name) => work(name))],
    ['Promise.all', () => Promise.all([work('a', 10), work('b')])],
    ['a mix', () => Promise.all([work('a'), parallel([() => parallel([() => work('b')])])])],
  ])('a step after %s follows every part of it', async (_name, join) => {
    const h = await createHarness({ git: false });
    await h.run(async () => {
      await work('first');
      await join();
      await work('last');
    });
    expect(await edgesOf(h)).toEqual(['a>last', 'b>last', 'first>a', 'first>b']);
  });

  test('the items of a pipeline stay apart', async () => {
    const h = await createHarness({ git: false });
    await h.run(() =>
      pipeline(
        ['a', 'b'],
        (name) => work(`${name}1`),
        (_, name) => work(`${name}2`),
      ),
    );
    expect(await edgesOf(h)).toEqual(['a1>a2', 'b1>b2']);
  });

  test('many steps after many others take one edge each, in the journal too', async () => {
    const h = await createHarness({ git: false });
    await h.run(async () => {
      for (const wave of 'ab') await parallel(range(300).map((index) => () => quick(`${wave}${index}`)));
    });
    const { nodes, edges } = await h.sdk.graph('r', { view: 'full' });
    expect([nodes.filter(({ type }) => type === 'join').length, edges.length]).toEqual([1, 600]);
    expect(h.events.flatMap((event) => event.step?.joins ?? [])).toHaveLength(299 + 299);
    expect(await edgesOf(h, { view: 'compact' })).toEqual(['a0, …>b0, …']);
  });

  test('a reused step follows the step that replaced the one before it', async () => {
    const h = await createHarness({ git: false });
    const flow = (name) => async () => {
      await Promise.all([work(name), work('same')]);
      await parallel([() => work('x'), () => work('y')]);
    };
    await h.run(flow('old'));
    expect((await h.run(flow('new'))).counts).toMatchObject({ ran: 1, reused: 3 });
    expect(await edgesOf(h)).toEqual(['new>x', 'new>y', 'same>x', 'same>y']);
  });

  test("a graph file's steps follow their needs, whatever else had finished", async () => {
    const needs = { early: [], slow: [], next: ['slow'], end: ['early', 'next'] };
    const steps = Object.keys(needs).map((id) => ({ id, agent: id, sandbox: 'readonly', needs: needs[id] }));
    const h = await createHarness({
      git: false,
      files: { 'flow.json': { name: 'flow', steps } },
      answer: ({ prompt }) => pause(prompt === 'slow' ? 40 : 0).then(() => 'ok'),
    });
    await h.sdk.run('flow.json', { id: 'r' });
    expect(await edgesOf(h)).toEqual(['early>end', 'next>end', 'slow>next']);
  });
});

describe('views', () => {
  async function reviewed() {
    const h = await createHarness({ git: false });
    await h.run(async () => {
      await quick('start');
      await quick('list');
      phase('Review');
      const fail = () => step('broken', () => Promise.reject(new Error('no such file')));
      await parallel([fail, () => work('slow', 80), ...range(8).map((index) => () => quick(`file ${index}`))]);
      phase('End');
      await quick('merge');
      await approve('publish');
    });
    return h;
  }

  test('compact folds a fan-out but not its failure, and names the focus that opens it', async () => {
    const h = await reviewed();
    const { nodes, text } = await h.sdk.graph('r', { format: 'text' });
    const group = nodes.find(({ type }) => type === 'group');
    expect([nodes.length, group]).toMatchObject([6, { counts: { succeeded: 9 }, phase: 'Review', critical: true }]);
    expect(text).toContain(`cairn graph r --focus ${group.id}`);
    expect(text).toMatch(/✖ broken .*← 2\n +no such file/);
    expect(text).toMatch(/\? publish +gate, waiting +← 5/);
    expect((await h.sdk.graph('r', { focus: group.id })).nodes).toHaveLength(9);
  });

  test('critical-path, failures, focus and depth', async () => {
    const h = await reviewed();
    const labels = async (options) => labelsOf(await h.sdk.graph('r', options));
    expect(await labels({ view: 'critical-path' })).toEqual(['start', 'list', 'slow', 'merge', 'publish']);
    expect(await labels({ view: 'failures' })).toEqual(['list', 'broken', 'merge']);
    expect(await labels({ view: 'failures', depth: 0 })).toEqual(['broken']);
    expect(await labels({ focus: 'file 3' })).toEqual(['start', 'list', 'file 3', 'merge', 'publish']);
    expect(await labels({ focus: 'file 3', depth: 1 })).toEqual(['list', 'file 3', 'merge']);
    expect(await labels({ depth: 2 })).toEqual(['start', 'list']);
    await expect(labels({ focus: 'group:none' })).rejects.toMatchObject({ code: 'UNKNOWN_STEP' });
  });

  test('a long chain folds into stretches', async () => {
    const h = await createHarness({ git: false });
    await h.run(async () => {
      for (const index of range(100)) await quick(`s${index}`);
    });
    const graph = await h.sdk.graph('r');
    expect([graph.nodes.length, graph.edges.length, labelsOf(graph)[1]]).toEqual([10, 9, 's10, …']);
  });

  test('a label stays text in Mermaid, and a simulation says so', async () => {
    const h = await createHarness({ git: false });
    await h.run(() => agent('hi', { label: '"] <img src=x> %%{init}%% `b`' }), { mock: true });
    const { text } = await h.sdk.graph('r', { format: 'mermaid' });
    expect(text).toContain('n1["#34;#93; #60;img src#61;x#62; #37;#37;#123;init#125;#37;#37; #96;b#96;<br>agent');
    expect(text).toContain('Simulated');
  });
});
