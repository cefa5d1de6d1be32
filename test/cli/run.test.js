import { expect, test } from 'vitest';
import { flow, projectWithAgent } from './fixtures.js';

test('prints the result on stdout and plain progress on stderr', async () => {
  const project = projectWithAgent({ 'flow.ts': flow(`phase('Ask'); return agent('one', { label: 'first' });`) });
  const { exitCode, stdout, stderr } = await project.cairn('run', 'flow.ts', '--id', 'nightly');
  expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: 're: one\n' });
  expect(stderr).toMatch(/^Starting run nightly of flow\n== Ask\nstart {3}first\ndone {4}first .*\nflow succeeded/);

  expect(await project.json('status', 'nigh')).toMatchObject({
    runId: 'nightly',
    status: 'succeeded',
    simulated: false,
    output: 're: one',
    error: null,
    counts: { ran: 1, reused: 0, failed: 0 },
    usage: { inputTokens: 0, outputTokens: 0, costUsd: null },
    failures: [],
    waits: [],
  });
  expect(await project.json('status')).toMatchObject([{ runId: 'nightly' }]);
  expect(await project.json('steps', 'last')).toMatchObject([
    { stepKey: expect.any(String), label: 'first', kind: 'agent', status: 'succeeded', attempts: 1 },
  ]);
  expect(await project.json('show', 'last', 'first')).toMatchObject({ request: { prompt: 'one' }, result: 're: one' });
  expect(await project.json('show', 'last')).toMatchObject({ options: { file: 'flow.ts' }, passes: 1 });
  expect((await project.cairn('logs', 'last', 'first')).stdout).toContain('re: one');
});

test('a run that throws exits 1 with the place, and status itself exits 0', async () => {
  const project = projectWithAgent({ 'flow.ts': flow(`await agent('one');\nthrow new Error('mine');`) });
  const failed = await project.cairn('run', 'flow.ts');
  expect(failed.exitCode).toBe(1);
  expect(failed.stderr).toMatch(/WORKFLOW_FAILED: mine\n {2}at flow.ts:5:7\n.*cairn resume/);
  expect((await project.cairn('status', 'last')).exitCode).toBe(0);

  project.edit('flow.ts', `throw new Error('mine')`, 'return 1');
  expect(await project.json('resume', 'last')).toMatchObject({ status: 'succeeded', counts: { ran: 0, reused: 1 } });
});

test('a partial run exits 3, and resume previews, retries and redoes', async () => {
  const body = `return parallel(['src/a', 'fail b'].map((name) => () => agent(name, { label: name })));`;
  const project = projectWithAgent({ 'flow.ts': flow(body) });
  const partial = await project.cairn('run', 'flow.ts', '--json');
  expect(partial.exitCode).toBe(3);
  expect(partial.json).toMatchObject({ output: ['re: src/a', null], failures: [{ label: 'fail b' }] });

  project.release();
  expect(await project.json('resume', 'last', '--dry-run')).toMatchObject({ reused: 1, steps: [{ label: 'fail b' }] });
  expect(project.calls()).toHaveLength(2);
  expect((await project.cairn('resume', 'last')).exitCode).toBe(0);
  expect((await project.cairn('resume', 'last')).stderr).toContain('--redo');
  await project.cairn('resume', 'last', '--redo', 's*');
  expect(project.calls().slice(2)).toEqual(['fail b', 'src/a']);
});

test('--keep-all keeps what an edit would make run again', async () => {
  const project = projectWithAgent({ 'flow.ts': flow(`return step('count', () => 1);`) });
  await project.cairn('run', 'flow.ts');
  project.edit('flow.ts', 'return', 'log("edited"); return');
  expect((await project.json('resume', 'last', '--dry-run')).steps).toHaveLength(1);
  expect((await project.json('resume', 'last', '--keep-all')).counts).toMatchObject({ ran: 0, reused: 1 });
});

