import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, createProject, until } from '../../support/project.js';

/** Runs a workflow in a real terminal, on a tmux server of the test's own. */
function atTerminal(body, files) {
  const source = `import { agent, approve, ask, parallel, phase } from 'cairnflow';\nexport default async () => { ${body} };`;
  const project = createProject({ 'flow.mjs': source, ...files });
  const tmux = (...args) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', project.outside('tmux'), ...args], {
      encoding: 'utf8',
      env: { PATH: process.env.PATH },
    });
  const variables = Object.entries({ ...project.env, TERM: 'xterm-256color' }).map((pair) => pair.join('='));
  const script = `trap : INT; node ${CLI} run flow.mjs; echo "exit $?"; sleep 600`;
  tmux('new-session', '-d', '-x', '120', '-y', '50', '-c', project.dir, 'env', '-i', ...variables, 'sh', '-c', script);
  onTestFinished(() => tmux('kill-server'));
  const screen = () => tmux('capture-pane', '-p', '-S', '-');
  return {
    ...project,
    screen,
    sees: (text) => until(() => screen().match(text)),
    types: (...keys) => tmux('send-keys', ...keys),
  };
}

test('a gate shows its content, takes feedback, and then a yes', async () => {
  const t = atTerminal(
    `const no = await approve('First?', { proposal: 'The plan', files: ['draft'] }).catch((error) => error.note);
     return [no, (await approve('Second?')).via, await ask('Name?')].join(' / ');`,
    { draft: 'The bytes' },
  );
  await t.sees(/The plan[^]*The bytes[^]*First\?[^]*Later/);
  t.types('Up', 'Enter');
  await t.sees('What should change');
  t.types('be brief', 'Enter');
  await t.sees(/Second\?[^]*Later/);
  t.types('Down', 'Enter');
  await t.sees(/Name\?[^]*answer later/);
  t.types('cairn', 'Enter');
  await t.sees('exit 0');
  expect(t.screen()).toContain('be brief / terminal / cairn');
});

test.each([
  ['Enter', 4],
  ['C-c', 130],
])('%s decides nothing', async (key, exitCode) => {
  const t = atTerminal("await approve('Ship?');");
  await t.sees('Later');
  t.types(key);
  await t.sees(`exit ${exitCode}`);
  expect((await t.json('status', 'last')).waits).toHaveLength(1);
});

test('a decision from another shell takes the prompt back', async () => {
  const t = atTerminal("return 'by ' + (await approve('Ship?')).actor;");
  await t.sees('Later');
  await t.cairn('approve', 'last', '--actor', 'remote');
  await t.sees('exit 0');
  expect(t.screen()).toContain('by remote');
});

test('a file that changes under the prompt is shown again', async () => {
  const t = atTerminal("await approve('Ship?', { files: ['draft'] });", { draft: 'old bytes' });
  await t.sees(/old bytes[^]*Later/);
  t.write('draft', 'new bytes');
  await t.sees(/new bytes[^]*Later/);
  t.types('Down', 'Enter');
  expect(await t.sees('exit 0')).toBeTruthy();
});

test('progress shows each phase with its done and total, and what is running', async () => {
  const t = atTerminal(
    "phase('Review'); await parallel([0, 600].map((s) => () => agent('hi', { label: 'nap ' + s, using: 'command:sleep ' + s })));",
  );
  expect(await t.sees(/Review █+░+ 1\/2\n.*nap 600 /)).toBeTruthy();
  t.types('C-c');
  await t.sees('exit 130');
});
