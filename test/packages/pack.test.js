import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createProject } from '../support/project.js';
import { opened, packApart, reviewPackage, SKILL, tarballOf, textsIn } from './support.js';

const PRIVATE_KEY = `-----BEGIN RSA PRIVATE KEY-----\n${'A'.repeat(64)}`;
const script = (imports, body = '1') =>
  `import { agent, exec, workflow } from 'cairnflow';\n${imports}\nexport default workflow({ name: 'job' }, async () => ${body});`;
const manifest = (more, cairn) => ({
  name: 'job',
  version: '1.0.0',
  ...more,
  cairn: { workflow: 'job.mjs', ...cairn },
});
const library = (at, name, version, source, more) => ({
  [`${at}node_modules/${name}/package.json`]: { name, version, main: 'index.js', ...more },
  [`${at}node_modules/${name}/index.js`]: source,
});

test('the tarball has the workflow, its prompts and skills, an entry skill, and hashes that sha256sum accepts', async () => {
  const project = createProject(reviewPackage());
  const { stdout, exitCode } = await project.cairn('pack', 'review', '--output', 'out/r.tgz');
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/^@team\/review@1\.0\.0: Reviews a folder\n[^]*prompts\/look\.md[^]*Wrote out\/r\.tgz/);

  execFileSync('tar', ['-xzf', 'r.tgz'], { cwd: project.path('out') });
  const checked = execFileSync('sha256sum', ['-c', 'cairn.sha256'], {
    cwd: project.path('out/package'),
    encoding: 'utf8',
  });
  const files = ['SKILL.md', 'flow.yaml', 'package.json', 'prompts/look.md', 'skills/style/SKILL.md', 'word.txt'];
  expect(checked).toBe(files.map((file) => `${file}: OK\n`).join(''));
  expect(project.read('out/package/SKILL.md')).toMatch(
    /^---\nname: team-review\n[^]*cairn run @team\/review --input[^]*"dir"/,
  );
  expect(JSON.parse(project.read('out/package/package.json'))).toMatchObject({
    keywords: ['cairn-workflow'],
    cairn: {
      format: 1,
      workflow: 'flow.yaml',
      input: { properties: { dir: { type: 'string' } } },
      access: { code: false, steps: ['agent', 'approve', 'run'], sandboxes: ['none', 'readonly'] },
      skills: { style: { path: 'skills/style', hash: expect.stringMatching(/^[\da-f]{20}$/) } },
    },
  });
});

test('other times, modes and places give the same bytes, and so does packing what was unpacked', async () => {
  const first = await tarballOf();
  const other = await opened(reviewPackage());
  utimesSync(other.path('review/word.txt'), 1, 1);
  chmodSync(other.path('review/flow.yaml'), 0o600);
  expect(readFileSync((await other.sdk.pack('review')).file)).toEqual(readFileSync(first));
  execFileSync('tar', ['-xzf', first], { cwd: other.dir });
  expect(readFileSync((await other.sdk.pack('package')).file)).toEqual(readFileSync(first));
});

test('state, secrets, hidden and ignored files stay out, unless the workflow needs them', async () => {
  const extra = [
    '.env',
    'deep/prod.env',
    'key.PEM',
    'skills/style/.npmrc',
    '.cairn/journal.db',
    '.idea/x',
    'old.tgz',
    'cairn.config.json',
    'a.log',
    'tmp/x',
    'keep.log',
  ];
  const project = await opened({
    ...reviewPackage(),
    ...Object.fromEntries(extra.map((name) => [`review/${name}`, 'x'])),
    '.gitignore': '*.log\n',
    'review/.npmignore': '\ufefftmp/\r\nprompts\r\n!keep.log\r\n',
  });
  const { files, leftOut } = await project.sdk.pack('review');
  expect(files.map(({ path }) => path)).toEqual([
    'SKILL.md',
    'cairn.sha256',
    'flow.yaml',
    'keep.log',
    'package.json',
    'prompts/look.md',
    'skills/style/SKILL.md',
    'word.txt',
  ]);
  expect(leftOut).toEqual(['.env', 'deep/prod.env', 'key.PEM', 'skills/style/.npmrc']);
});

