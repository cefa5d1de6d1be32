import { cpSync, readdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, REPOSITORY } from '../support/project.js';
import { scripted } from './support.js';

const INPUTS = {
  'architecture-review': {},
  'grill-me': {},
  'pr-review-fix-ci': { base: 'HEAD^', mode: 'fix', check: 'false' },
  'prd-to-issues': { prd: 'prd.md', github: true },
  'prd-to-plan': { prd: 'prd.md' },
  'release-cut': { check: ['true'], cut: true },
  'report-publishing': {},
  'research-synthesis': { question: 'Why?' },
  'write-a-prd': {},
};

test.each([...Object.entries(INPUTS), ['route-auth-audit', {}]])(
  '%s runs to its end with --mock, and changes nothing',
  async (name, input) => {
    const h = await scripted();
    h.commit({ 'prd.md': '# Refunds\n' });
    let summary = await h.begin(name, input, { mock: true });
    while (summary.status === 'waiting')
      summary = await (summary.waits[0].kind === 'gate' ? h.settle('approve') : h.settle('answer', { text: 'Yes' }));
    expect(summary).toMatchObject({ status: 'succeeded', simulated: true });
    expect([h.git('tag'), h.git('status', '--porcelain'), await h.sdk.boardRead()]).toEqual(['', '', []]);
  },
);

test("all are listed, and the project's own of the same name wins", async () => {
  const h = await scripted();
  const listed = await h.sdk.list();
  expect(listed.map(({ name }) => name).sort()).toEqual(Object.keys(INPUTS));
  expect(listed.filter(({ builtIn, description }) => !builtIn || !description)).toEqual([]);

  h.write('workflows/grill-me.yaml', 'steps:\n  - id: own\n    run: echo mine\n');
  expect((await h.sdk.list()).filter(({ name }) => name === 'grill-me')).toMatchObject([
    { file: h.path('workflows/grill-me.yaml') },
  ]);
  expect((await h.sdk.run('grill-me')).status).toBe('succeeded');
});

test('init --from copies one with its profile, under its own name or another', async () => {
  const h = await scripted();
  await h.sdk.init('study', { from: 'research-synthesis' });
  await h.sdk.init(undefined, { from: 'route-auth-audit' });
  expect(readdirSync(h.path('workflows'))).toEqual(['readonly-web.json', 'route-auth-audit.ts', 'study.ts']);
  expect((await h.sdk.list()).slice(0, 2).map(({ name }) => name)).toEqual(['route-auth-audit', 'study']);
  await expect(h.sdk.init('study', { from: 'grill-me' })).rejects.toMatchObject({ code: 'FILE_EXISTS' });
  await expect(h.sdk.init('a.yaml', { from: 'grill-me' })).rejects.toThrow('cannot be copied as another format');
  await expect(h.sdk.init('a', { from: 'gril-me' })).rejects.toMatchObject({
    hint: expect.stringMatching(/^Did you mean.*grill-me/),
  });
});

test('a run goes on with the source that it began with, after the package has moved and changed', async () => {
  const project = createProject();
  const [before, after] = [project.outside('before'), project.outside('after')];
  for (const name of ['dist', 'workflows', 'package.json'])
    cpSync(join(REPOSITORY, name), join(before, name), { recursive: true });
  symlinkSync(join(REPOSITORY, 'node_modules'), project.outside('node_modules'));
  const cairn = async (dir, ...args) =>
    (await project.spawn('node', [join(dir, 'dist/cli.js'), ...args, '--json']).done).json;

  expect((await cairn(before, 'run', 'grill-me', '--topic', 'Drafts', '--web', '--mock')).status).toBe('waiting');
  renameSync(before, after);
  project.edit(join(after, 'workflows/grill-me.ts'), 'Interview the author', 'Question the author');
  expect(await cairn(after, 'resume', 'last')).toMatchObject({ status: 'waiting', counts: { ran: 0 } });
  expect(await cairn(after, 'answer', 'last', 'stop', '--wait')).toMatchObject({ status: 'succeeded' });
});

test('one that is called by name finds the profile beside it', async () => {
  const project = createProject({
    'ask.yaml': 'steps:\n  - id: ask\n    call: research-synthesis\n    with: { question: Why }\n',
  });
  expect(await project.json('run', 'ask.yaml', '--mock')).toMatchObject({ status: 'succeeded' });
});
