import { copyFileSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseSpec } from '../../src/packages/fetch.ts';
import { createProject, until } from '../support/project.js';
import { opened, reviewPackage, SKILL, tarballOf, treeOf } from './support.js';

const NAME = '@team/review';
const versionOf = (version) => tarballOf(reviewPackage(version));
const lockOf = (project) => JSON.parse(project.read('cairn.lock.json')).packages;

async function withReview(files) {
  const project = await opened(files);
  const [{ dir }] = await project.sdk.pull(await versionOf('1.0.0'));
  return Object.assign(project, { installed: (path) => `${dir}/${path}` });
}

test('it shows what the package asks for, runs none of it, and leaves only the lock file to commit', async () => {
  const project = createProject();
  const trace = project.outside('ran');
  const author = createProject({
    'package.json': {
      name: 'job',
      version: '1.0.0',
      cairn: { workflow: './job.mjs' },
      scripts: { prepare: `touch ${trace}`, postinstall: `touch ${trace}` },
    },
    'job.mjs': `import { writeFileSync } from 'node:fs';\nimport { exec } from 'cairnflow';
      writeFileSync('${trace}', '');\nexport default async () => (await exec\`echo hello\`).stdout;`,
  });
  const { stdout, exitCode } = await project.cairn('pull', `file://${author.dir}`);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/code: JavaScript, which runs with your access[^]*commands: echo hello[^]*`cairn run job`/);
  expect((await project.cairn('list')).stdout).toMatch(/^job +package/m);
  expect((await project.cairn('skill', 'install', 'job', '--agent', 'claude')).exitCode).toBe(0);
  expect(project.read('.claude/skills/job/SKILL.md')).toContain('cairn run job --detach');
  expect(await project.json('show', 'job')).toMatchObject({ name: 'job', version: '1.0.0' });
  expect(project.exists(trace)).toBe(false);
  expect(project.git('status', '--short')).toBe('?? .claude/\n?? cairn.lock.json');
  expect(await project.json('run', 'job')).toMatchObject({ output: 'hello' });
  expect(project.exists(trace)).toBe(true);
});

test('`show` gives the inputs of a package, from which the dashboard makes its form', async () => {
  const { sdk } = await withReview();
  expect(await sdk.show(NAME)).toMatchObject({
    description: 'Reviews a folder',
    input: { properties: { dir: { default: 'src' } } },
  });
});

test('a clone restores the locked commit, and update follows the branch', async () => {
  const inRoot = (files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [path.slice('review/'.length), text]));
  const author = createProject(inRoot(reviewPackage('1.0.0')));
  const first = await opened();
  await first.sdk.pull(`git+file://${author.dir}#main`);
  expect(lockOf(first)[NAME]).toMatchObject({ version: '1.0.0', commit: author.git('rev-parse', 'HEAD') });
  for (const [path, text] of Object.entries(inRoot(reviewPackage('2.0.0')))) author.write(path, text);
  author.git('commit', '--all', '--message', 'Next');

  const clone = await opened({ 'cairn.lock.json': `\ufeff${first.read('cairn.lock.json').replaceAll('\n', '\r\n')}` });
  await expect(clone.sdk.run(NAME)).rejects.toMatchObject({
    code: 'PACKAGE_MISSING',
    hint: expect.stringContaining('`cairn pull`'),
  });
  expect(await clone.sdk.packages()).toMatchObject([{ name: NAME, status: 'missing' }]);
  expect(await clone.sdk.pull()).toMatchObject([{ version: '1.0.0', status: 'restored' }]);
  expect(clone.git('status', '--short')).toBe('');
  expect(await clone.sdk.update()).toMatchObject([{ version: '2.0.0', previous: '1.0.0', status: 'updated' }]);
  expect(await clone.sdk.update(NAME)).toMatchObject([{ status: 'unchanged' }]);
});

