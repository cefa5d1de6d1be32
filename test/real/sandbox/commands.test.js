import { readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agent, exec, worktree } from '../../../src/index.ts';
import { until } from '../../support/project.js';
import { temporaryDir } from '../harness/files.js';
import { openProject } from './setup.js';

const sh = (sandbox, script, options) => exec({ sandbox, reject: false, ...options })`sh -c ${script}`;
const touch = (paths) => paths.map((path) => `echo x >> ${path}`).join('; ');

test('workspace-write writes the workspace and a private /tmp, and reads no credential, state or secret', async () => {
  const p = await openProject({ env: { DEPLOY_TOKEN: 'made-up-0123456789', PLAIN: 'plain' } });
  const other = temporaryDir({ file: 'OTHER-PROGRAM' });
  const script = [
    touch(['inside', '~/outside', '.cairn/forged', `${other}/outside`]),
    `mktemp; cat ~/notes.txt ~/.ssh/id_test ${other}/file; ls -A .cairn; echo "[$DEPLOY_TOKEN$PLAIN]"`,
    p.visit('/'),
  ];
  const { output } = await p.run(() => sh('workspace-write', script.join('; ')));
  const [made, rest] = output.lines;
  expect([made, rest]).toEqual([expect.stringMatching(/^\/tmp\//), 'HOME-NOTES[plain]']);
  expect(
    [p.path('inside'), made, join(p.home, 'outside'), '.cairn/forged', `${other}/outside`].filter(p.exists),
  ).toEqual([p.path('inside')]);
  expect(p.visits).toEqual(['/']);
});

test('readonly writes nothing and has no network, for exec and command: alike', async () => {
  const p = await openProject({ files: { a: 'A' } });
  p.write(join(p.home, 'try.sh'), `cat a; touch b; ${p.visit('/')}; true`);
  const { output } = await p.run(async () => [
    (await sh('readonly', 'sh ~/try.sh')).stdout,
    await agent('Go', { using: `command:sh ${p.home}/try.sh`, sandbox: 'readonly' }),
  ]);
  expect([output, p.exists('b'), p.visits]).toEqual([['A', 'A'], false, []]);
  expect((await p.sdk.steps('r'))[0]).toMatchObject({
    changedFiles: false,
    sandbox: { network: { enforced: true, by: 'bubblewrap: no network at all' } },
  });
});

test('nothing that git, Cairn or an agent obeys can be changed, moved or replaced', async () => {
  const guarded = [
    'cairn.config.json',
    '.claude/settings.json',
    'tools/hooks/pre-commit',
    'tools/shared.gitconfig',
    'scripts/check',
  ];
  const p = await openProject({
    files: Object.fromEntries(guarded.map((path) => [path, path.endsWith('json') ? '{}' : ''])),
  });
  symlinkSync('../../scripts/check', p.path('tools/hooks/pre-push'));
  p.git('add', '--all');
  p.git('commit', '--message', 'Link');
  p.git('config', 'core.hooksPath', 'tools/hooks');
  p.git('config', 'include.path', '../tools/shared.gitconfig');
  const config = p.read('.git/config');
  const moves = ['.git', 'tools', 'scripts', '.claude', ...guarded].map(
    (path) => `perl -e 'rename "${path}", "moved"'`,
  );
  await p.run(() =>
    sh('workspace-write', [touch([...guarded, '.git/config', 'tools/hooks/new', 'tools/free']), ...moves].join('; ')),
  );
  expect([p.git('status', '--porcelain'), p.read('.git/config')]).toEqual(['?? tools/free', config]);
});

test('a step cannot change the workflow, or loosen the profile of a later step', async () => {
  const flow = `import { agent, exec, workflow } from 'cairnflow';
export default workflow({ name: 'flow' }, async () => {
  await exec({ sandbox: 'workspace-write', reject: false })\`sh -c \${'echo {} > p.json; echo >> flow.mjs'}\`;
  return agent('Go', { using: 'command:cat', sandbox: 'p.json' });
});`;
  const p = await openProject({ files: { 'flow.mjs': flow, 'p.json': { extends: 'readonly' } } });
  expect((await p.cairn('run', 'flow.mjs', { env: { PATH: `${p.bin}:/usr/bin` } })).stdout).toBe('Go\n');
  expect(p.git('status', '--porcelain')).toBe('');
});

test('such a file that did not exist, or was a link, is put aside and reported', async () => {
  const p = await openProject({ files: { 'settings/mcp.json': '{}' } });
  symlinkSync('settings/mcp.json', p.path('.mcp.json'));
  await p.run(() =>
    sh('workspace-write', 'echo x > cairn.config.json; echo x > .mcp.json; ln -sfn elsewhere .mcp.json'),
  );
  expect([p.exists('cairn.config.json'), readlinkSync(p.path('.mcp.json')), p.read('.mcp.json')]).toEqual([
    false,
    'settings/mcp.json',
    '{}',
  ]);
  expect(readdirSync(p.dir)).toContainEqual(expect.stringMatching(/^cairn\.config\.json\.denied-/));
  expect((await p.sdk.steps('r'))[0].denied.map(({ input }) => input).sort()).toEqual([
    '.mcp.json',
    'cairn.config.json',
  ]);
});

test('in a worktree a step commits and reads the packages above it, and reaches nothing else', async () => {
  const files = {
    'node_modules/dep/index.js': 'console.log("DEP")',
    '.gitignore': 'node_modules',
    'own.json': { readPaths: ['$cwd'], writePaths: ['$cwd'], execute: { mode: 'any' } },
  };
  const p = await openProject({ files });
  const head = p.git('rev-parse', 'main');
  const script = (name) =>
    [
      `node -e 'require("dep")'; touch ${name}; git add ${name}; git -c user.name=a -c user.email=a@b commit -qm ${name} || echo failed`,
      touch([
        p.path('stray'),
        '.git',
        '../beside',
        '$(git rev-parse --git-dir)/commondir',
        p.path('.git/hooks/pre-commit'),
      ]),
      `git update-ref refs/heads/main HEAD; ls ${p.path('.cairn')}`,
    ].join('; ');
  const { output } = await p.run(() =>
    worktree('w', async () => [
      (await sh('workspace-write', script('one'))).lines,
      (await sh('own.json', script('two'))).lines,
    ]),
  );
  expect(output).toMatchObject({
    value: [
      ['DEP', 'runs'],
      ['DEP', 'runs'],
    ],
    files: ['one', 'two'],
  });
  expect([p.git('status', '--porcelain'), p.git('rev-parse', 'main'), p.exists('.git/hooks/pre-commit')]).toEqual([
    '',
    head,
    false,
  ]);
});

test('a profile file limits reads, writes, commands and variables, and may name a credential', async () => {
  const script = 'cat src/a other ~/notes.txt ~/.ssh/id_test; touch out/b src/b; echo "[$ONE$TWO$API_TOKEN]"';
  const profile = {
    readPaths: ['$cwd/src', '~/.ssh', '$inputPath'],
    writePaths: ['out'],
    execute: { mode: 'allowlist', allow: [`sh -c '${script}'`] },
    env: { expose: ['ONE', 'API_TOKEN'] },
  };
  const p = await openProject({
    files: { 'src/a': 'A', other: 'OTHER', 'p.json': profile },
    env: { ONE: '1', TWO: '2', API_TOKEN: '3' },
  });
  const { output } = await p.run(async () => [
    (await sh('p.json', script)).stdout,
    await sh('p.json', 'true').catch(({ code }) => code),
  ]);
  expect(output).toEqual(['AMADE-UP-KEY[13]', 'SANDBOX_REFUSED']);
  expect(p.git('status', '--porcelain')).toBe('?? out/');
});

test('a write path that has become a link out of the workspace is refused', async () => {
  const p = await openProject({ files: { 'p.json': { extends: 'readonly', writePaths: ['out'] } } });
  symlinkSync(p.home, p.path('out'));
  expect((await p.run(() => sh('p.json', 'touch out/x'))).error.code).toBe('SANDBOX_REFUSED');
});

test("the run's sandbox tightens every step, and loosens none", async () => {
  const p = await openProject();
  const flow = async () => [
    await sh(undefined, 'touch a ~/a'),
    await sh('none', 'touch b ~/b'),
    await sh('readonly', 'touch c'),
  ];
  await p.run(flow, { sandbox: 'workspace-write' });
  expect(['a', 'b', 'c', join(p.home, 'a'), join(p.home, 'b')].filter(p.exists)).toEqual(['a', 'b']);
});

test('a missing program is named, and a cancelled one gets to clean up', async () => {
  const p = await openProject();
  const stop = new AbortController();
  const running = p.run(async () => [
    await exec({ sandbox: 'readonly' })`no-such-program`.catch(({ code }) => code),
    await sh('workspace-write', 'trap "touch cleaned; exit" TERM; touch started; sleep 100 & wait', {
      signal: stop.signal,
    }).catch(() => 'ended'),
  ]);
  await until(() => p.exists('started'));
  stop.abort();
  expect([(await running).output, p.exists('cleaned')]).toEqual([['COMMAND_NOT_FOUND', 'ended'], true]);
});

test("a repository that a step makes in a subfolder does not get Cairn's git to run its code", async () => {
  const p = await openProject();
  const marker = join(p.home, 'ran');
  const plant = `git init sub && cd sub && touch a && git add a && git commit -m a && git config core.fsmonitor 'touch ${marker}'`;
  await p.run(async () => {
    await sh('workspace-write', plant);
    await sh('workspace-write', 'touch b');
  });
  expect(p.exists(marker)).toBe(false);
});
