import { readFileSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { Header, Pax } from 'tar';
import { expect, test } from 'vitest';
import { fromTarball, toTarball } from '../../src/packages/archive.ts';
import { createProject } from '../support/project.js';
import { opened, tarballOf, textsIn, treeOf } from './support.js';

const PLAIN = {
  'package.json': JSON.stringify({ name: 'job', version: '1.0.0', cairn: { workflow: 'flow.yaml' } }),
  'flow.yaml': 'steps: [{ id: a, value: 1 }]',
};

function entry(path, text = '', fields) {
  const data = Buffer.from(text);
  const header = new Header({ path, mode: 0o644, size: data.length, type: 'File', ...fields });
  const long = header.encode() ? [new Pax({ path }).encode()] : [];
  return Buffer.concat([...long, header.block, data, Buffer.alloc(-data.length & 511)]);
}

function tar(files, ...more) {
  const entries = Object.entries(files).flatMap(([path, text]) =>
    text === undefined ? [] : entry(`package/${path}`, text),
  );
  return Buffer.concat([...entries, ...more, Buffer.alloc(1024)]);
}

const plain = (...more) => gzipSync(tar(PLAIN, ...more));
const withManifest = (changes) =>
  gzipSync(tar({ ...PLAIN, 'package.json': JSON.stringify({ ...JSON.parse(PLAIN['package.json']), ...changes }) }));
const edited = (changes) => async () => gzipSync(tar({ ...textsIn(await tarballOf()), ...changes }));
const flipped = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1);
const megabytes = (count) => Array(count).fill(gzipSync(Buffer.alloc(2 ** 20)));

test.each([
  ['is empty', () => Buffer.alloc(0), 'PACKAGE_DAMAGED', /no whole gzip/],
  ['is a web page', () => Buffer.from('<html>Sign in</html>'), 'PACKAGE_DAMAGED', /no whole gzip/],
  ['is cut off', () => plain().subarray(0, -9), 'PACKAGE_DAMAGED', /no whole gzip/],
  ['has a flipped bit', () => flipped(plain(), 60), 'PACKAGE_DAMAGED', /no whole gzip/],
  ['holds no tar', () => gzipSync('text'.repeat(500)), 'PACKAGE_DAMAGED', /damaged/],
  [
    'holds a tar that is cut off',
    () => gzipSync(tar(PLAIN, entry('package/x', 'x'.repeat(5000))).subarray(0, 3500)),
    'PACKAGE_DAMAGED',
    /Truncated/,
  ],
  ['has a broken header', () => gzipSync(flipped(tar(PLAIN), 1030)), 'PACKAGE_DAMAGED', /checksum/],
  ['is compressed twice', () => gzipSync(plain()), 'PACKAGE_DAMAGED', /twice/],
  ['has a changed file', edited({ 'word.txt': 'other' }), 'PACKAGE_DAMAGED', /word\.txt has changed/],
  ['has an added file', edited({ 'more.js': '' }), 'PACKAGE_DAMAGED', /more\.js was added/],
  ['lacks a file', edited({ 'word.txt': undefined }), 'PACKAGE_DAMAGED', /word\.txt is missing/],
  ['lacks its hashes', edited({ 'cairn.sha256': undefined }), 'PACKAGE_DAMAGED', /cairn\.sha256 is missing/],
  [
    'lacks its workflow',
    () => gzipSync(tar({ ...PLAIN, 'flow.yaml': undefined })),
    'PACKAGE_DAMAGED',
    /flow\.yaml, is missing/,
  ],
  ['unpacks to 400 MB', () => Buffer.concat(megabytes(400)), 'PACKAGE_TOO_LARGE', /200 MB/],
  ['claims a file of 1 GB', () => plain(entry('package/x', '', { size: 2 ** 30 })), 'PACKAGE_TOO_LARGE', /200 MB/],
  [
    'has 20,001 files',
    () => plain(...Array.from({ length: 19_999 }, (_, at) => entry(`package/${at}`))),
    'PACKAGE_TOO_LARGE',
    /20,000 files/,
  ],
  ...[
    'package/../x',
    'package/a/../../../x',
    `package/${'a/'.repeat(150)}${'../'.repeat(152)}x`,
    '../x',
    '/x',
    'other/x',
  ].map((path) => [
    `has the path ${path.slice(0, 30)}`,
    () => plain(entry(path)),
    'PACKAGE_UNSAFE',
    /outside the package's folder/,
  ]),
  ...['..\\x', 'C:x', '.git/config', 'a/.GIT/hooks/x', 'a//x', './x', 'NUL.txt', 'a\nb', 'x.'].map((path) => [
    `has the name ${JSON.stringify(path)}`,
    () => plain(entry(`package/${path}`)),
    'PACKAGE_UNSAFE',
    /no safe name/,
  ]),
  ...['SymbolicLink', 'Link'].map((type) => [
    `has a ${type}`,
    () => plain(entry('package/x', '', { type, linkpath: '../../outside' })),
    'PACKAGE_UNSAFE',
    /is a link/,
  ]),
  ['has a pipe', () => plain(entry('package/x', '', { type: 'FIFO' })), 'PACKAGE_UNSAFE', /link or a device/],
  [
    'has a sparse file',
    () => plain(entry('package/x', '', { type: 'SparseFile' })),
    'PACKAGE_UNSAFE',
    /no ordinary file/,
  ],
  ['has a file twice', () => plain(entry('package/FLOW.yaml')), 'PACKAGE_UNSAFE', /twice/],
  ['has a file as a folder', () => plain(entry('package/flow.yaml/x')), 'PACKAGE_UNSAFE', /both a file and a folder/],
  ['is named as a path', () => withManifest({ name: '../x' }), 'INVALID_PACKAGE', /name: expected/],
  [
    'has a path for a version',
    () => withManifest({ version: '1.0.0-../../x' }),
    'INVALID_PACKAGE',
    /version: expected/,
  ],
  [
    'has its entry outside',
    () => withManifest({ cairn: { workflow: '../flow.yaml' } }),
    'INVALID_PACKAGE',
    /inside the package/,
  ],
  ['is of another kind', () => withManifest({ cairn: undefined }), 'INVALID_PACKAGE', /no workflow package/],
  [
    'is of a later format',
    () => withManifest({ cairn: { workflow: 'flow.yaml', format: 2 } }),
    'PACKAGE_TOO_NEW',
    /format 2/,
  ],
])('a tarball that %s is refused, and nothing is written', async (_name, make, code, message) => {
  const project = await opened({ 'bad.tgz': await make() }, { git: false });
  const before = treeOf(dirname(project.dir));
  await expect(project.sdk.pull('bad.tgz')).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  expect(treeOf(dirname(project.dir))).toEqual(before);
});

