import { expect, test } from 'vitest';
import { agent, approve, parallel, step } from '../../src/index.ts';
import { createHarness } from '../support/harness.js';

const look = (prompt) => agent(prompt, { sandbox: 'readonly' });
const each = (items, task) => parallel(items.map((item) => () => task(item)));

test('a yes never passes to the identical gate of another task', async () => {
  const h = await createHarness();
  const flow = (prompts) => () =>
    each(['staging', 'production'], async (target) => [
      await look(prompts[target] ?? target),
      await approve('Deploy?', { phase: target }),
      await look(`deploy ${target}`),
    ]);
  await h.run(flow({}));
  const { stepKey } = (await h.steps()).find(({ phase }) => phase === 'staging');
  await h.sdk.approve('r', { step: stepKey, wait: true });
  h.takePrompts();
  expect((await h.run(flow({ staging: 'edited' }))).waits).toHaveLength(2);
  expect(h.takePrompts()).toEqual(['edited']);
});

test('no task gets the result of an identical function in another', async () => {
  const h = await createHarness();
  await h.run(() => each(['a', 'b'], async (name) => (await look(name)) && step('read', () => name)));
  expect((await h.sdk.resume('r', { redo: ['a'] })).output).toEqual(['a', 'b']);
});

test('a task whose first step is edited, or gets another before it, keeps its later results', async () => {
  const h = await createHarness();
  const flow = (first) => async () =>
    each(['a', 'b'], async (name) => {
      for (const prompt of first) await look(`${prompt} ${name}`);
      return [await look(`later ${name}`), await look('the same in both')];
    });
  await h.run(flow(['one']));
  h.takePrompts();
  await h.run(flow(['two']));
  await h.run(flow(['two']));
  expect(h.takePrompts().sort()).toEqual(['two a', 'two b']);
  await h.run(flow(['zero', 'two']));
  expect(h.takePrompts().sort()).toEqual(['zero a', 'zero b']);
});

test('a step that moves into a task of parallel is the same step', async () => {
  const h = await createHarness();
  await h.run(async () => [await look('one'), await look('two')]);
  expect((await h.run(() => parallel([async () => [await look('one'), await look('two')]]))).counts).toMatchObject({
    ran: 0,
    reused: 2,
  });
});
