import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { opened, reviewPackage, startRegistry, tarballOf } from './support.js';

const NAME = '@team/review';
const PASTED = 'name: Hello There\nsteps: [{ id: a, run: echo hi }]\n';

test('publishing shows the files and the destination first, and is restricted unless asked', async () => {
  const [named, scopes] = [await startRegistry(), await startRegistry()];
  const npmrc = `${named.npmrc}@team:registry=${scopes.url}\naccess=public\n`;
  const author = await opened(reviewPackage(), { npmrc });
  const { stdout, stderr } = await author.cairn('publish', 'review', '--registry', named.url, '--tag', 'next');
  expect(stderr).toMatch(/word\.txt\n\nregistry: http.*\ntag: next\nreadable by: whoever the registry lets read/);
  expect(stdout).toBe(`Published ${NAME}@1.0.0 to ${named.url}/.\n`);
  expect(named.uploads).toMatchObject([{ access: 'restricted', 'dist-tags': { next: '1.0.0' } }]);
  expect(scopes.uploads).toEqual([]);

  await author.sdk.publish(await tarballOf(reviewPackage('2.0.0')), { registry: named.url, public: true });
  expect(named.uploads[1]).toMatchObject({ access: 'public', 'dist-tags': { latest: '2.0.0' } });
});

test('it needs a registry that someone named, and a flag to be public on npm', async () => {
  const { sdk } = await opened(reviewPackage('1.0.0', 'review'), { npmrc: '' });
  await expect(sdk.publish('review', { dryRun: true })).rejects.toMatchObject({ code: 'NO_REGISTRY' });
  const onNpm = { dryRun: true, registry: 'https://registry.npmjs.org' };
  await expect(sdk.publish('review', onNpm)).rejects.toThrow('Everyone could read review');
  expect(await sdk.publish('review', { ...onNpm, name: NAME })).toMatchObject({ visibility: 'private' });
  expect(await sdk.publish('review', { ...onNpm, public: true })).toMatchObject({
    visibility: 'public',
    published: false,
  });
});

test('it uploads nothing that has changed since it was shown, or that is marked private', async () => {
  const registry = await startRegistry();
  const author = await opened(
    { ...reviewPackage(), 'cairn.config.json': { registry: registry.url } },
    { npmrc: registry.npmrc },
  );
  const { hash } = await author.sdk.publish('review', { dryRun: true });
  author.write('review/word.txt', 'other');
  await expect(author.sdk.publish('review', { hash })).rejects.toMatchObject({ code: 'STALE_PACKAGE' });
  author.edit('review/package.json', '{', '{"private":true,');
  await expect(author.sdk.publish('review')).rejects.toThrow('"private": true');
  expect(registry.uploads).toEqual([]);
});

test('a tarball that `cairn pack` did not make is not published', async () => {
  const author = await opened(
    { 'package/package.json': reviewPackage()['review/package.json'], 'package/flow.yaml': PASTED, 'package/.env': '' },
    { git: false },
  );
  execFileSync('tar', ['-czf', 'r.tgz', 'package'], { cwd: author.dir });
  await expect(author.sdk.publish('r.tgz', { dryRun: true })).rejects.toThrow('was not made by `cairn pack`');
});

test.each([
  ['yaml', `\ufeff---\r\n${PASTED.replaceAll('\n', '\r\n')}`],
  ['json', '\n{ "name": "Hello There", "steps": [{ "id": "a", "run": "echo hi" }] }'],
  ['md', `\n---\n${PASTED}---\n# Notes`],
])('a pasted text is known as %s', async (extension, text) => {
  const { sdk } = await opened({}, { git: false });
  expect(await sdk.publish(undefined, { text, dryRun: true, registry: 'http://127.0.0.1:1' })).toMatchObject({
    name: 'hello-there',
    workflow: `workflow.${extension}`,
    access: { commands: ['echo hi'] },
  });
});