test('`files` narrows it, scripts are dropped, and an own SKILL.md is kept', async () => {
  const texts = textsIn(
    await tarballOf({
      'review/package.json': manifest({
        files: ['./data', '!data/big.txt'],
        scripts: { postinstall: 'touch x' },
        license: 'MIT',
      }),
      'review/job.mjs': script(''),
      ...Object.fromEntries(
        ['data/a.txt', 'data/big.txt', 'other.txt', 'README.md', 'SKILL.md'].map((name) => [`review/${name}`, name]),
      ),
    }),
  );
  expect(Object.keys(texts)).toEqual([
    'README.md',
    'SKILL.md',
    'cairn.sha256',
    'data/a.txt',
    'job.mjs',
    'package.json',
  ]);
  expect(texts['SKILL.md']).toBe('SKILL.md');
  expect(Object.keys(JSON.parse(texts['package.json']))).toEqual(['name', 'version', 'keywords', 'license', 'cairn']);
});

test('a single file takes only what it needs, with the skills of the project, and runs elsewhere', async () => {
  const author = await opened({
    'workflows/Triage It.ts': `import { agent, exec, workflow } from 'cairnflow';
      import { z } from 'zod';
      import { prompt } from './lib/prompt.ts';
      export default workflow({ name: 'Triage It', version: '2', input: z.object({ issue: z.string() }) }, async ({ issue }) => {
        await exec\`echo \${process.env.TEAM ?? ''}\`;
        return agent(prompt + issue, { skills: ['style'], using: 'codex', sandbox: 'tight.json' });
      });`,
    'workflows/lib/prompt.ts': `export const prompt = 'Triage ';`,
    'workflows/tight.json': { extends: 'readonly' },
    'workflows/unrelated.yaml': 'steps: [{ id: a, value: 1 }]',
    '.claude/skills/style/SKILL.md': SKILL,
  });
  const packed = await packApart(author, 'Triage It');
  expect(packed).toMatchObject({
    name: 'triage-it',
    version: '2.0.0',
    input: { required: ['issue'] },
    access: {
      code: true,
      agents: ['codex'],
      sandboxes: ['none', 'tight.json'],
      commands: ["echo ${process.env.TEAM ?? ''}"],
      env: ['TEAM'],
    },
  });
  expect(packed.files.map(({ path }) => path)).toEqual([
    'SKILL.md',
    'Triage It.ts',
    'cairn.sha256',
    'lib/prompt.ts',
    'package.json',
    'skills/style/SKILL.md',
    'tight.json',
  ]);
  const user = createProject();
  await user.cairn('pull', packed.file);
  expect(await user.json('run', 'triage-it', '--issue', '7', '--mock')).toMatchObject({ status: 'succeeded' });
});

const claudeScript = (name, body) => `export const meta = { name: '${name}', description: 'x' };\nreturn ${body};`;

test.each([
  {
    'workflows/top.yaml': 'steps: [{ id: a, call: helper }]',
    'workflows/helper.yaml': 'steps: [{ id: a, value: packed }]',
  },
  {
    '.claude/workflows/top.js': claudeScript('top', `await workflow('helper')`),
    '.claude/workflows/helper.js': claudeScript('helper', `'packed'`),
  },
])('a child that is called by name goes along, and none of the project stands in for it (%#)', async (files) => {
  const { file } = await packApart(createProject(files), 'top');
  const user = createProject({ 'workflows/helper.yaml': 'steps: [{ id: a, value: own }]' });
  await user.cairn('pull', file);
  expect(await user.json('run', 'top')).toMatchObject({ output: 'packed' });
});

test('declared libraries are copied in with theirs, each finding the version that it had', async () => {
  const file = await tarballOf({
    'review/package.json': manifest({ dependencies: { a: '^1', c: '^2', cairnflow: '*' } }),
    'review/job.mjs': script(`import a from 'a'; import c from 'c';`, '[a, c]'),
    ...library('', 'a', '1.2.0', `module.exports = 'a with ' + require('c');`, {
      dependencies: { c: '^1' },
      optionalDependencies: { gone: '*' },
    }),
    ...library('node_modules/a/', 'c', '1.0.0', `module.exports = 'c1';`),
    ...library('', 'c', '2.0.0', `module.exports = 'c2';`),
    ...library('', 'unused', '1.0.0', ''),
  });
  expect(JSON.parse(textsIn(file)['package.json']).dependencies).toEqual({ a: '1.2.0', c: '2.0.0' });
  const user = createProject();
  await user.cairn('pull', file);
  expect(await user.json('run', 'job')).toMatchObject({ output: ['a with c1', 'c2'] });
});

