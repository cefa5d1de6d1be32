import { execFileSync } from 'node:child_process';
import { renameSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { reviewPackage, withNpm } from '../../packages/support.js';
import { CLI, createProject, until } from '../../support/project.js';

const VERDACCIO = join(import.meta.dirname, 'node_modules/verdaccio/bin/verdaccio');

/** With no uplink, and nothing to see without a login. */
async function startVerdaccio() {
  const config = `storage: storage
auth: { htpasswd: { file: htpasswd } }
packages: { '**': { access: $authenticated, publish: $authenticated } }
web: { enable: false }
`;
  const probe = createServer();
  await new Promise((resolve) => probe.listen(0, '127.0.0.1', resolve));
  const address = `127.0.0.1:${probe.address().port}`;
  await new Promise((resolve) => probe.close(resolve));
  createProject({ 'config.yaml': config }, { git: false }).spawn(process.execPath, [
    VERDACCIO,
    '--config',
    'config.yaml',
    '--listen',
    address,
  ]);
  await until(() =>
    fetch(`http://${address}/-/ping`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  return `http://${address}/`;
}

/** Gives a command in a real terminal, on a tmux server of the test's own, and answers its questions in order. */
async function atTerminal(project, command, answers) {
  const socket = project.outside(`tmux-${command.length}`);
  const tmux = (...args) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...args], {
      encoding: 'utf8',
      env: { PATH: process.env.PATH },
    });
  const variables = Object.entries({ ...project.env, TERM: 'xterm' }).map((pair) => pair.join('='));
  const script = `node ${CLI} ${command}; echo "exit $?"; sleep 600`;
  tmux('new-session', '-d', '-x', '150', '-y', '60', '-c', project.dir, 'env', '-i', ...variables, 'sh', '-c', script);
  onTestFinished(() => tmux('kill-server'));
  const screen = () => tmux('capture-pane', '-p', '-S', '-');
  for (const [question, ...keys] of answers) {
    await until(() => screen().includes(question) || /exit \d/.test(screen()));
    tmux('send-keys', ...keys);
  }
  await until(() => /exit \d/.test(screen()));
  return screen();
}

test('log in, publish, search, pull, run, upgrade while the run waits, and resume on the old content', async () => {
  const registry = await startVerdaccio();
  const settings = { 'cairn.config.json': { registry } };
  const author = withNpm(createProject({ ...reviewPackage('1.0.0'), ...settings }), '');
  const user = withNpm(createProject(settings), '');

  expect((await author.json('publish', 'review')).error.code).toBe('NOT_LOGGED_IN');
  const credentials = [
    ['Username:', 'author', 'Enter'],
    ['Password:', 'made-up-password', 'Enter'],
  ];
  expect(
    await atTerminal(author, 'auth login --create', [...credentials, ['Email', 'author@example.invalid', 'Enter']]),
  ).toContain(`Logged in to ${registry} as author.`);
  expect(await atTerminal(author, 'publish review --keyword quality', [['Publish it?', 'y']])).toMatch(
    /prompts\/look\.md[^]*registry: http[^]*Publish it\?[^]*Published @team\/review@1\.0\.0/,
  );
  expect((await author.json('publish', 'review')).error.code).toBe('VERSION_CONFLICT');

  expect((await user.json('pull', '@team/review')).error.code).toBe('NOT_LOGGED_IN');
  expect(await atTerminal(user, 'auth login', credentials)).toContain('as author.');
  expect(await user.json('search', 'Folder quality')).toMatchObject([
    { name: '@team/review', version: '1.0.0', keywords: ['quality'] },
  ]);
  expect(await user.json('pull', '@team/review')).toMatchObject([{ status: 'installed', version: '1.0.0' }]);
  expect(await user.json('run', '@team/review', '--mock', '--id', 'old')).toMatchObject({ status: 'waiting' });

  for (const [path, content] of Object.entries(reviewPackage('1.1.0'))) author.write(path, content);
  expect(await author.json('publish', 'review', '--changelog', 'A new word')).toMatchObject({
    published: true,
    visibility: 'registry',
  });
  expect(await user.json('info', '@team/review')).toMatchObject({
    version: '1.1.0',
    installed: '1.0.0',
    changelog: 'A new word',
    versions: [{ version: '1.1.0', tags: ['latest'] }, { version: '1.0.0' }],
    weeklyDownloads: null,
  });
  expect(await user.json('update')).toMatchObject([{ status: 'updated', previous: '1.0.0', version: '1.1.0' }]);

  renameSync(user.dir, (user.dir = user.outside('moved')));
  await user.cairn('approve', 'old', '--no-continue');
  expect(await user.json('resume', 'old')).toMatchObject({
    status: 'succeeded',
    output: 'word of 1.0.0',
    counts: { reused: 1 },
  });
  expect(await user.json('run', '@team/review', '--mock', '--confirm', 'gate')).toMatchObject({
    output: 'word of 1.1.0',
  });

  expect((await user.cairn('auth', 'logout')).exitCode).toBe(0);
  expect((await user.json('auth', 'whoami')).error.code).toBe('NOT_LOGGED_IN');
});
