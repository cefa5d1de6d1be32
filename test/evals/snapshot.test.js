import { cpSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createHarness } from '../support/harness.js';
import { createProject } from '../support/project.js';

const FLOW = `import { agent, approve, exec, parallel, workflow, worktree } from 'cairnflow';
export default workflow({ name: 'review' }, async (topic) => {
  await exec\`touch effect\`;
  const notes = await parallel(['one', 'two'].map((n) => () => agent('Look at ' + topic + ' in ' + process.cwd() + '\\nPart ' + n, { label: n })));
  await approve('Go on?', { proposal: notes });
  const { files } = await worktree('w', ({ path }) => exec\`touch \${path}/new\`);
  return { total: notes.length, files };
});`;

/** A project with a snapshot of a real run, and no trace of that run. */
async function recorded() {
  const project = createProject({ 'flow.mjs': FLOW });
  await project.cairn('run', 'flow.mjs', 'tests', '--agent', 'command:cat', '--auto-confirm-all');
  expect((await project.cairn('eval', 'snapshot', 'last', '--id', 'review')).exitCode).toBe(0);
  for (const name of ['effect', '.cairn']) rmSync(project.path(name), { recursive: true });
  return project;
}

test('an unchanged workflow passes on another machine, with no agent and no side effect', async () => {
  const project = await recorded();
  expect(project.read('evals/review.snapshot.json')).toContain('"prompt": "Look at tests in <project>\\nPart one"');
  project.write('flow.mjs', `// A comment changes nothing.\n${FLOW}`.replaceAll('\n', '\r\n'));
  cpSync(project.dir, (project.dir = project.outside('elsewhere')), { recursive: true });
  expect(await project.cairn('eval', 'gate', 'review', { env: { CAIRN_AGENT: 'mock' } })).toMatchObject({
    exitCode: 0,
    stdout: '## review: passed, score 100%\n',
  });
  expect([project.exists('effect'), await project.json('status')]).toEqual([false, []]);
  expect((await project.json('eval', 'snapshot', 'last', '--id', 'review')).error.code).toBe('UNKNOWN_RUN');
});

test('the gate fails on each kind of real change, and shows it', async () => {
  const project = await recorded();
  const afterEdit = (from, to) => {
    project.write('flow.mjs', FLOW.replace(from, to));
    return project
      .cairn('eval', 'gate', 'review', '--json')
      .then(({ exitCode, json }) => [exitCode, ...json.differences.map(Object.values)]);
  };
  expect(await afterEdit('notes.length', 'notes.length + 1')).toEqual([
    1,
    ['output', null, expect.stringContaining('-total: 2\n+total: 3')],
  ]);
  expect(await afterEdit('Part ', 'Section ')).toEqual([
    1,
    ['changed', 'one', expect.stringContaining('-Part one\n+Section one')],
    ['changed', 'two', expect.anything()],
  ]);
  expect(await afterEdit(/await approve.*/, '')).toEqual([1, ['removed', 'Go on?', '']]);
  expect((await afterEdit('const { files }', 'await exec`rm flow.mjs`; const { files }')).slice(0, 3)).toEqual([
    1,
    ['added', 'rm flow.mjs', expect.anything()],
    ['not reached', 'start w', ''],
  ]);
  expect(await afterEdit('return {', "throw new Error('oops'); return {")).toContainEqual([
    'error',
    null,
    expect.stringContaining('+oops'),
  ]);
  expect(project.exists('flow.mjs')).toBe(true);
});

test('a result shows as stale once the workflow has changed', async () => {
  const project = await recorded();
  await project.cairn('eval', 'replay', 'review');
  expect(await project.json('eval', 'report')).toMatchObject([{ suite: 'review', passed: true, stale: false }]);
  project.edit('flow.mjs', 'Part', 'Section');
  expect((await project.cairn('eval', 'report')).stdout).toContain('stale');
});

