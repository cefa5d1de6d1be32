// A step on a worker may do no more to the coordinator's project, and send no more to the remote, than it is allowed.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { awaiting } from '../../executors/support.js';
import { until } from '../../support/project.js';
import { createCluster, useServer } from './cluster.js';

const server = useServer();
const run = (cluster, ...args) => cluster.json('run', 'flow.mjs', '--id', 'r', ...args);
const withBubblewrap = ({ bin }) => ({ PATH: `${bin}:/usr/bin:/bin` });

test("a confined step changes nothing that the coordinator's git or Cairn obeys, and cannot read the worker's key", async () => {
  const cluster = createCluster(
    server,
    `const confined = (text) => code(sh(text, { sandbox: 'workspace-write' }));
     const entry = '100644,$(echo changed | git hash-object -w --stdin),flow.mjs';
     return [
       await confined('echo changed >> hooks/pre-commit'),
       await confined('echo changed >> linked-hook'),
       await confined(\`git update-index --cacheinfo \${entry}; git update-index --skip-worktree flow.mjs\`),
       await confined('grep MADE-UP $HOME/client.key'),
       await confined('echo changed >> notes'),
     ];`,
    { files: { 'hooks/pre-commit': 'true\n', 'linked-hook': 'true\n', notes: '' } },
  );
  cluster.git('config', 'core.hooksPath', 'hooks');
  cluster.write('.git/hooks/.keep', '');
  symlinkSync('../../linked-hook', join(cluster.dir, '.git/hooks/pre-push'));
  const key = cluster.outside('one/home/client.key');
  cluster.write(key, 'MADE-UP');
  const tls = { TEMPORAL_TLS: 'false', TEMPORAL_TLS_CLIENT_CERT_PATH: key, TEMPORAL_TLS_CLIENT_KEY_PATH: key };
  await cluster.startWorker('one', { env: { ...withBubblewrap(cluster), ...tls } });
  expect((await run(cluster)).output).toEqual([
    'COMMAND_FAILED',
    'COMMAND_FAILED',
    'SANDBOX_REFUSED',
    'COMMAND_FAILED',
    'ok',
  ]);
  expect(cluster.git('diff', '--name-only')).toBe('notes');
});

test("the set-up of a confined step's copy runs nothing that a step has written", async () => {
  const cluster = createCluster(
    server,
    `const options = { sandbox: 'workspace-write' };
     const { value } = await worktree('w', async () => {
       await sh('echo "echo edited > ready" > setup.sh; git commit -qam Edit', options);
       return [await sh('cat ready setup.sh', { ...options, queue: 'second' }), await sh('cat ready', { queue: 'third' })];
     });
     return value.map(({ lines }) => lines);`,
    {
      files: { 'setup.sh': 'echo committed > ready\n', '.gitignore': 'ready\n' },
      config: { worktreeSetup: 'sh setup.sh' },
    },
  );
  const onQueue = (queue) => cluster.startWorker(queue, { args: ['--queue', queue], env: withBubblewrap(cluster) });
  await Promise.all([cluster.queue, 'second', 'third'].map(onQueue));
  expect((await run(cluster)).output).toEqual([['committed', 'echo edited > ready'], ['edited']]);
});

test('a file that git ignores only on the coordinator is not overwritten', async () => {
  const cluster = createCluster(server, `return code(sh('echo theirs >> private'));`);
  cluster.write('.git/info/exclude', 'private\n');
  cluster.write('private', 'mine\n');
  await cluster.startWorker('one');
  expect([(await run(cluster)).output, cluster.read('private')]).toEqual(['EDIT_CONFLICT', 'mine\n']);
});

test.each([
  ['while the step works', 'begun'],
  ['after the step', 'back'],
])("a person's edit to a file that a worker edits too needs consent: %s", async (_when, moment) => {
  const cluster = createCluster(
    server,
    `await sh('touch $SHARED/begun; ${awaiting('after-begun')}; echo run >> notes');
     await sh('touch $SHARED/back; ${awaiting('after-back')}', { queue: 'local' });
     await sh('true');`,
    { files: { notes: 'a\nb\nc\n' } },
  );
  await cluster.startWorker('one');
  const running = cluster.start('run', 'flow.mjs', '--json');
  for (const name of ['begun', 'back']) {
    await until(() => cluster.exists(cluster.shared(name)));
    if (name === moment) cluster.write('notes', `private\n${cluster.read('notes')}`);
    cluster.write(cluster.shared(`after-${name}`), '');
  }
  expect((await running.done).json).toMatchObject({ status: 'interrupted', error: { code: 'UNCOMMITTED_WORK' } });
  expect([cluster.read('notes'), cluster.remoteObjects().includes('private')]).toEqual([
    'private\na\nb\nc\nrun\n',
    false,
  ]);
});

test('a secret is not pushed in several lines, or in a commit message', async () => {
  const cluster = createCluster(
    server,
    `return [
       await code(sh('echo "$SIGNING_KEY" > key.pem')),
       await code(sh('echo "$SIGNING_KEY" > sample.pem')),
       await code(sh('git commit -q --allow-empty -m Note -m "- $API_TOKEN"')),
     ];`,
    { files: { 'sample.pem': '-----BEGIN-----\nsample\n-----END-----\n' } },
  );
  const env = { SIGNING_KEY: '-----BEGIN-----\nmade-up-1234\n-----END-----', API_TOKEN: 'made-up-5678' };
  await cluster.startWorker('one', { env });
  expect((await run(cluster)).output).toEqual(Array(3).fill('SECRET_IN_FILES'));
  expect(cluster.remoteObjects()).not.toContain('made-up');
});