test('a linked library is packed like the folder of the author that it is', async () => {
  const author = createProject({
    '.gitignore': 'local.json\ndist\n',
    'job/package.json': manifest({ dependencies: { lib: '*' } }),
    'job/job.mjs': script(`import 'lib';`),
    'lib/package.json': { name: 'lib', version: '1.0.0' },
    ...Object.fromEntries(['index.js', 'dist/main.js', 'local.json', '.dev.vars'].map((name) => [`lib/${name}`, ''])),
  });
  mkdirSync(author.path('job/node_modules'));
  symlinkSync('../../lib', author.path('job/node_modules/lib'));
  const copied = async () =>
    (await packApart(author, 'job')).files.flatMap(({ path }) => path.split('node_modules/lib/')[1] ?? []);
  expect(await copied()).toEqual(['index.js', 'package.json']);

  author.write('lib/package.json', { name: 'lib', version: '1.0.0', main: 'dist/main.js' });
  await expect(copied()).rejects.toThrow('would be packed without dist/main.js');
  author.edit('lib/package.json', '{', '{"files":["dist"],');
  expect(await copied()).toEqual(['dist/main.js', 'package.json']);

  author.write('lib/dist/deploy', PRIVATE_KEY);
  await expect(copied()).rejects.toThrow('lib/dist/deploy holds a private key');
});

test('a declared skill is copied in from outside, with its upstream and modes, while it has the pinned hash', async () => {
  const upstream = { repo: 'https://example.com/skills.git', ref: 'v1' };
  const project = await opened({
    'shared/style/SKILL.md': SKILL,
    'job/job.yaml': 'steps: [{ id: a, agent: Hi, skills: [style] }]',
  });
  project.write('shared/style/run.sh', 'true', { mode: 0o755 });
  mkdirSync(project.path('job/skills'));
  symlinkSync('../../shared/style', project.path('job/skills/style'));
  await expect(project.sdk.pack('job')).rejects.toMatchObject({
    code: 'OUTSIDE_PACKAGE',
    hint: expect.stringContaining('declare it'),
  });

  const { hash } = await project.sdk.skillInspect('shared/style');
  project.write('job/package.json', manifest({}, { workflow: 'job.yaml', skills: { style: { upstream, hash } } }));
  const user = await opened();
  const [{ dir }] = await user.sdk.pull((await project.sdk.pack('job')).file);
  expect(await user.sdk.skillInspect('style')).toMatchObject({
    package: 'job@1.0.0',
    hash,
    upstream,
    files: ['SKILL.md', 'run.sh'],
  });
  expect(statSync(join(user.dir, dir, 'skills/style/run.sh')).mode & 0o100).toBeTruthy();

  project.write('shared/style/run.sh', 'false');
  await expect(project.sdk.pack('job')).rejects.toMatchObject({ code: 'SKILL_CHANGED' });
});

test('an app of Cool Workflow is packed by its folder, and its factory does not run when it is pulled', async () => {
  const author = createProject({
    'app/app.json': {
      schemaVersion: 1,
      id: 'risks',
      title: 'Risks',
      version: '1.0.0',
      workflow: { entrypoint: 'workflow.js' },
    },
    'app/workflow.js': `console.error('It ran');
      module.exports = ({ workflow, phase, agent }) => workflow({ id: 'risks', title: 'Risks', phases: [phase('Look', [agent('a', 'Look')])] });`,
  });
  const user = createProject();
  const pulled = await user.cairn('pull', (await packApart(author, 'app')).file);
  expect(pulled).toMatchObject({ stdout: expect.stringContaining('code: JavaScript'), stderr: '' });
  expect(await user.json('run', 'risks', '--mock')).toMatchObject({ status: 'succeeded' });
});

test("it has its evals' last results, and says when they are of other content", async () => {
  const project = await opened({ 'job/flow.yaml': 'steps: [{ id: a, agent: Hello }]' });
  await project.sdk.run('job/flow.yaml', { mock: true });
  await project.sdk.evalSnapshot('last', { id: 'smoke' });
  await project.sdk.evalReplay('smoke');
  expect((await project.sdk.pack('job')).evals).toMatchObject([
    { suite: 'smoke', passed: true, score: 1, stale: false },
  ]);
  project.edit('job/flow.yaml', 'Hello', 'Bye');
  expect((await project.sdk.pack('job')).evals).toMatchObject([{ stale: true }]);
});

