import { expect, test } from 'vitest';
import { approve, openCairn, workflow } from '../../src/index.ts';
import { range } from '../support/harness.js';
import { CLI, createProject, until } from '../support/project.js';

const flow = (body) =>
  `import { agent, approve, ask, exec, parallel, waitFor } from 'cairnflow';\nexport default async () => { ${body} };`;

test('with no process alive, an approval finishes the run, on the source that was last started', async () => {
  const project = createProject({
    'flow.mjs': flow("await approve('ship', { proposal: 'v1\\x1b[2J' }); await exec`touch shipped`; return 'old';"),
  });
  const { exitCode, stderr } = await project.cairn('run', 'flow.mjs');
  expect([exitCode, stderr]).toEqual([4, expect.stringContaining('│ v1\n')]);
  project.edit('flow.mjs', "'old'", "'new'");

  const [, command] = /Yes: `cairn (.+)`/.exec(stderr);
  expect((await project.cairn(...command.split(' '))).exitCode).toBe(0);
  await until(() => project.exists('shipped'));
  expect((await project.json('wait', 'last')).output).toBe('old');
});

test('a wait that begins between a decision and its continuation sees the run through', async () => {
  const cairn = await openCairn({ cwd: createProject({}).dir });
  await cairn.run(
    workflow({ name: 'gated' }, () => approve('ship')),
    { id: 'gated' },
  );
  await cairn.approve('gated', { continue: false });
  const waiting = cairn.wait('gated');
  await new Promise(setImmediate);
  await cairn.approve('gated', { wait: true });
  expect((await waiting).status).toBe('succeeded');
  await cairn.close();
});

test('decisions from many shells at once are all acted on', async () => {
  const project = createProject({
    'flow.mjs': flow("return parallel([0, 1, 2, 3, 4, 5].map((n) => () => approve('g' + n)));"),
  });
  await project.cairn('run', 'flow.mjs');
  const results = await Promise.all(range(6).map((n) => project.cairn('approve', 'last', `g${n}`)));
  expect(results.map(({ exitCode }) => exitCode).filter((code) => code !== 0 && code !== 4)).toEqual([]);
  expect((await project.json('wait', 'last')).status).toBe('succeeded');
});

test('of a yes and a no at once, one wins and the other is refused', async () => {
  const project = createProject({ 'flow.mjs': flow("await approve('g');") });
  await project.cairn('run', 'flow.mjs');
  const [yes, no] = await Promise.all(['approve', 'reject'].map((verb) => project.json(verb, 'last')));
  const conflicts = [yes, no].map(({ error }) => error?.code === 'DECISION_CONFLICT');
  expect(conflicts.filter(Boolean)).toHaveLength(1);
  expect((await project.json('wait', 'last')).status).toBe(conflicts[0] ? 'failed' : 'succeeded');
});

test("a step's own processes cannot settle a gate, even with an emptied environment", async () => {
  const attempt = `exec({ reject: false })\`env -i \${process.execPath} ${CLI} approve last --json\``;
  const project = createProject({
    'flow.mjs': flow(`await parallel([() => approve('g'), async () => console.log((await ${attempt}).stdout)]);`),
  });
  const { exitCode, stdout } = await project.cairn('run', 'flow.mjs');
  expect([exitCode, JSON.parse(stdout).error.code]).toEqual([4, 'NOT_ALLOWED']);
});

test('an open gate holds up no side of Promise.all that is busy with a timer', async () => {
  const later = 'new Promise((resolve) => setTimeout(resolve, 600)).then(() => exec`touch ran`)';
  const project = createProject({ 'flow.mjs': flow(`await Promise.all([approve('g'), ${later}]);`) });
  expect([(await project.cairn('run', 'flow.mjs')).exitCode, project.exists('ran')]).toEqual([4, true]);
});

test("a run keeps the agent that its environment named, whoever's shell continues it", async () => {
  const project = createProject({ 'flow.mjs': flow("await approve('g'); return agent('hi');") });
  await project.cairn('run', 'flow.mjs', { env: { CAIRN_AGENT: 'mock' } });
  expect(await project.json('approve', 'last', '--wait')).toMatchObject({ status: 'succeeded', simulated: true });
});

test('an answer stays text, and a signal carries JSON', async () => {
  const project = createProject({ 'flow.mjs': flow("return [await ask('Which file?'), await waitFor('ci')];") });
  await project.cairn('run', 'flow.mjs');
  expect((await project.cairn('answer', 'last', 'flow.mjs', '--wait')).exitCode).toBe(4);
  expect((await project.json('signal', 'last', 'ci', '{"passed":true}', '--wait')).output).toEqual([
    'flow.mjs',
    { passed: true },
  ]);
});