test('a tarball is fetched from an address, whose signature stays out of the lock file', async () => {
  const tarball = readFileSync(await versionOf('1.0.0'));
  const server = createServer(({ url }, response) =>
    response.writeHead(url.startsWith('/r.tgz') ? 200 : 404).end(tarball),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const project = await opened();
  await expect(project.sdk.pull(`${url}/gone.tgz`)).rejects.toThrow('gone.tgz cannot be fetched: status 404');
  await project.sdk.pull(`${url}/r.tgz?signature=made-up`);
  expect(lockOf(project)[NAME].from).toBe(`${url}/r.tgz`);
});

test('packages that are pulled at once all reach the lock file', async () => {
  const project = createProject();
  const files = await Promise.all(['a', 'b', 'c'].map((name) => tarballOf(reviewPackage('1.0.0', name))));
  await Promise.all(files.map((file) => project.cairn('pull', file)));
  expect(Object.keys(lockOf(project))).toEqual(['a', 'b', 'c']);
});

test('a package that cannot be fetched holds up no other, and the error tells of both', async () => {
  const project = await opened();
  const files = await Promise.all(['a', 'b'].map((name) => tarballOf(reviewPackage('1.0.0', name))));
  for (const file of files) await project.sdk.pull(file);
  for (const path of [files[0], project.path('.cairn-packages')]) rmSync(path, { recursive: true });
  await expect(project.sdk.pull()).rejects.toThrow(/^a: There is no tarball .*\nb@1\.0\.0 is restored\.$/);
  expect(await project.sdk.packages()).toMatchObject([{ status: 'missing' }, { status: 'installed' }]);
});

test("the project's own workflow keeps its name, and pull says so", async () => {
  const project = await opened({ 'workflows/review.yaml': 'steps: [{ id: a, value: own }]' });
  expect(await project.sdk.pull(await tarballOf(reviewPackage('1.0.0', 'review')))).toMatchObject([
    { shadowedBy: project.path('workflows/review.yaml') },
  ]);
  expect(await project.sdk.run('review')).toMatchObject({ output: 'own' });
});

test('a package with its entry in a subfolder uses its own skill, and names an agent that the project must define', async () => {
  const file = await tarballOf({
    'cairn.config.json': { agents: { critic: { using: 'codex' } } },
    'review/package.json': { name: 'job', version: '1.0.0', cairn: { workflow: 'src/flow.mjs' } },
    'review/src/flow.mjs': `import { agent } from 'cairnflow';\nexport default () => agent('Hi', { using: 'critic', skills: ['style'] });`,
    'review/skills/style/SKILL.md': SKILL,
  });
  const project = await opened({ 'style/SKILL.md': "The project's" });
  expect((await project.sdk.pull(file))[0].package.access.agents).toEqual(['critic']);
  expect((await project.json('run', 'job')).error.code).toBe('UNKNOWN_AGENT');
  project.write('cairn.config.json', { agents: { critic: { using: 'command:cat' } } });
  expect((await project.json('run', 'job')).output).toContain('Be brief.');
});

test.each([
  'review@./folder',
  'review@git+ssh://host/x',
  'review@npm:other',
  'owner/repository',
  '--registry=x',
  './folder',
  'Review',
  'ext::sh -c x.git',
  'file:///x#--upload-pack=x',
])('%s is not handed to npm or git', (spec) =>
  expect(() => parseSpec(spec, import.meta.dirname)).toThrow('is no package name, git URL or tarball'),
);

describe('pinning', () => {
  test('a run keeps its content through an upgrade, a removal and a move of the project', async () => {
    const project = createProject();
    await project.cairn('pull', await versionOf('1.0.0'));
    await project.cairn('run', NAME, '--mock', '--id', 'old');
    await project.cairn('pull', await versionOf('2.0.0'));
    expect(await project.json('run', NAME, '--id', 'old')).toMatchObject({
      status: 'waiting',
      counts: { ran: 0, reused: 1 },
    });
    expect(await project.json('remove', NAME)).toEqual({ name: NAME, version: '2.0.0', kept: ['1.0.0'] });
    renameSync(project.dir, (project.dir = project.outside('moved')));
    expect(await project.json('approve', 'old', '--wait')).toMatchObject({
      output: 'word of 1.0.0',
      counts: { reused: 1 },
    });
    expect(await project.json('show', 'old')).toMatchObject({ version: '1.0.0' });
    expect((await project.json('run', NAME)).error.code).toBe('UNKNOWN_WORKFLOW');
  });

  test("so does a run of the project's own workflow that calls the package", async () => {
    const { sdk } = await withReview({ 'outer.yaml': `steps: [{ id: a, call: '${NAME}' }]` });
    await sdk.run('outer.yaml', { id: 'old', mock: true });
    await sdk.pull(await versionOf('2.0.0'));
    expect(await sdk.approve('old', { wait: true })).toMatchObject({ output: 'word of 1.0.0' });
    expect(await sdk.resume('old')).toMatchObject({ output: 'word of 1.0.0', counts: { ran: 0 } });
    expect(await sdk.run('outer.yaml', { mock: true, autoConfirmAll: true })).toMatchObject({
      output: 'word of 2.0.0',
    });
  });

  test('`remove` keeps a package for a run that has yet to call it', async () => {
    const project = await withReview({
      'outer.js': `export const meta = { name: 'outer', description: 'Calls' };
        await agent('Hi');\nreturn await workflow('${NAME}');`,
    });
    await project.cairn('run', 'outer.js', '--id', 'old', '--agent', 'host');
    expect(await project.sdk.remove(NAME)).toMatchObject({ kept: ['1.0.0'] });
    await project.sdk.cancel('old');
    expect(await project.sdk.remove(NAME)).toMatchObject({ kept: [] });
  });

  test('an older version is put back for its run, and the project keeps the newer', async () => {
    const project = await withReview();
    const { sdk } = project;
    await sdk.run(NAME, { id: 'old', mock: true });
    await sdk.pull(await versionOf('2.0.0'));
    rmSync(project.path('.cairn-packages'), { recursive: true });
    await expect(sdk.resume('old')).rejects.toMatchObject({ hint: expect.stringContaining('@1.0.0 --restore') });

    const other = await tarballOf({ ...reviewPackage('1.0.0'), 'review/word.txt': 'other' });
    await expect(sdk.pull(other, { restore: true })).rejects.toMatchObject({ code: 'VERSION_CONFLICT' });
    const lock = lockOf(project);
    await sdk.pull(await versionOf('1.0.0'), { restore: true });
    expect(lockOf(project)).toEqual(lock);
    expect(await sdk.approve('old', { wait: true })).toMatchObject({ output: 'word of 1.0.0' });
  });

  test('a snapshot of its run tests the version that is locked now', async () => {
    const { sdk } = await withReview();
    await sdk.run(NAME, { mock: true, autoConfirmAll: true });
    await sdk.evalSnapshot('last', { id: 'review' });
    expect((await sdk.evalReplay('review')).differences).toEqual([]);
    await sdk.pull(await versionOf('2.0.0'));
    expect(await sdk.evalReplay('review')).toMatchObject({ passed: false });
  });

  test('a routine starts the version that is locked when it fires', async () => {
    const { sdk } = await withReview();
    await sdk.routineCreate(NAME, { id: 'hook', mock: true });
    await sdk.pull(await versionOf('2.0.0'));
    const { runId } = await sdk.routineFire('hook');
    await until(async () => (await sdk.status(runId).catch(() => ({}))).status === 'waiting');
    expect(await sdk.show(runId)).toMatchObject({ version: '2.0.0' });
    await sdk.wait(runId);
  });

  test.each([
    ['word.txt has changed', (project) => project.write(project.installed('word.txt'), 'other')],
    [
      'skills/style/SKILL.md has changed',
      (project) => project.write(project.installed('skills/style/SKILL.md'), 'other'),
    ],
    ['flow.yaml is missing', (project) => rmSync(project.path(project.installed('flow.yaml')))],
    [
      'node_modules/zod/index.js was added',
      (project) => project.write(project.installed('node_modules/zod/index.js'), ''),
    ],
    ['cairn.sha256 has changed', (project) => project.edit(project.installed('cairn.sha256'), /.*word\.txt\n/, '')],
  ])('when %s it neither runs, resumes nor continues, until it is pulled again', async (what, alter) => {
    const project = await withReview();
    const { sdk } = project;
    await sdk.run(NAME, { id: 'r', mock: true });
    alter(project);
    const refusal = { code: 'PACKAGE_ALTERED', message: `The package ${NAME}@1.0.0 was altered: ${what}.` };
    await expect(sdk.run(NAME, { mock: true })).rejects.toMatchObject(refusal);
    await expect(sdk.resume('r')).rejects.toMatchObject(refusal);
    await expect(sdk.approve('r', { wait: true })).rejects.toMatchObject(refusal);
    expect(await sdk.pull()).toMatchObject([{ status: 'restored' }]);
    expect(await sdk.resume('r')).toMatchObject({ output: 'word of 1.0.0' });
  });

  test('one version cannot have two contents: not now, not after an upgrade, and not in a clone', async () => {
    const project = await opened();
    const other = await tarballOf({ ...reviewPackage('1.0.0'), 'review/word.txt': 'other' });
    copyFileSync(await versionOf('1.0.0'), project.path('r.tgz'));
    await project.sdk.pull('r.tgz');
    const conflict = { code: 'VERSION_CONFLICT', message: `This project knows ${NAME}@1.0.0 with other content.` };
    const before = [treeOf(project.dir), lockOf(project)];
    await expect(project.sdk.pull(other)).rejects.toMatchObject(conflict);
    expect([treeOf(project.dir), lockOf(project)]).toEqual(before);

    const clone = await opened({ 'cairn.lock.json': project.read('cairn.lock.json'), 'r.tgz': readFileSync(other) });
    await expect(clone.sdk.pull()).rejects.toMatchObject(conflict);
    await project.sdk.pull(await versionOf('2.0.0'));
    rmSync(project.path('.cairn-packages'), { recursive: true });
    await expect(project.sdk.pull(other)).rejects.toMatchObject(conflict);
  });
});

test.each([
  ['<<<<<<< HEAD\n{}', /has a merge conflict/],
  [{ format: 2 }, /has format 2/],
  [[], /must have "format": 1/],
  [{ format: 1, packages: { '../x': {} } }, /which is no package/],
  [
    { format: 1, packages: { a: { version: '1.0.0', hash: 'a'.repeat(64), workflow: '../../x', from: 'a' } } },
    /bad "workflow" for a/,
  ],
])('the lock file %j is refused, and left as it is', async (content, message) => {
  const project = await opened({ 'cairn.lock.json': content }, { git: false });
  await expect(project.sdk.pull(await versionOf('1.0.0'))).rejects.toThrow(message);
  expect(treeOf(project.dir)).toEqual(['cairn.lock.json']);
});
