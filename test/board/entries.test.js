import fc from 'fast-check';
import { expect, test } from 'vitest';
import { board } from '../../src/index.ts';
import { createHarness } from '../support/harness.js';

const open = async () => (await createHarness({ git: false })).sdk;
const ids = (entries) => entries.map(({ id }) => id);

test('two values for a key are a conflict until a decision chooses one', async () => {
  const cairn = await open();
  const write = (value, topic = 'build') => cairn.boardWrite('fact', { topic, key: 'node', value });
  const [a, same] = [await write({ major: 20, lts: true }), await write({ lts: true, major: 20 })];
  await write(18, 'docs');
  expect(await cairn.boardRead({ conflicting: true })).toEqual([]);
  const b = await write(22);
  expect(b.conflicts).toEqual([a.id, same.id]);
  expect(ids((await cairn.boardSummary()).conflicts)).toEqual(ids([a, same, b]));

  const decision = await cairn.boardWrite('decision', { text: 'CI runs 20', chooses: a.id, author: 'lead' });
  expect(decision).toMatchObject({ topic: 'build', supersedes: [b.id] });
  expect(await cairn.boardSummary({ topic: 'build' })).toMatchObject({
    entries: 3,
    conflicts: [],
    decisions: [decision],
  });
  expect(await cairn.boardRead({ id: b.id })).toMatchObject([{ supersededBy: decision.id, updatedBy: 'lead' }]);
  expect((await cairn.boardSummary({ asOf: b.seq })).conflicts).toHaveLength(3);
  await expect(cairn.boardWrite('decision', { chooses: b.id })).rejects.toMatchObject({ code: 'DECISION_CONFLICT' });
});

test('a reply joins the topic and scope of its message', async () => {
  const h = await createHarness({ git: false });
  const { output: asked } = await h.run(() => board.write({ kind: 'message', topic: 'api', text: 'Why?' }));
  await h.sdk.boardWrite('message', { text: 'Because.', replyTo: asked.id });
  expect(await h.sdk.boardRead({ replyTo: asked.id })).toMatchObject([
    { topic: 'api', scope: 'run', run: 'r', author: 'tester' },
  ]);
});

test('every earlier state of the board can be read again', async () => {
  const cairn = await open();
  const states = [];
  const actions = fc.tuple(fc.constantFrom('write', 'update', 'choose'), fc.nat(2), fc.nat(2));
  for (const [action, index, value] of fc.sample(actions, { seed: 4, numRuns: 60 })) {
    const id = (await cairn.boardRead({ kind: 'fact' }))[index]?.id;
    const { seq } = await (!id || action === 'write'
      ? cairn.boardWrite('fact', { key: `k${index}`, value })
      : action === 'update'
        ? cairn.boardUpdate(id, { value })
        : cairn.boardWrite('decision', { chooses: id }));
    states.push([seq, await cairn.boardRead(), await cairn.boardSummary()]);
  }
  for (const [asOf, entries, summary] of states) {
    expect(await cairn.boardRead({ asOf })).toEqual(entries);
    expect(await cairn.boardSummary({ asOf })).toEqual(summary);
  }
});

test('search ranks by words in any form, and takes any text', async () => {
  const cairn = await open();
  const texts = ['The café test fails', 'Login\0tests are failing', 'Nothing to see'];
  for (const text of texts) await cairn.boardWrite('memory', { text });
  const search = async (words) => (await cairn.boardRead({ search: words })).map(({ text }) => text);
  expect(await search('why does LOGIN fail?')).toEqual([texts[1], texts[0]]);
  expect(await search('NOT "cafe* OR (words:')).toEqual([texts[0]]);
  expect(await search('"*')).toEqual([]);
  expect(await search(' ')).toEqual(texts);
  const pieces = fc.array(
    fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('"', 'NEAR(', '\0', '\ud800', '\u0301', '^', 'AND')),
  );
  await fc.assert(
    fc.asyncProperty(pieces, async (parts) => Array.isArray(await search(parts.join('')))),
    { seed: 4 },
  );
});

test('a limit gives the newest, oldest first', async () => {
  const cairn = await open();
  for (const value of [1, 2, 3, 4]) await cairn.boardWrite('message', { value });
  expect(await cairn.boardRead({ limit: 2, offset: 1 })).toMatchObject([{ value: 2 }, { value: 3 }]);
});

test('bad input is refused with its cause, and stores nothing', async () => {
  const h = await createHarness({ git: false });
  const cases = [
    [() => board.write({ kind: 'note', text: 'x' }), /kind must be one of message, fact/],
    [() => board.write({ kind: 'task', titel: 'x' }), /no field "titel"/],
    [() => board.write({ kind: 'task' }), /is empty/],
    [() => board.write(null), /must be an object/],
    [() => board.write({ kind: 'fact', key: 'a\0b', value: 1 }), /key must be one line/],
    [() => board.write({ kind: 'fact', value: new Map() }), /entry.value is a Map/],
    [() => board.write({ kind: 'memory', text: 'x'.repeat(300_000) }), /limit of 256 KB/],
    [() => board.write({ kind: 'artifact', path: 'missing.md' }), /no file or folder/],
    [() => board.update('task-1', { kind: 'epic' }), /no field "kind"/],
    [() => board.read({ limit: 10_001 }), /from 0 to 10000/],
    [() => board.read({ id: null }), /id must be one line/],
    [() => board.waitFor({ id: undefined, status: 'done' }), /id is undefined/],
  ];
  for (const [flow, message] of cases) expect((await h.run(flow)).error.message).toMatch(message);
  expect(await h.sdk.boardRead()).toEqual([]);
});
