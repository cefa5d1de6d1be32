import { expect, test } from 'vitest';
import { CLI, createProject } from '../support/project.js';

const flow = (body) => `import { exec } from 'cairnflow';\nexport default async () => { ${body} };`;

test('a step may be awaited after it has failed, and one that never is fails the run', async () => {
  const start = 'const early = exec`false`; await exec`sleep 0.3`;';
  const project = createProject({
    'late.mjs': flow(`${start} return early.catch(() => 'handled');`),
    'never.mjs': flow(start),
  });
  expect(await project.json('run', 'late.mjs')).toMatchObject({ status: 'succeeded', output: 'handled' });
  expect(await project.json('run', 'never.mjs')).toMatchObject({ status: 'failed', error: { code: 'COMMAND_FAILED' } });
});

test.runIf(process.platform === 'linux')("Cairn's own log in the project is no step's edit", async () => {
  const project = createProject({ 'flow.mjs': flow('await exec`sleep 0.1`;') });
  await project.spawn('sh', ['-c', '"$@" > run.log 2>&1', 'sh', process.execPath, CLI, 'run', 'flow.mjs']).done;
  expect(await project.json('steps', 'last')).toMatchObject([{ status: 'succeeded', changedFiles: false }]);
});

test("a secret among a script's arguments is not stored, and is there on resume", async () => {
  const script =
    "import { log } from 'cairnflow/script'; log('hi'); console.log(process.argv[2] === process.env.MY_TOKEN);";
  const project = createProject({ 's.mjs': script }, { env: { MY_TOKEN: 'tok-0123456789' } });
  await project.cairn('run', 's.mjs', 'tok-0123456789');
  expect((await project.json('show', 'last')).options.argv).toEqual(['[secret:MY_TOKEN]']);
  expect((await project.cairn('resume', 'last')).stdout).toBe('true\n');
});
