import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { createHarness } from '../../support/harness.js';
import { REPOSITORY } from '../../support/project.js';
import { definition } from './support.js';

const DIAMOND = definition(
  ['ask', 'prompt_user'],
  ['left', 'spawn_agent'],
  ['right', 'wait_for_task', {}, ['ask']],
  ['end', 'complete', {}, ['left', 'right']],
);

async function started(options) {
  const h = await createHarness({ git: false });
  await h.sdk.byHand.register(DIAMOND);
  h.first = await h.sdk.byHand.start('chores', { id: 'r', ...options });
  return h;
}

test('a run is walked to its end across instances, and nothing is executed', async () => {
  const h = await started({ inputs: { who: 'us' } });
  expect(h.first).toMatchObject({ status: 'waiting_input', status_category: 'active', ready_steps: ['ask'] });
  await h.reopen();
  expect(await h.sdk.byHand.resume('r', 'Kites')).toMatchObject({ status: 'running', ready_steps: ['left', 'right'] });
  await expect(h.sdk.byHand.resume('r')).rejects.toMatchObject({ code: 'AMBIGUOUS_STEP' });
  expect((await h.sdk.byHand.complete('r', 'left', { lines: 3 })).status).toBe('waiting_dependency');
  await h.sdk.byHand.complete('r', 'right');
  const end = await h.sdk.byHand.complete('r', 'end');
  expect(end).toMatchObject({ status: 'completed', status_category: 'done', inputs: { who: 'us' }, ready_steps: [] });
  expect(end.steps.map(({ result }) => result)).toEqual(['Kites', { lines: 3 }, null, null]);
  expect((await h.sdk.status('r')).status).toBe('succeeded');
  expect(h.turns).toEqual([]);
});

test('a step cannot be completed early, or in two ways', async () => {
  const { byHand } = (await started()).sdk;
  await expect(byHand.complete('r', 'end')).rejects.toMatchObject({ code: 'NO_WAIT', hint: 'Ready now: ask.' });
  await expect(byHand.complete('r', 'aks')).rejects.toMatchObject({ code: 'UNKNOWN_STEP' });
  const once = await byHand.complete('r', 'ask', 1);
  expect(await byHand.complete('r', 'ask', 1)).toEqual(once);
  await expect(byHand.complete('r', 'ask', 2)).rejects.toMatchObject({ code: 'DECISION_CONFLICT' });
});

test('a failed step blocks the run until a resume opens it again', async () => {
  const { byHand } = (await started()).sdk;
  await byHand.complete('r', 'ask');
  const failed = await byHand.fail('r', 'left', 'No paint');
  expect(failed).toMatchObject({ status: 'failed', status_category: 'blocked', error: 'No paint', ready_steps: [] });
  await expect(byHand.complete('r', 'right')).rejects.toThrow('has ended as failed');
  expect(await byHand.resume('r')).toMatchObject({ error: null, ready_steps: ['left', 'right'] });
  expect((await byHand.complete('r', 'left')).steps[1]).toMatchObject({ status: 'completed', attempts: 2 });
});

test('a cancelled run keeps its reason, and nothing revives it', async () => {
  const { byHand } = (await started()).sdk;
  expect(await byHand.cancel('r', 'Not needed')).toMatchObject({ status: 'cancelled', error: 'Not needed' });
  await expect(byHand.complete('r', 'ask')).rejects.toMatchObject({ code: 'RUN_CANCELLED' });
  await expect(byHand.resume('r')).rejects.toMatchObject({ code: 'RUN_CANCELLED' });
});

test('definitions are checked and kept by version, and a run keeps the one that it started with', async () => {
  const h = await started();
  const shorter = definition(['only', 'complete']);
  for (const each of [shorter, shorter, { ...DIAMOND, version: '2.0' }]) await h.sdk.byHand.register(each);
  await h.reopen();
  const { byHand } = h.sdk;
  expect(await byHand.list()).toEqual([shorter, { ...DIAMOND, version: '2.0' }]);
  expect((await byHand.get('r')).steps).toHaveLength(4);
  expect((await byHand.start('chores', { version: '1.0' })).ready_steps).toEqual(['only']);
  expect((await byHand.start('chores')).workflow_version).toBe('2.0');
  await expect(byHand.start('chore')).rejects.toMatchObject({ code: 'UNKNOWN_WORKFLOW' });
  await expect(byHand.register(definition(['a', 'halt', {}, ['a']]))).rejects.toThrow('cycle');
});

test('a run lists the handoffs and artifacts of itself and of its task', async () => {
  const { sdk } = await started();
  const task = await sdk.boardWrite('task', { title: 'Wall' });
  await expect(sdk.byHand.start('chores', { task: 'task-0' })).rejects.toMatchObject({ code: 'UNKNOWN_ENTRY' });
  await sdk.byHand.start('chores', { id: 'linked', task: task.id });
  const handoff = await sdk.boardWrite('handoff', { about: task.id });
  const artifact = await sdk.boardWrite('artifact', { text: 'Plans', run: 'linked' });
  await sdk.boardWrite('artifact', { text: 'Of another run', run: 'r' });
  expect(await sdk.byHand.get('linked')).toMatchObject({
    task_id: task.id,
    handoff_refs: [handoff.id],
    artifact_refs: [artifact.id],
  });
});

test('reports from several processes at once, and from the command line, all count', async () => {
  const h = await createHarness({ git: false });
  const ids = ['a', 'b', 'c', 'd'];
  await h.sdk.byHand.start(definition(...ids.map((id) => [id, 'gate', {}, []]), ['end', 'halt', {}, ids]), { id: 'r' });
  const program = `import { openCairn } from '${pathToFileURL(REPOSITORY)}/dist/index.js';
    const cairn = await openCairn();
    await cairn.byHand.complete('r', process.argv[1], process.argv[1]);
    await cairn.close();`;
  const ended = await Promise.all(
    ids.map((id) => h.spawn(process.execPath, ['--input-type=module', '-e', program, id]).done),
  );
  expect(ended.map(({ stderr }) => stderr)).toEqual(['', '', '', '']);
  await h.cairn('answer', 'r', '{"result":"e"}');
  const { status, steps } = await h.sdk.byHand.get('r');
  expect([status, ...steps.map(({ result }) => result)]).toEqual(['completed', ...ids, 'e']);
});