test('--mock says that it is simulated, and naming an agent ends the simulation', async () => {
  const project = projectWithAgent({ 'flow.ts': flow(`return agent('one');`) });
  expect((await project.cairn('run', 'flow.ts', '--mock')).stderr).toContain('Simulated');
  expect(project.calls()).toEqual([]);
  expect(await project.json('resume', 'last', '--agent', 'command:cat')).toMatchObject({
    simulated: false,
    output: 'one',
  });
});

test('a run over its budget exits 4, and the command that it prints goes on', async () => {
  const project = projectWithAgent({ 'flow.ts': flow(`return [await agent('one'), await agent('two')];`) });
  const { exitCode, stderr } = await project.cairn('run', 'flow.ts', '--max-agents', '1');
  expect(exitCode).toBe(4);
  const words = /To go on: `cairn (.*)`/.exec(stderr)[1].split(' ');
  expect(await project.json(...words)).toMatchObject({ status: 'succeeded', counts: { ran: 1, reused: 1 } });
});

test('input comes from flags, typed by the schema, over JSON, a file or stdin', async () => {
  const input = `input: z.object({ dir: z.string(), maxFiles: z.int().optional(), deep: z.boolean().optional(), tag: z.array(z.string()).optional() })`;
  const project = projectWithAgent({
    'flow.ts': flow('return input;', input),
    'in put.json': '\ufeff{\r\n"dir": "file"\r\n}\r\n',
  });
  const outputOf = async (...words) => (await project.cairn('run', 'flow.ts', '--json', ...words)).json.output;
  expect(await outputOf('--dir', '007', '--max-files=-3', '--deep', '--tag', 'a', '--tag', '1')).toEqual({
    dir: '007',
    maxFiles: -3,
    deep: true,
    tag: ['a', '1'],
  });
  expect(await outputOf('--input', '{"dir":"a","deep":true}', '--deep', 'false')).toEqual({ dir: 'a', deep: false });
  expect(await outputOf('--input', 'in put.json')).toEqual({ dir: 'file' });
  expect(await outputOf('--input', '-', { input: '{"dir":"stdin"}' })).toEqual({ dir: 'stdin' });
});

test('--id continues its run, and refuses other input', async () => {
  const project = projectWithAgent({ 'flow.ts': flow('return agent(input);') });
  await project.cairn('run', 'flow.ts', '--id', 'same', 'one');
  expect((await project.json('run', 'flow.ts', '--id', 'same', 'one')).counts.reused).toBe(1);
  expect((await project.json('run', 'flow.ts', '--id', 'same', 'two')).error.code).toBe('RUN_CONFLICT');
});

test('--cwd chooses the project and CAIRN_DIR the state folder', async () => {
  const project = projectWithAgent({
    'sub/a.txt': 'inside',
    'flow.ts': flow('return (await exec`cat a.txt`).stdout;'),
  });
  const elsewhere = { cwd: project.home, env: { CAIRN_DIR: project.outside('state') } };
  const { stdout } = await project.cairn('run', project.path('flow.ts'), '--cwd', project.path('sub'), elsewhere);
  expect(stdout).toBe('inside\n');
  expect([project.exists('.cairn'), project.exists(project.outside('state/journal.db'))]).toEqual([false, true]);
});

test.each([
  ['exits', 'process.exit(0);', 130, 'EXITED_EARLY'],
  ['awaits nothing', 'await new Promise(() => {});', 1, 'WORKFLOW_STUCK'],
  ['leaves a rejection', `Promise.reject(new Error('x')); await agent('hang');`, 1, 'WORKFLOW_FAILED'],
])('a workflow that %s is no success', async (_, body, exitCode, code) => {
  const project = projectWithAgent({ 'flow.ts': flow(body) });
  const result = await project.cairn('run', 'flow.ts', '--json');
  expect([result.exitCode, result.json.error.code]).toEqual([exitCode, code]);
});
