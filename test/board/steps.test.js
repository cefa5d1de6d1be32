import { hash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { agent, board, exec, parallel, step, workflow } from '../../src/index.ts';
import { createHarness, range } from '../support/harness.js';

const fact = (value, key = 'node') => ({ kind: 'fact', key, value });
const values = (entries) => entries.map(({ value }) => value);
const runAs = (h, id, fn, options) => h.sdk.run(workflow({ name: 'test' }, fn), { id, ...options });

describe('replay', () => {
  test('a resume writes nothing again, and a read gives what it gave', async () => {
    const h = await createHarness();
    const flow = async () => {
      await board.write(fact(20));
      return board.read();
    };
    const first = await h.run(flow);
    await h.sdk.boardWrite('message', { text: 'later' });
    expect(await h.run(flow)).toMatchObject({ output: first.output, counts: { ran: 0, reused: 2 } });
    expect(await h.sdk.boardRead({ kind: 'fact' })).toEqual(first.output);
  });

  test('an edited write takes the place of the old one, wherever it has moved, and back again', async () => {
    const h = await createHarness();
    const flow = (value, before) => async () => {
      if (before) await step('new', () => 1);
      await board.write(fact(value));
      return board.read();
    };
    const {
      output: [old],
    } = await h.run(flow(20));
    const { output } = await h.run(flow(22, true));
    expect(values(output)).toEqual([22]);
    expect(output[0].conflicts).toBeUndefined();
    expect(values(await h.sdk.boardRead({ asOf: old.seq }))).toEqual([20]);
    expect(values((await h.run(flow(20))).output)).toEqual([20]);
    expect(values(await h.sdk.boardRead())).toEqual([20]);
  });

  test('a read runs again when a write before it is removed, and never sees the writes after it', async () => {
    const h = await createHarness();
    const flow = (keys) => async () => {
      for (const key of keys) await board.write(fact(key, key));
      const seen = await board.read();
      await board.write({ kind: 'task', value: 'after' });
      return values(seen);
    };
    await h.run(flow(['a', 'b']));
    const [task] = await h.sdk.boardRead({ kind: 'task' });
    await h.sdk.boardUpdate(task.id, { status: 'done' });
    await h.run(async () => flow(['a', 'b'])());
    const edited = await h.run(async () => await flow(['a'])());
    expect(edited).toMatchObject({ output: ['a'], counts: { ran: 1 } });
    expect(await h.sdk.boardRead()).toMatchObject([{ value: 'a' }, { id: task.id, status: 'done' }]);
  });

  test('a read stands when another kind of step before it runs again', async () => {
    const h = await createHarness();
    const flow = (prompt) => async () => {
      await agent(prompt);
      return agent(`sum up ${(await board.read()).length}`);
    };
    await h.run(flow('one'));
    await h.sdk.boardWrite('memory', { text: 'from elsewhere' });
    h.takePrompts();
    await h.run(flow('two'));
    expect(h.takePrompts()).toEqual(['two']);
  });

  test('a redone write keeps its id and later updates, and an edited update is undone', async () => {
    const h = await createHarness();
    const flow = (changes) => async () => {
      const { id } = await board.write({ kind: 'task', title: 'Ship' }, { label: 'file' });
      await board.update(id, changes);
      return board.read();
    };
    const {
      output: [{ id }],
    } = await h.run(flow({ assignee: 'codex' }));
    await h.sdk.boardUpdate(id, { status: 'done' });
    const redone = await h.sdk.resume('r', { redo: ['file'] });
    expect(redone).toMatchObject({ output: [{ id, status: 'done', assignee: 'codex' }], counts: { ran: 2 } });
    const { output } = await h.run(flow({ priority: 'high' }));
    expect(output).toMatchObject([{ id, status: 'done', priority: 'high' }]);
    expect(output[0].assignee).toBeUndefined();
  });

  test('an artifact is hashed again when an earlier step changes its file', async () => {
    const h = await createHarness();
    const flow = (text) => async () => {
      await exec`sh -c ${`printf ${text} > plan.md`}`;
      await board.write({ kind: 'artifact', path: 'plan.md' });
      return board.read();
    };
    for (const text of ['one', 'two'])
      expect((await h.run(flow(text))).output).toMatchObject([{ path: 'plan.md', hash: hash('sha256', text) }]);
  });
});

test('identical writes are separate entries, and a bad one spoils none that share its commit', async () => {
  const h = await createHarness();
  const { failures } = await h.run(() =>
    parallel(
      range(20).map(
        (index) => () => board.write({ kind: 'message', text: 'hi', replyTo: index === 7 ? 'nothing' : undefined }),
      ),
    ),
  );
  expect(failures).toMatchObject([{ error: { code: 'UNKNOWN_ENTRY' } }]);
  expect(await h.sdk.boardRead()).toHaveLength(19);
});

test("a run sees its own entries and the project's, and gc takes only the first", async () => {
  const h = await createHarness();
  await h.run(() => Promise.all([board.write(fact('private')), board.write({ kind: 'memory', value: 'shared' })]));
  const [own] = await h.sdk.boardRead({ scope: 'run' });
  expect(values((await runAs(h, 'other', () => board.read())).output)).toEqual(['shared']);
  expect((await runAs(h, 'third', () => board.update(own.id, { value: 1 }))).error.code).toBe('UNKNOWN_ENTRY');
  await h.sdk.gc('r');
  expect(values(await h.sdk.boardRead({ search: 'private shared', superseded: true }))).toEqual(['shared']);
  expect(await h.sdk.boardRead({ asOf: own.seq, scope: 'run' })).toEqual([]);
});

describe('simulations', () => {
  test('what a mock run writes or updates is marked, and only it sees that', async () => {
    const h = await createHarness();
    const { id } = await h.sdk.boardWrite('task', { title: 'Real' });
    const flow = async () => {
      const before = await board.read();
      await board.write({ kind: 'memory', text: 'Made up' });
      await board.update(id, { status: 'done' });
      return { before, after: await board.read() };
    };
    const { output } = await h.run(flow, { mock: true });
    expect(output.after).toMatchObject([{ status: 'done', simulated: true }, { simulated: true }]);
    expect((await runAs(h, 'real', () => board.read())).output).toEqual(output.before);
    expect(await h.sdk.boardRead()).toEqual(output.before);
    expect(await h.sdk.boardRead({ run: 'r' })).toEqual(output.after);

    const real = await h.run(flow, { agent: 'scripted' });
    expect(real.output.after.map(({ simulated }) => simulated)).toEqual([undefined, undefined]);
    expect(await h.sdk.boardRead({ simulated: true })).toEqual(real.output.after);
    await h.sdk.gc('r');
    expect(await h.sdk.boardRead({ simulated: true })).toEqual(real.output.after);
  });

  test('a write that follows one mock answer is simulated too', async () => {
    const h = await createHarness();
    const { output } = await h.run(async () =>
      board.write({ kind: 'memory', text: await agent('Think', { using: 'mock' }) }),
    );
    expect(output.simulated).toBe(true);
    expect(await h.sdk.boardWrite('message', { text: 'Why?', replyTo: output.id })).toMatchObject({ simulated: true });
    expect(await h.sdk.boardRead()).toEqual([]);
  });
});

describe('waitFor', () => {
  test('another branch ends the wait', async () => {
    const h = await createHarness();
    const { output } = await h.run(async () => {
      const { id } = await board.write({ kind: 'review', about: 'plan' });
      const decide = step('think', () => new Promise((resolve) => setTimeout(resolve, 30))).then(() =>
        board.update(id, { status: 'Rejected' }),
      );
      return (await Promise.all([board.waitFor({ id, status: ['approved', 'rejected'] }), decide]))[0];
    });
    expect(output.status).toBe('rejected');
  });

  test('a status that has moved on is not waited for again after an edit', async () => {
    const h = await createHarness();
    const { id } = await h.sdk.boardWrite('task', { title: 'Ship', status: 'started' });
    const flow = (value) => async () => {
      await board.write(fact(value));
      return board.waitFor({ id, status: 'started' });
    };
    await h.run(flow(1));
    await h.sdk.boardUpdate(id, { status: 'done' });
    expect((await h.run(flow(2))).status).toBe('succeeded');
  });

  test('the approval of a review that was since edited does not stand', async () => {
    const h = await createHarness();
    const flow = (text) => async () => {
      await board.write({ kind: 'review', key: 'plan', text });
      return board.waitFor({ key: 'plan', status: 'approved' });
    };
    await h.run(flow('one'));
    const [{ id }] = await h.sdk.boardRead();
    expect((await h.sdk.boardUpdate(id, { status: 'approved' })).continued).toMatchObject([{ runId: 'r' }]);
    expect((await h.sdk.wait('r')).status).toBe('succeeded');
    expect((await h.run(flow('two'))).status).toBe('waiting');
  });

  test('an unknown id and a deadline fail it', async () => {
    const h = await createHarness();
    expect((await h.run(() => board.waitFor({ id: 'task-1' }))).error.code).toBe('UNKNOWN_ENTRY');
    expect((await h.run(() => board.waitFor({ kind: 'task' }, { timeout: 1 }))).error.code).toBe('TIMEOUT');
  });
});

test('secrets never reach the board', async () => {
  const secret = 'sk-test-4f9a7c2e1b';
  const h = await createHarness({ env: { API_KEY: secret } });
  await h.run(async () => {
    const { id } = await board.write({ kind: 'memory', text: `key ${secret}`, topic: secret });
    await board.update(id, { value: { [secret]: secret } });
  });
  await h.sdk.boardWrite('message', { text: secret });
  expect(await h.sdk.boardRead()).toMatchObject([{ text: 'key [secret:API_KEY]' }, { text: '[secret:API_KEY]' }]);
  for (const file of ['journal.db', 'journal.db-wal']) expect(h.read(`.cairn/${file}`)).not.toContain('4f9a7c2e1b');
});