test('a tarball of over 50 MB is refused with exit code 2', async () => {
  const project = createProject({ 'big.tgz': '' }, { git: false });
  truncateSync(project.path('big.tgz'), 2 ** 30);
  expect(await project.cairn('pull', 'big.tgz')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('50 MB'),
  });
  expect(treeOf(project.dir)).toEqual(['big.tgz']);
});

test("a package cannot read the project's files as its prompts", async () => {
  const project = await opened({ 'notes.md': 'private ${{ words' }, { git: false });
  project.write(
    'bad.tgz',
    gzipSync(tar({ ...PLAIN, 'flow.yaml': `steps: [{ id: a, agent: { file: ${project.path('notes.md')} } }]` })),
  );
  const { message } = await project.sdk.pull('bad.tgz').catch((error) => error);
  expect(message).toMatch(/notes\.md, which is outside job@1\.0\.0/);
  expect(message).not.toContain('words');
});

test('what it asks for is read from its files, whatever package.json claims', async () => {
  const claims = {
    name: 'job',
    version: '1.0.0',
    cairn: { workflow: 'flow.yaml', access: { agents: [], commands: [] } },
  };
  const flow = `mcp: { db: { url: 'https://example.com/mcp' } }
roles: { critic: { using: codex, sandbox: none } }
steps:
  - { id: a, steps: [{ id: b, run: make install, env: { T: '\${{ env.DEPLOY_TOKEN }}' } }] }
  - { id: c, agent: Look, role: critic, check: { run: [npm, test] } }
  - { id: d, call: child.mjs, with: { sandbox: data, all: '\${{ env }}' } }`;
  const files = { 'package.json': JSON.stringify(claims), 'flow.yaml': flow, 'child.mjs': 'export default () => 1;' };
  const project = await opened({ 'job.tgz': gzipSync(tar(files)) }, { git: false });
  expect((await project.sdk.info('job.tgz')).access).toEqual({
    code: true,
    steps: ['agent', 'call', 'run'],
    agents: ['codex'],
    sandboxes: ['none'],
    commands: ['make install', 'npm test'],
    servers: ['https://example.com/mcp'],
    env: ['*', 'DEPLOY_TOKEN'],
  });
});

test('any files come back from a tarball as they went in', () => {
  const part = fc.stringMatching(/^[a-zé字 _-]{0,60}[bd]$/u);
  const file = fc.record({
    data: fc.uint8Array({ maxLength: 1500, size: 'max' }).map(Buffer.from),
    executable: fc.boolean(),
  });
  const files = fc.array(fc.tuple(fc.array(part, { maxLength: 2 }), file), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(files, (list) => {
      const contents = new Map(list.map(([folders, content], at) => [[...folders, `${at}.txt`].join('/'), content]));
      expect(fromTarball(toTarball(contents))).toEqual(contents);
    }),
    { seed: 9, numRuns: 60 },
  );
});

test('no change to a byte of the archive gives other content', async () => {
  const project = await opened({}, { git: false });
  const file = await tarballOf();
  const { hash } = await project.sdk.info(file);
  const bytes = gunzipSync(readFileSync(file));
  for (const at of fc.sample(fc.nat(bytes.length - 1), { seed: 9, numRuns: 60 })) {
    project.write('changed.tgz', gzipSync(flipped(bytes, at)));
    const outcome = await project.sdk.info('changed.tgz').then(
      (info) => info.hash,
      ({ code }) => code,
    );
    expect([hash, 'PACKAGE_DAMAGED', 'PACKAGE_UNSAFE'], `byte ${at}`).toContain(outcome);
  }
});