test('a simulated, failed run of a graph replays too, and a snapshot is not overwritten unasked', async () => {
  const graph = 'name: g\nsteps:\n  - id: plan\n    agent: Plan it\n  - id: test\n    run: "false"\n';
  const h = await createHarness({ files: { 'g.yaml': graph, 'evals/broken.snapshot.json': '{"steps":1}' } });
  await h.sdk.run('g.yaml', { id: 'r', mock: true });
  expect(await h.sdk.evalSnapshot('r', { id: 'g' })).toMatchObject({ status: 'failed', simulated: true });
  expect(await h.sdk.evalGate('g')).toMatchObject({ passed: true });
  await expect(h.sdk.evalSnapshot('r', { id: 'g' })).rejects.toMatchObject({ code: 'FILE_EXISTS' });
  await expect(h.sdk.evalGate('broken')).rejects.toMatchObject({ code: 'INVALID_SUITE' });
  await expect(h.sdk.evalGate('h')).rejects.toMatchObject({ code: 'UNKNOWN_SUITE' });
});

test('the gate fails when a step overtakes the one that it waited for', async () => {
  const flow = (body) => `import { approve, exec } from 'cairnflow'; export default async () => { ${body} };`;
  const project = createProject({ 'flow.mjs': flow("await approve('Ship?'); await exec`echo ship`;") });
  await project.cairn('run', 'flow.mjs', '--auto-confirm-all');
  await project.cairn('eval', 'snapshot', 'last', '--id', 'ship');
  for (const body of [
    "await exec`echo ship`; await approve('Ship?');",
    "const yes = approve('Ship?'); await exec`echo ship`; await yes;",
  ]) {
    project.write('flow.mjs', flow(body));
    expect((await project.json('eval', 'gate', 'ship')).differences).toEqual([
      { what: 'moved', label: 'echo ship', diff: '-after: Ship?' },
    ]);
  }
});

test('the gate fails when a step has other limits, also after a resume that reused it', async () => {
  const graph = (gate, command) => ({
    steps: [
      { id: 'gate', approve: 'Ship?', ...gate },
      { id: 'ship', run: 'true', ...command },
    ],
  });
  const h = await createHarness({ files: { 'g.json': graph({}, { retries: 1 }) } });
  await h.sdk.run('g.json', { id: 'r', autoConfirmAll: true });
  const differencesWith = async (gate, command) => {
    h.write('g.json', graph(gate, command));
    return (await h.sdk.evalGate('g')).differences.map(({ what, label, diff }) => [what, label, diff]);
  };
  h.write('g.json', graph({ timeout: '1h' }, { timeout: '1m', once: true }));
  expect((await h.sdk.resume('r')).counts).toMatchObject({ ran: 0, reused: 2 });
  await h.sdk.evalSnapshot('r', { id: 'g' });

  expect(await differencesWith({ timeout: '1h' }, { timeout: '1m', once: true })).toEqual([]);
  expect(await differencesWith({}, { timeout: '1m', retries: 2 })).toEqual([
    ['changed', 'gate', '-timeout: 1h'],
    ['changed', 'ship', ' timeout: 1m\n-once: true\n+retries: 2'],
  ]);
});

test.each([
  ['the id of its run', 'flow.yaml', 'steps:\n  - id: say\n    agent: Run ${{ workflow.run }}\n'],
  [
    'the text <project>',
    'flow.mjs',
    "import { agent } from 'cairnflow'; export default async () => agent(await agent('<project> <project_>'));",
  ],
  [
    'a board step after a simulated answer',
    'flow.mjs',
    `import { agent, board } from 'cairnflow';
    export default async () => board.write({ kind: 'fact', text: await agent('Say', { using: 'mock' }) });`,
  ],
  [
    'judged edits',
    'flow.mjs',
    `import { exec } from 'cairnflow';
    import { bestOf } from 'cairnflow/patterns';
    export default () => bestOf('Edit', { edits: true, using: 'mock', make: ({ index }) => exec\`touch f\${index}\` });`,
  ],
])('an unchanged workflow with %s passes in another repository', async (_what, file, text) => {
  const first = createProject({ [file]: text });
  await first.cairn('run', file, '--agent', 'command:cat');
  await first.cairn('eval', 'snapshot', 'last', '--id', 'same');
  const snapshot = first.read('evals/same.snapshot.json');
  const second = createProject({ [file]: text, 'evals/same.snapshot.json': snapshot });
  expect([JSON.parse(snapshot).status, (await second.json('eval', 'gate', 'same')).differences]).toEqual([
    'succeeded',
    [],
  ]);
});
