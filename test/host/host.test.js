import { existsSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { openCairn } from '../../src/sdk.ts';
import { agent, conversation, exec, parallel, step, workflow, worktree } from '../../src/index.ts';
import { Journal } from '../../src/journal/journal.ts';
import { findings } from '../../src/patterns/index.ts';
import { createProject, until } from '../support/project.js';
import { z } from 'zod';

async function planned(fn, options = {}, files = {}) {
  const project = createProject(files);
  const cairn = await openCairn({ cwd: project.dir, env: project.env });
  onTestFinished(() => cairn.close());
  const summary = await cairn.run(workflow({ name: 'job' }, fn), { id: 'r', agent: 'host', ...options });
  const hand = (step, text, more) => cairn.result('r', { step, text, ...more });
  return { project, cairn, summary, hand };
}

const fanOut = (count) => () =>
  parallel(Array.from({ length: count }, (_, i) => () => agent(`Task ${i}`, { label: `t${i}`, sandbox: 'readonly' })));

test('a run goes from plan to its output through commands, with no process in between', async () => {
  const project = createProject({
    'job.yaml': `name: job
steps:
  - { id: think, agent: Think, using: codex, sandbox: readonly }
  - { id: count, agent: "Count \${{ steps.think.output }}", schema: { type: integer } }
`,
  });
  const plan = await project.cairn('plan', 'job.yaml', '--id', 'r');
  expect(plan).toMatchObject({ exitCode: 4, stderr: expect.stringContaining('cairn dispatch r') });
  const [first] = await project.json('dispatch', 'r');
  expect((await project.cairn('status', 'r')).stdout).toContain('tester has taken it');
  expect(first).toMatchObject({ label: 'think', kind: 'agent', status: 'running', attempts: 1, prompt: 'Think' });
  expect(first).toMatchObject({ cwd: project.dir, using: 'codex', sandbox: { name: 'readonly', write: [] } });
  project.write(first.resultPath, '\uFEFFsheep\r\n');
  expect((await project.cairn('result', 'r', 'think', first.resultPath)).exitCode).toBe(0);

  const { json } = await project.cairn('call', 'dispatch', '--request', '-', { input: '{"run":"r"}' });
  expect(json).toMatchObject([{ schema: { type: 'integer' }, earlier: [{ label: 'think', result: 'sheep' }] }]);
  expect(json[0].prompt).toContain('Count sheep');
  project.write(project.outside('request.json'), { run: 'r', step: 'count', text: 'many' });
  const refused = await project.cairn('call', 'result', '--request', project.outside('request.json'));
  expect([refused.exitCode, refused.json.error.code]).toEqual([2, 'INVALID_OUTPUT']);
  const done = await project.json('result', 'r', 'count', '--text', '7', '--token', json[0].token, '--wait');
  expect(done).toMatchObject({ verdict: 'accepted', status: 'succeeded' });
  expect((await project.cairn('call', 'dispach')).json.error.hint).toContain('dispatch');
});

test('claims keep to the limit, run out, and go stale once another has the step', async () => {
  const { cairn, hand } = await planned(fanOut(3), { concurrency: 2 });
  const [short] = await cairn.dispatch('r', { limit: 1, lease: '1ms' });
  await new Promise((resolve) => setTimeout(resolve, 5));
  const tasks = await cairn.dispatch('r');
  expect(tasks.map(({ label }) => label)).toEqual(['t0', 't1']);
  expect(await cairn.dispatch('r')).toEqual([]);
  expect(await cairn.dispatch('r', { peek: true })).toMatchObject(
    ['running', 'running', 'waiting'].map((status) => ({ status, token: null })),
  );
  expect(await cairn.dispatch('r', { token: tasks[1].token })).toMatchObject([{ label: 't1' }]);

  await expect(hand('t0', 'late', { token: short.token })).rejects.toMatchObject({ code: 'STALE_CLAIM' });
  for (const _ of [1, 2])
    expect(await hand('t0', 'a', { token: tasks[0].token })).toMatchObject({ verdict: 'accepted' });
  await expect(hand('t0', 'b')).rejects.toMatchObject({ code: 'RESULT_CONFLICT' });
  expect(await cairn.dispatch('r')).toMatchObject([{ label: 't2' }]);

  await cairn.result('r', { step: 't1', error: 'No access' });
  expect(await hand('t2', 'c', { wait: true })).toMatchObject({ status: 'partial', output: ['a', null, 'c'] });
  expect(JSON.stringify(await cairn.audit('r'))).not.toContain('person');
});

test('a result that fails its schema, evidence or artifacts is refused, and can be mended', async () => {
  const even = z.number().refine((n) => n % 2 === 0, 'must be even');
  const { project, hand } = await planned(
    async () => [
      await agent('Pick', { label: 'pick', schema: even, once: true, repairs: 0 }),
      (await findings('Review', { label: 'review' })).summary,
      await agent('Write', { label: 'write', artifacts: ['plan.md'] }),
    ],
    {},
    { 'a.js': 'let a;\n' },
  );
  for (const odd of ['1', '3']) await expect(hand('pick', odd)).rejects.toThrow('must be even');
  await hand('pick', '2');
  const citing = (path) =>
    JSON.stringify({
      summary: 'One.',
      findings: [{ id: 'F1', severity: 'P1', title: 'Unused', evidence: [{ path, line: 1, quote: 'let a;' }] }],
    });
  await expect(hand('review', citing('b.js'))).rejects.toThrow('b.js');
  await hand('review', citing('a.js'));
  await expect(hand('write', 'Done')).rejects.toThrow('plan.md');
  project.write('plan.md', '# Plan');
  expect(await hand('write', 'Done', { wait: true })).toMatchObject({ output: [2, 'One.', 'Done'] });
});

test("the host's edits make later steps stale, and are a worktree's change", async () => {
  const { project, cairn, hand } = await planned(async () => {
    await agent('Edit', { label: 'edit' });
    const { stdout } = await exec`cat a.txt`;
    return stdout;
  });
  for (const text of ['one', 'two']) {
    project.write('a.txt', text);
    expect(await hand('edit', 'Edited', { wait: true })).toMatchObject({ output: text });
    await cairn.resume('r', { redo: ['edit'] });
  }

  const apart = await planned(() =>
    parallel([
      async () => (await worktree('x', () => agent('Edit', { label: 'x' }))).files,
      async () => (await worktree('y', ({ path }) => agent(`Edit ${path}`, { label: 'y' }))).files,
    ]),
  );
  for (const { cwd, label } of await apart.cairn.dispatch('r')) apart.project.write(`${cwd}/${label}.txt`, label);
  await apart.hand('x', 'Edited');
  expect(await apart.hand('y', 'Edited', { wait: true })).toMatchObject({ output: [['x.txt'], ['y.txt']] });
});

test('a run that goes on stays out of a worktree that a host is editing', async () => {
  let entries = 0;
  let preparations = 0;
  const edit = async ({ path }) => {
    entries += 1;
    await step('prepare', () => ++preparations);
    return agent(`Edit ${readFileSync(`${path}/a.txt`, 'utf8')}`, { label: 'edit' });
  };
  const beside = async () => {
    await agent('Think', { label: 'think', sandbox: 'readonly' });
    await agent('Again', { label: 'again', sandbox: 'readonly' });
    return step('slow', () => until(() => existsSync(project.outside('go'))));
  };
  const job = () => parallel([async () => (await worktree('w', edit)).files, beside]);
  const { project, cairn, hand } = await planned(job, {}, { 'a.txt': 'old' });
  const { cwd, token } = (await cairn.dispatch('r')).find(({ label }) => label === 'edit');
  project.write(`${cwd}/a.txt`, 'new');
  await hand('think', 'Thought');
  expect([entries, project.read(`${cwd}/a.txt`)]).toEqual([1, 'new']);
  expect(await cairn.dispatch('r', { token })).toMatchObject([{ prompt: 'Edit old' }]);

  // This result comes while the run is busy elsewhere.
  project.write(`${cwd}/b.txt`, 'more');
  const again = hand('again', 'Thought');
  await until(async () => (await cairn.steps('r')).some(({ label }) => label === 'slow'));
  const edited = hand('edit', 'Edited', { token, wait: true });
  await until(async () => (await cairn.status('r')).waits.length === 0);
  project.write(project.outside('go'), '');
  expect(await edited).toMatchObject({ verdict: 'accepted', output: [['a.txt', 'b.txt'], true] });
  await again;
  expect([entries, preparations]).toEqual([2, 1]);
});

test.each(['waiting', 'failed'])('resuming a run that is %s leaves alone what a host is editing', async (status) => {
  let entries = 0;
  const edit = ({ path }) =>
    agent(`Edit ${(entries += 1) && readFileSync(`${path}/a.txt`, 'utf8')}`, { label: 'edit' });
  const think = () => agent('Think', { label: 'think', sandbox: 'readonly' });
  const job = async () => (await Promise.all([worktree('w', edit), think()]))[0].files;
  const { project, cairn, hand } = await planned(job, {}, { 'a.txt': 'old' });
  const { cwd } = (await cairn.dispatch('r')).find(({ label }) => label === 'edit');
  project.write(`${cwd}/a.txt`, 'new');
  if (status === 'failed') await cairn.result('r', { step: 'think', error: 'No', wait: true });
  expect((await cairn.status('r')).status).toBe(status);

  expect((await cairn.resume('r')).waits).toHaveLength(2);
  expect([entries, project.read(`${cwd}/a.txt`)]).toEqual([1, 'new']);
  await hand('think', 'Thought');
  expect(await hand('edit', 'Edited', { wait: true })).toMatchObject({ output: ['a.txt'] });
});

test('--redo takes a step back from a host that has gone', async () => {
  const job = () => worktree('w', ({ path }) => agent(`Edit ${path}`, { label: 'edit' }));
  const { project, cairn } = await planned(job, {}, { 'a.txt': 'old' });
  const [{ cwd }] = await cairn.dispatch('r');
  project.write(`${cwd}/a.txt`, 'half');
  await cairn.resume('r', { redo: ['edit'] });
  expect([project.read(`${cwd}/a.txt`), (await cairn.dispatch('r')).length]).toEqual(['old', 1]);
});

test('of two hosts in one worktree, the slower loses nothing that it wrote after the other was done', async () => {
  const both = () => parallel(['a', 'b'].map((label) => () => agent(`Edit ${label}`, { label })));
  const { project, cairn, hand } = await planned(async () => (await worktree('w', both)).files);
  const [{ cwd }] = await cairn.dispatch('r');
  project.write(`${cwd}/a.txt`, 'a');
  await hand('a', 'Edited', { wait: true });
  project.write(`${cwd}/b.txt`, 'b');
  expect(await hand('b', 'Edited', { wait: true })).toMatchObject({ output: ['a.txt', 'b.txt'] });
});

test('the prompt of a step that stays open is stored once', async () => {
  const prompt = 'word '.repeat(40_000);
  const { project, cairn, hand } = await planned(() =>
    parallel([() => agent(prompt, { label: 'long', sandbox: 'readonly' }), fanOut(3)]),
  );
  for (const label of ['t0', 't1', 't2']) await hand(label, 'Done');
  const journal = await Journal.open(project.path('.cairn'));
  onTestFinished(() => journal.close());
  const values = [...journal.events(journal.run('r'))].map(({ seq }) => journal.value(seq));
  expect(values.filter((value) => value?.includes(prompt))).toHaveLength(1);
  expect((await cairn.show('r', { step: 'long' })).request.prompt).toBe(prompt);
});

test('a turn of a conversation brings the turns before it, and the cap on calls holds', async () => {
  const { cairn, hand } = await planned(
    async () => {
      const talk = conversation();
      for (const label of ['first', 'second', 'third']) await talk.send(`Say ${label}`, { label });
    },
    { maxAgents: 2 },
  );
  await hand('first', 'Hello');
  expect((await cairn.dispatch('r'))[0].prompt).toMatch(/Say first[^]*Hello[^]*Say second/);
  expect(await hand('second', 'Again', { wait: true })).toMatchObject({ waits: [{ kind: 'budget' }] });
});

test('50 results that are handed in at once are all kept', async () => {
  const project = createProject({
    'job.mjs': `import { agent, parallel, workflow } from 'cairnflow';
export default workflow({ name: 'job' }, () =>
  parallel(Array.from({ length: 50 }, (_, i) => () => agent('Task ' + i, { label: 't' + i }))));`,
  });
  await project.cairn('plan', 'job.mjs', '--id', 'r');
  const answers = Array.from({ length: 50 }, (_, i) => `answer ${i}`);
  const cairn = await openCairn({ cwd: project.dir, env: project.env });
  onTestFinished(() => cairn.close());
  // Fifty processes would take most of the suite's time.
  const handIn = (text, i) =>
    i % 10 === 0 ? project.json('result', 'r', `t${i}`, '--text', text) : cairn.result('r', { step: `t${i}`, text });
  const receipts = await Promise.all(answers.map(handIn));
  expect(receipts.map(({ verdict, error }) => verdict ?? error)).toEqual(answers.map(() => 'accepted'));
  expect(await project.json('wait', 'r')).toMatchObject({ status: 'succeeded', output: answers });
}, 120_000);
