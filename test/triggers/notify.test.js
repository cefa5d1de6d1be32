import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../support/project.js';
import { openProject } from './support.js';

const TWO_BRANCHES = `import { approve, exec, parallel, workflow } from 'cairnflow';
  export default workflow({ name: 'two' }, () => parallel([
    () => approve('Ship $(touch ran) <!channel> ' + process.env.API_TOKEN),
    () => approve('By flag'),
    () => exec\`sh -c \${'until test -e go; do sleep 0.05; done'}\`,
  ]));`;

async function listen(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/hook`;
}

test('a background run tells of a gate while other branches go on, once, and of its end', async () => {
  const posted = [];
  const url = await listen(async (request, response) => response.end(void posted.push(await json(request))));
  const notify = { command: 'echo "$CAIRN_EVENT $CAIRN_STATUS" >> told', webhook: '$HOOK' };
  const { project, call } = openProject(
    { 'two.mjs': TWO_BRANCHES, 'cairn.config.json': { notify } },
    { HOOK: url, API_TOKEN: 'tok-1234567890' },
  );
  await call('run', { workflow: 'two.mjs', id: 'r', detach: true, confirm: ['By flag'] });
  await until(() => posted.length > 0);
  expect(posted[0]).toMatchObject({
    text: 'two (run r) waits (gate): Ship $(touch ran) &lt;!channel&gt; [secret:API_TOKEN]. See `cairn status r`.',
    waits: [{ kind: 'gate' }],
  });

  project.write('go', '');
  await call('wait', { run: 'r' });
  expect(await project.cairn('resume', 'r')).toMatchObject({ exitCode: 4 });
  await project.cairn('approve', 'r', '--wait');
  expect(project.lines('told')).toEqual(['waiting running', 'ended succeeded']);
  expect(posted.map(({ event }) => event)).toEqual(['waiting', 'ended']);
  expect(project.exists('ran')).toBe(false);
});

test('a run that a host drives tells of its first wait alone', async () => {
  const { project } = openProject({
    'cairn.config.json': { notify: { command: 'echo "$CAIRN_EVENT" >> told', on: ['waiting'] } },
    'job.yaml': 'name: job\nsteps:\n  - { id: a, agent: One }\n  - { id: b, agent: Two }\n',
  });
  await project.cairn('plan', 'job.yaml');
  await project.cairn('result', 'last', 'a', '--text', 'Done', '--wait');
  expect(await project.json('resume', 'last')).toMatchObject({ waits: [{ label: 'b' }] });
  expect(project.lines('told')).toEqual(['waiting']);
});

test('a notifier that hangs fails no run', async () => {
  const notify = { command: ['sleep', '600'], webhook: await listen(() => {}), timeout: '300ms' };
  const { project } = openProject({ 'cairn.config.json': { notify } });
  const { exitCode, stderr } = await project.cairn('run', 'mark.mjs');
  expect(exitCode).toBe(0);
  expect(stderr).toContain('The notify command failed: it took more than 300ms');
  expect(project.read('.cairn/runs/notify.log')).toContain('The notify webhook failed: it took more than 300ms');
});

test('`on` chooses the news, and a cancel with no process is an ending', async () => {
  const notify = { command: 'cat >> told', on: ['cancelled'] };
  const { project } = openProject({ 'cairn.config.json': { notify } });
  await project.cairn('run', 'gate.yaml');
  await project.cairn('cancel', 'last');
  expect(project.lines('told').map((line) => JSON.parse(line).status)).toEqual(['cancelled']);
});

test('a test notification says what went wrong', async () => {
  const webhook = await listen((_, response) => response.writeHead(500).end());
  const { call } = openProject({ 'cairn.config.json': { notify: { command: 'echo no >&2; exit 3', webhook } } });
  expect((await call('notify')).problems).toEqual([
    'The notify command failed: it ended with 3. no',
    'The notify webhook failed: it answered 500.',
  ]);
});

test.each([
  ["process.kill(process.pid, 'SIGKILL')", 'KILLED'],
  ['process.exit(7)', 'EXITED_EARLY'],
])('a run that dies of %s is told of all the same', async (death, code) => {
  const { project } = openProject({
    'dies.mjs': `import { step, workflow } from 'cairnflow';
      export default workflow({ name: 'dies' }, () => step('die', () => ${death}));`,
    'cairn.config.json': { notify: { command: 'cat >> told' } },
  });
  await project.cairn('run', 'dies.mjs', '--id', 'r');
  await until(() => project.lines('told').length > 0);
  expect(project.lines('told').map(JSON.parse)).toMatchObject([
    { event: 'ended', runId: 'r', status: 'interrupted', error: { code } },
  ]);
});
