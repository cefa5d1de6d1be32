import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { range } from '../support/harness.js';
import { createProject } from '../support/project.js';

const RUNNER = fileURLToPath(new URL('fixtures/generated.js', import.meta.url));

// Few texts, so that many steps are identical.
const text = fc.constantFrom('a', 'a', 'a', 'b', 'b', 'c', 'c', 'fail');
const { node: programs } = fc.letrec((tie) => {
  const parts = fc.array(tie('node'), { minLength: 2, maxLength: 3 });
  const of = (type, fields) => fc.record({ type: fc.constant(type), ...fields }, { noNullPrototype: true });
  return {
    node: fc.oneof(
      { maxDepth: 3, depthSize: 'max' },
      fc.record({ type: fc.constantFrom('agent', 'dependent', 'step', 'blind'), text }),
      of('sequence', { parts }),
      of('parallel', { parts }),
      of('pipeline', { parts, items: fc.array(text, { minLength: 1, maxLength: 3 }) }),
      of('loop', { body: tie('node'), times: fc.integer({ min: 2, max: 3 }) }),
      of('catch', { body: tie('node') }),
      of('call', { body: tie('node') }),
    ),
  };
});

function runner(project) {
  let stores = 0;
  return (program) => {
    const store = { program, dir: project.outside(`store-${++stores}`), trace: project.outside(`trace-${stores}`) };
    const pass = (crashAt, seed) => {
      project.write('job.json', { ...store, crashAt, seed });
      return project.spawn(process.execPath, [RUNNER, 'job.json']).done;
    };
    return { pass, trace: () => project.lines(store.trace) };
  };
}

function repeatedAfterCommit(trace) {
  const committed = new Set();
  return trace.filter((line) => {
    const [moment, key] = line.split(' ');
    if (moment === 'committed') committed.add(key);
    return moment === 'start' && committed.has(key);
  });
}

test('wherever it is killed, a generated workflow ends as if it had not been, and repeats no committed step', async () => {
  const newStore = runner(createProject({}, { git: false }));
  const crashes = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { minLength: 1, maxLength: 3 });
  let kills = 0;
  const property = fc.asyncProperty(programs, crashes, fc.nat(1000), async (program, points, seed) => {
    const { moments, ...expected } = (await newStore(program).pass(0, seed)).json;
    const { pass, trace } = newStore(program);
    for (const [index, point] of points.entries()) {
      const { signal } = await pass(Math.ceil((point * moments) / (index + 1)) || 1, seed + index + 1);
      if (signal === 'SIGKILL') kills += 1;
    }
    expect((await pass(0, seed + 7)).json).toMatchObject(expected);
    expect(repeatedAfterCommit(trace())).toEqual([]);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 40) });
  expect(kills).toBeGreaterThan(30);
}, 600_000);

test('killed after each step in turn, a run keeps every one', async () => {
  const program = {
    type: 'sequence',
    parts: range(6).map((n) => ({ type: n % 2 ? 'blind' : 'agent', text: `t${n}` })),
  };
  const { pass, trace } = runner(createProject({}, { git: false }))(program);
  for (const seed of range(6)) expect((await pass(3, seed)).signal).toBe('SIGKILL');
  expect((await pass(0, 0)).json).toMatchObject({ status: 'succeeded', moments: 0 });
  expect(trace().filter((line) => line.startsWith('start'))).toHaveLength(6);
});

test('a two-stage fan-out of 20 with random delays starts no finished call twice', async () => {
  const stage = {
    type: 'sequence',
    parts: [
      { type: 'agent', text: 'a' },
      { type: 'dependent', text: 'b' },
    ],
  };
  const { pass, trace } = runner(createProject({}, { git: false }))({
    type: 'parallel',
    parts: range(20).map(() => stage),
  });
  expect((await pass(75, 1)).signal).toBe('SIGKILL');
  expect((await pass(0, 2)).json.status).toBe('succeeded');
  expect(repeatedAfterCommit(trace())).toEqual([]);
});