describe('it refuses, and writes nothing', () => {
  const graph = (step) => `steps: [{ id: a, ${step} }]`;
  test.each([
    [
      'an import from outside',
      { 'job/job.mjs': script(`import '../lib.mjs';`), 'lib.mjs': '' },
      /lib\.mjs, which is outside/,
    ],
    ['an absolute import', { 'job/job.mjs': script(`import '/srv/lib.mjs';`) }, /"\/srv\/lib\.mjs" is of no file/],
    [
      'an undeclared library',
      { 'job/job.mjs': script(`import 'a';`), ...library('', 'a', '1.0.0', '') },
      /imports a, which is no declared/,
    ],
    [
      'a library that is not installed',
      { 'job/job.mjs': script(''), 'job/package.json': manifest({ dependencies: { a: '1' } }) },
      /dependency a of/,
    ],
    [
      'a prompt from outside',
      { 'job/a.yaml': graph('agent: { file: ../p.md }'), 'p.md': 'Hi' },
      /p\.md, which is outside/,
    ],
    [
      'a child from outside',
      { 'job/a.yaml': graph('call: b'), 'workflows/b.yaml': graph('value: 1') },
      /b\.yaml, which is outside/,
    ],
    [
      'a profile from outside',
      { 'job/a.yaml': graph('agent: Hi, sandbox: p.json'), 'p.json': { extends: 'readonly' } },
      /p\.json, which is outside/,
    ],
    [
      'an undeclared skill',
      { 'job/a.yaml': graph('agent: Hi, skills: [style]'), 'skills/style/SKILL.md': SKILL },
      /skill "style" is at/,
    ],
    [
      'a secret file as a prompt',
      { 'job/a.yaml': graph('agent: { file: .env }'), 'job/.env': 'A=1' },
      /\.env, which is named like a secret/,
    ],
    [
      "a secret's value",
      { 'job/a.yaml': graph('value: 1'), 'job/notes.txt': 'use tok-1234567890' },
      /notes\.txt holds the value of API_TOKEN/,
    ],
    ['a private key', { 'job/a.yaml': graph('value: 1'), 'job/deploy': PRIVATE_KEY }, /deploy holds a private key/],
    ['a project with one workflow', { 'job/workflows/a.yaml': graph('value: 1') }, /is a whole project/],
    ['a repository with one workflow', { 'job/a.yaml': graph('value: 1'), 'job/.git/HEAD': '' }, /is a whole project/],
    ['a broken workflow', { 'job/a.yaml': graph('agnet: Hi') }, /a\.yaml has \d problem/],
    [
      'two workflows',
      { 'job/a.yaml': graph('value: 1'), 'job/b.yaml': graph('value: 1') },
      /several workflows: a\.yaml, b\.yaml/,
    ],
    [
      'a bad version',
      { 'job/job.mjs': script(''), 'job/package.json': manifest({ version: 'one' }) },
      /version: expected a version such as/,
    ],
    ['a missing entry', { 'job/package.json': manifest() }, /job\.mjs cannot be read/],
    [
      'names that differ by case alone',
      { 'job/a.yaml': graph('value: 1'), 'job/x': '', 'job/X': '' },
      /is there twice/,
    ],
  ])('%s', async (_name, files, message) => {
    const project = await opened(files, { git: false, env: { API_TOKEN: 'tok-1234567890' } });
    await expect(
      'job/job.mjs' in files
        ? packApart(project, 'job', '--output', 'out.tgz')
        : project.sdk.pack('job', { output: 'out.tgz' }),
    ).rejects.toThrow(message);
    expect(project.exists('out.tgz')).toBe(false);
  });

  test.each([
    ['../outside.txt', /leads outside/],
    ['nothing', /leads nowhere/],
    ['.', /leads in a circle/],
    ['.env', /named like a secret/],
  ])('a link to %s', async (target, message) => {
    const project = await opened(
      { 'job/a.yaml': graph('value: 1'), 'job/.env': 'A=1', 'outside.txt': '' },
      { git: false },
    );
    symlinkSync(target, project.path('job/link'));
    await expect(project.sdk.pack('job')).rejects.toThrow(message);
  });

  test('to replace a file that is no tarball', async () => {
    const project = await opened(reviewPackage(), { git: false });
    await expect(project.sdk.pack('review', { output: 'review/word.txt' })).rejects.toMatchObject({
      code: 'FILE_EXISTS',
    });
  });
});
