import { expect, test } from 'vitest';
import { agent, approve, board, conversation, exec, land, worktree } from '../../src/index.ts';
import { withEditor } from '../support/harness.js';
import { createProject } from '../support/project.js';

const stateOf = (h) => [h.git('rev-parse', 'HEAD'), h.git('status', '--porcelain'), h.git('diff')];
const fork = (h, from, options) => h.sdk.fork('r', { from, id: 'f', ...options });

test('it reuses what came before, on the files of then, and outlives the original', async () => {
  const h = await withEditor({ files: { f: 'start\n' } });
  await h.run(async () => {
    await agent('append f one');
    await agent('append f two', { label: 'second' });
    await approve('go on', { files: ['f'] });
    return (await exec`cat f`).lines;
  });
  h.write('f', 'moved on');
  h.git('commit', '-qam', 'Move on');
  h.takePrompts();
  const before = [stateOf(h), await h.steps()];
  h.answer = (turn, context) => h.edit({ prompt: `${turn.prompt}-by-${turn.agent}` }, context);

  expect(await fork(h, 'second', { agent: 'spare', maxAgents: 1 })).toMatchObject({ waits: [{ kind: 'gate' }] });
  expect([h.takePrompts(), [stateOf(h), await h.steps()]]).toEqual([['append f two'], before]);
  await h.sdk.gc('r');
  h.git('gc', '--quiet', '--prune=now');
  expect((await h.sdk.approve('f', { wait: true })).output).toEqual(['start', 'one', 'two-by-spare']);
  expect((await h.sdk.resume('f')).counts.ran).toBe(0);
  expect((await h.sdk.steps('f'))[0]).toMatchObject({ reusedFrom: 'r' });
  expect(await h.sdk.diff('f')).toMatchObject([{ files: ['f'], diff: expect.stringContaining(' one\n+two-by-spare') }]);

  const { keptRefs } = await h.sdk.gc('f');
  expect(keptRefs.map((ref) => h.git('show', `${ref}:f`))).toEqual(['start\none\ntwo-by-spare']);
  expect([h.git('worktree', 'list').split('\n').length, h.git('branch')]).toEqual([1, '* main']);
});

test('a run that only read is forked on the files that it read, and no session goes on', async () => {
  const h = await withEditor({ files: { f: 'committed' } });
  h.write('f', 'then');
  h.answer = (_turn, { cwd }) => h.read(`${cwd}/f`);
  await h.run(async () => {
    const chat = conversation({ sandbox: 'readonly' });
    return [await chat.send('first'), await chat.send('second')];
  });
  h.write('f', 'now');
  h.takePrompts();
  expect((await fork(h, 'second')).output).toEqual(['then', 'then']);
  expect(h.turns).toMatchObject([{ session: undefined, prompt: expect.stringContaining('first') }]);
});

test('from inside a worktree, it lands on a branch of its own whatever the workflow names', async () => {
  const h = await withEditor();
  const change = (name) =>
    worktree(name, async () => [await agent(`write ${name}1 x`), await agent(`write ${name}2 x`)]);
  await h.run(async () => {
    for (const name of ['a', 'b']) await land(await change(name), { check: () => exec`true`, into: 'main' });
  });
  h.takePrompts();
  const before = stateOf(h);
  h.answer = ({ prompt }, context) => h.edit({ prompt: `${prompt}y` }, context);
  expect(await fork(h, 'write b2 x')).toMatchObject({ status: 'succeeded' });
  expect([h.takePrompts(), stateOf(h)]).toEqual([['write b2 x'], before]);
  expect(h.git('log', '--format=%s', 'cairn/fork/f')).toBe('b\na\nStart');
  expect(['b1', 'b2'].map((file) => h.git('show', `cairn/fork/f:${file}`))).toEqual(['x', 'xy']);
  expect((await h.sdk.diff('f', { change: 'b' }))[0].landedAs).toBe(h.git('rev-parse', 'cairn/fork/f'));
});

test("a landing's gate names the fork's branch, and an earlier one is not asked again", async () => {
  const h = await withEditor();
  const flow = async () => {
    for (const name of ['a', 'b'])
      await land(await worktree(name, () => agent(`write ${name} x`)), { check: 'unverified', approve: true });
  };
  await h.run(flow);
  await h.sdk.approve('r', { wait: true });
  expect((await fork(h, 'write b x')).waits).toMatchObject([{ label: 'Land b on cairn/fork/f' }]);
});

test('an earlier yes and the board stand, and a once step waits even with other arguments', async () => {
  const h = await withEditor();
  h.answer = (turn, context) => h.edit(turn, context) + turn.agent;
  const flow = async () => {
    await agent('write plan one');
    await approve('plan', { files: ['plan'] });
    await board.write({ kind: 'fact', text: 'known' });
    const text = await agent('draft');
    await exec({ once: true })`sh -c ${`echo ${text} >> ${h.outside('published')}`}`;
    return (await board.read()).map((entry) => entry.text);
  };
  await h.run(flow);
  await h.sdk.approve('r', { wait: true });
  h.write('plan', 'edited since');
  expect((await fork(h, 'draft', { agent: 'spare' })).waits).toMatchObject([{ kind: 'reconcile' }]);
  expect((await h.sdk.reconcile('f', { done: true, wait: true })).output).toEqual(['known']);
  expect(h.lines(h.outside('published'))).toHaveLength(1);
});

test("on the command line, the workflow's own code works in the fork, and a bad fork leaves nothing", async () => {
  const project = createProject({
    'flow.mjs': `import { appendFileSync } from 'node:fs';
    import { exec, step } from 'cairnflow';
    export default async () => {
      await exec\`touch first\`;
      await step('log', () => appendFileSync('log', 'line\\n'));
    };`,
  });
  await project.cairn('run', 'flow.mjs', '--id', 'r');
  const fork = (...flags) => project.cairn('fork', 'r', '--from', 'log', ...flags);
  expect(await fork('--id', 'r')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Run r exists') });
  expect(await fork('--id', 'f', '--agent', 'codx')).toMatchObject({ exitCode: 2 });
  expect([(await project.json('status')).length, project.git('for-each-ref', 'refs/cairn')]).toEqual([1, '']);

  await fork('--id', 'f', '--detach');
  expect(await project.json('wait', 'f')).toMatchObject({ status: 'succeeded', counts: { ran: 1, reused: 1 } });
  expect([project.lines('log'), await project.json('diff', 'f')]).toMatchObject([['line'], [{ files: ['log'] }]]);
});
