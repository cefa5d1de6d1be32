import { mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { projectWithAgent } from '../cli/fixtures.js';
import { isAlive, REPOSITORY, until } from '../support/project.js';

function scriptProject(body) {
  const project = projectWithAgent({
    '.gitignore': 'node_modules',
    'script.mjs': `import { agent, log, parallel, phase, pipeline } from 'cairnflow/script';\n${body}`,
  });
  mkdirSync(project.path('node_modules'));
  symlinkSync(REPOSITORY, project.path('node_modules/cairnflow'));
  return Object.assign(project, { node: (env, ...words) => project.spawn('node', ['script.mjs', ...words], { env }) });
}

test('a script runs under node, under cairn run and under cairn resume', async () => {
  const project = scriptProject(`phase('Ask'); log('go'); console.log(await agent(process.argv.slice(2).join(' ')));`);
  const answer = { exitCode: 0, stdout: 're: a --depth 2\n' };
  expect(await project.node({}, 'a', '--depth', '2').done).toMatchObject(answer);
  expect(await project.cairn('resume', 'last')).toMatchObject(answer);
  expect(project.calls()).toHaveLength(1);
  expect(await project.cairn('run', 'script.mjs', 'a', '--depth', '2')).toMatchObject(answer);
});

test('a failure is null, which reaches the next stage, and the exit is 3', async () => {
  const project = scriptProject(`console.log(await pipeline(['fail'], (item) => agent(item), (got) => 'got ' + got));`);
  expect(await project.node().done).toMatchObject({ exitCode: 3, stdout: "[ 'got null' ]\n" });
});

test.each(['SIGINT', 'SIGKILL'])('with WF_JOURNAL, a script goes on after %s', async (signal) => {
  const project = scriptProject(`console.log(await agent('one'), await agent('one'), await agent('hang'));`);
  const env = { WF_JOURNAL: project.outside('new folder/journal.json') };
  const first = project.node(env);
  const agent = await project.hangingAgent();
  first.kill(signal);
  expect((await first.done).exitCode).toBe(signal === 'SIGINT' ? 130 : null);
  await until(() => !isAlive(agent));
  project.release();
  expect(await project.node(env).done).toMatchObject({ exitCode: 0, stdout: 're: one re: one re: hang\n' });
  expect(project.calls()).toEqual(['one', 'one', 'hang', 'hang']);
});

test('WF_CONCURRENCY limits the agents and WF_TIMEOUT_MS ends one', async () => {
  const project = scriptProject(
    `console.log(await parallel([1, 2].map((n) => () => agent('p' + n, { using: 'command:sleep 60' }))));`,
  );
  const { stdout, stderr } = await project.node({ WF_CONCURRENCY: '1', WF_TIMEOUT_MS: '200' }).done;
  expect(stdout).toBe('[ null, null ]\n');
  expect(stderr).toMatch(/start {3}p1\nfailed {2}p1.*\nstart {3}p2/);
  expect((await project.node({ WF_CONCURRENCY: 'many' }).done).exitCode).toBe(2);
});

test.each([
  [`await agent('one'); process.exit(0);`, 0, 'succeeded'],
  [`await agent('one'); process.exit(7);`, 7, 'failed'],
  [`await agent('one'); process.exitCode = 5;`, 5, 'failed'],
  [`await agent('one'); throw new Error('mine');`, 1, 'failed'],
  [`agent('hang'); await agent('one'); process.exit(0);`, 130, 'interrupted'],
  [`async function main() { await agent('one'); await agent('two'); } main();`, 0, 'succeeded'],
  [`await agent('one'); await new Promise(() => {});`, 1, 'failed'],
])('%s exits %i and is %s', async (body, exitCode, status) => {
  const project = scriptProject(body);
  expect((await project.node().done).exitCode).toBe(exitCode);
  expect((await project.json('status', 'last')).status).toBe(status);
});