test('update keeps to a range and to the registry that a package came from', async () => {
  const [usual, other] = [await startRegistry(), await startRegistry()];
  const { sdk } = await opened({}, { npmrc: usual.npmrc });
  other.add(await tarballOf(reviewPackage('1.0.0')));
  await sdk.pull(`${NAME}@^1`, { registry: other.url });
  usual.add(await tarballOf(reviewPackage('1.9.0')));
  for (const version of ['1.1.0', '2.0.0']) other.add(await tarballOf(reviewPackage(version)));
  expect(await sdk.update()).toMatchObject([{ version: '1.1.0' }]);
  await expect(sdk.pull('nothing')).rejects.toMatchObject({ code: 'UNKNOWN_PACKAGE' });
});

test('a registry cannot answer one name with another package', async () => {
  const registry = await startRegistry();
  registry.add(await tarballOf(), { name: 'harmless', version: '1.0.0' });
  const project = await opened({}, { npmrc: registry.npmrc });
  await expect(project.sdk.pull('harmless')).rejects.toThrow(`holds the package ${NAME}, and not harmless`);
  expect(project.exists('cairn.lock.json')).toBe(false);
});

describe('through HTTP', () => {
  async function served(files) {
    const registry = await startRegistry();
    const project = await opened(
      { ...files, 'cairn.config.json': { registry: registry.url } },
      { npmrc: registry.npmrc },
    );
    const { url, token: own } = await project.sdk.serve({ port: 0 });
    const post = async (name, body, token = own) => {
      const request = { method: 'POST', headers: { Authorization: `Bearer ${token}` }, body: JSON.stringify(body) };
      return (await fetch(`${url}/operations/${name}`, request)).json();
    };
    return { project, registry, post };
  }

  test('without the right `packages`, a token can read and run what is installed, and nothing more', async () => {
    const { project, registry, post } = await served();
    await project.sdk.pull(await tarballOf());
    const { token } = await project.sdk.tokenCreate('ci', { can: ['run,approve,tokens'] });
    const refused = {
      pull: { spec: NAME },
      update: {},
      remove: { name: NAME },
      publish: { text: PASTED },
      search: {},
      info: { spec: NAME },
      authWhoami: {},
    };
    for (const [name, body] of Object.entries(refused))
      expect(await post(name, body, token), name).toMatchObject({ code: 'FORBIDDEN' });
    expect(await post('tokenCreate', { name: 'more', can: ['packages'] }, token)).toMatchObject({ code: 'FORBIDDEN' });
    expect(registry.uploads).toEqual([]);
    expect(await post('packages', {}, token)).toMatchObject([{ name: NAME, status: 'installed' }]);
    expect(await post('info', { spec: NAME, installed: true }, token)).toMatchObject({ version: '1.0.0' });
    expect(await post('run', { workflow: NAME, mock: true }, token)).toMatchObject({ status: 'waiting' });
    const [{ dir }] = await project.sdk.packages();
    await project.sdk.remove(NAME);
    expect(await post('run', { workflow: `${dir}/flow.yaml` }, token)).toMatchObject({ code: 'FORBIDDEN' });
  });

  test("the server's own token keeps to the project and its registry", async () => {
    const { project, registry, post } = await served({ 'notes.md': 'private' });
    const refused = [
      ['pull', { spec: await tarballOf() }],
      ['pull', { spec: 'r.tgz' }],
      ['pull', { spec: `${registry.url}/r.git` }],
      ['info', { spec: `${registry.url}/r.tgz` }],
      ['search', { registry: registry.url }],
      ['publish', { workflow: project.home }],
      ['pack', {}],
      ['authLogin', {}],
    ];
    for (const [name, body] of refused) expect(await post(name, body), name).toMatchObject({ code: 'FORBIDDEN' });
    const text = `steps: [{ id: a, agent: { file: ${project.path('notes.md')} } }]`;
    expect((await post('publish', { text })).message).toContain('which is outside');
    expect(registry.uploads).toEqual([]);
  });
});
