import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agent, parallel, worktree } from '../../src/index.ts';
import { createHarness, range } from '../support/harness.js';

const FILES = { 'src/a.js': 'a', 'src/[id].js': 'b', 'notes.md': '' };
const review = (options) => () => agent('review', { cache: { files: ['src/**'] }, ...options });

/** `night(flow)` runs it as a new run, and gives the number of calls that it paid for. */
async function nightly(options) {
  let [calls, nights] = [0, 0];
  const h = await createHarness({ files: FILES, answer: () => `answer ${++calls}`, ...options });
  h.night = async (flow, flags) => {
    h.last = await h.run(flow, { id: `night-${++nights}`, ...flags });
    expect(h.last.error).toBeNull();
    return h.takePrompts().length;
  };
  return h;
}

test('a hit needs no call or budget, names its run, and outlives that run', async () => {
  const h = await nightly();
  await h.night(review());
  expect(await h.night(review(), { maxAgents: 0 })).toBe(0);
  expect(h.last).toMatchObject({ status: 'succeeded', output: 'answer 1', counts: { ran: 0, reused: 1 } });
  await h.sdk.gc('night-1');
  expect(await h.night(review())).toBe(0);
  expect(await h.sdk.steps('night-3')).toMatchObject([{ reused: true, reusedFrom: 'night-1', attempts: 0 }]);
});

test('it is asked again when a file, the set of files or a setting changes, and not otherwise', async () => {
  const h = await nightly();
  await h.night(review());
  const paidAfter = async (change, ...night) => {
    change?.();
    return h.night(...(night.length > 0 ? night : [review()]));
  };
  expect(await paidAfter(() => h.write('notes.md', 'other'))).toBe(0);
  expect(await paidAfter(() => h.write('src/a.js', 'b'))).toBe(1);
  expect(await paidAfter(() => h.write('src/new.js', ''))).toBe(1);
  expect(await paidAfter(() => rmSync(h.path('src/new.js')))).toBe(0);
  expect(await paidAfter(null, review({ system: 'Be brief.' }))).toBe(1);
  expect(await paidAfter(null, review(), { agent: 'spare' })).toBe(1);
  expect(await paidAfter(null, review(), { model: 'large' })).toBe(1);
  expect(await paidAfter(null, () => worktree('w', review()))).toBe(0);
});

test('a path with brackets means itself, and a glob with ! leaves files out', async () => {
  const h = await nightly();
  const flow = () => parallel([['src/[id].js'], ['src', '!**/a.js']].map((files) => review({ cache: { files } })));
  await h.night(flow);
  h.write('src/a.js', 'other');
  expect(await h.night(flow)).toBe(0);
  h.write('src/[id].js', 'other');
  expect(await h.night(flow)).toBe(2);
});

test('three identical votes stay three answers, and the budget sees a fan-out whole', async () => {
  const h = await nightly();
  const votes = () => parallel(range(3).map(() => review()));
  expect([await h.night(votes, { maxAgents: 2 }), h.last.status]).toEqual([0, 'waiting']);
  await h.night(votes);
  expect([await h.night(votes), new Set(h.last.output).size]).toEqual([0, 3]);
});

test('a simulation neither gives nor takes an answer', async () => {
  const h = await nightly();
  await h.night(review(), { mock: true });
  expect(await h.night(review())).toBe(1);
  await h.night(review(), { mock: true });
  expect(h.last.counts).toMatchObject({ ran: 1, reused: 0 });
});

test('an answer is not kept if the files changed meanwhile, even if they changed back', async () => {
  const h = await nightly();
  h.answer = () => ['edited', 'a'].map((text) => h.write('src/a.js', text)).join();
  await h.night(review());
  expect(await h.night(review())).toBe(1);
});

test('--redo and a fork ask again, and later runs get the new answer', async () => {
  const h = await nightly();
  await h.night(review());
  await h.night(review());
  expect((await h.sdk.resume('night-2', { redo: ['review'] })).output).toBe('answer 2');
  await h.night(review());
  expect(h.last.output).toBe('answer 2');
  expect((await h.sdk.fork('night-3', { from: 'review' })).output).toBe('answer 3');
});

test.each([
  [{ cache: { files: ['src/**', 'scr/**'] } }, 'no file matches scr/**'],
  [{ cache: { files: [] } }, 'cache must be { files: [globs] }'],
  [{ cache: true }, 'cache must be { files: [globs] }'],
  [{ sandbox: 'workspace-write' }, 'must be read-only'],
])('%j is refused before any call', async (options, message) => {
  const h = await nightly();
  expect([(await h.run(review(options))).error.message, h.turns]).toEqual([expect.stringContaining(message), []]);
});
