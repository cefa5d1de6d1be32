import { expect, test } from 'vitest';
import { createProject } from '../support/project.js';

const flow = (body) => `import { board, exec, workflow } from 'cairnflow';
export default workflow({ name: 'flow' }, async () => { ${body} });`;

const WAITING = flow(`const { id } = await board.write({ kind: 'task', key: 'ship', scope: 'project' });
  return (await board.waitFor({ id, status: 'done' })).updatedBy;`);

test('an update from the command line continues a run that has no process', async () => {
  const project = createProject({ 'wait.mjs': WAITING });
  const { exitCode, stderr } = await project.cairn('run', 'wait.mjs', '--id', 'w', '--mock');
  expect(exitCode).toBe(4);
  const advised = /`cairn (board update .*?)`/.exec(stderr)[1].split(' ');
  expect((await project.cairn(...advised)).stderr).toContain('Run w continues.');
  expect(await project.json('wait', 'w')).toMatchObject({ status: 'succeeded', output: 'tester' });
  expect(await project.json('board', 'read')).toEqual([]);
});

test('so does an update from another run', async () => {
  const finish = flow(
    `const [{ id }] = await board.read({ key: 'ship' }); await board.update(id, { status: 'done' });`,
  );
  const project = createProject({ 'wait.mjs': WAITING, 'finish.mjs': finish });
  expect((await project.cairn('run', 'wait.mjs', '--id', 'w')).exitCode).toBe(4);
  expect((await project.cairn('run', 'finish.mjs')).exitCode).toBe(0);
  expect(await project.json('wait', 'w')).toMatchObject({ status: 'succeeded', output: 'flow' });
});

test('a write and an update that were cut off before their result was recorded happen once', async () => {
  // Dies as the journal is about to hear that the step numbered DIE has finished.
  const project = createProject({
    'crash.mjs': flow(`const { stringify } = JSON;
      let finished = 0;
      JSON.stringify = (value, ...rest) => {
        if (value?.type === 'step.finished' && ++finished === Number(process.env.DIE)) process.kill(process.pid, 'SIGKILL');
        return stringify(value, ...rest);
      };
      const { id } = await board.write({ kind: 'task', title: 'Ship' });
      await board.update(id, { status: 'started' });`),
  });
  const run = (DIE) => project.cairn('run', 'crash.mjs', '--id', 'c', { env: { DIE } });
  expect((await run('1')).signal).toBe('SIGKILL');
  const [{ id, createdAt }] = await project.json('board', 'read');
  expect((await run('2')).signal).toBe('SIGKILL');
  expect(await project.json('board', 'read')).toMatchObject([{ id, createdAt, status: 'started' }]);
  const done = await project.json('board', 'update', id, '--status', 'done');
  expect((await run('0')).exitCode).toBe(0);
  expect(await project.json('board', 'read')).toEqual([done]);
});

test('it lists, summarises and keeps control characters out of the terminal', async () => {
  const project = createProject({}, { git: false });
  expect((await project.cairn('board', 'summary')).stdout).toBe('No entries.\n');
  expect(project.exists('.cairn')).toBe(false);
  await project.cairn('board', 'write', 'fact', '--key', 'node', '--value', '20');
  const second = await project.cairn('board', 'write', 'fact', '\u001b[2Jtwenty-two', '--key', 'node');
  expect(second).toMatchObject({
    stdout: expect.stringMatching(/^fact-\w+\n$/),
    stderr: expect.stringContaining('in conflict with'),
  });
  const { stdout } = await project.cairn('board', 'summary');
  expect(stdout).toMatch(/general +2 +2 facts[^]*Conflicts[^]*node = 20/);
  expect(stdout).not.toContain('\u001b');
});

test('a command of a mock run writes as a part of that run', async () => {
  const project = createProject({
    'tool.mjs': flow('await exec`node ${process.argv[1]} board write memory Noted`; return board.read();'),
  });
  expect((await project.json('run', 'tool.mjs', '--mock')).output).toMatchObject([
    { text: 'Noted', author: 'flow', simulated: true },
  ]);
});
