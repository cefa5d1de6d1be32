import { cpSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { globSync } from 'tinyglobby';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json';
import { createProject, REPOSITORY } from '../support/project.js';
import { copyCheckout, run } from './checkout.js';

const INSTALL_TIMEOUT_MS = 300_000;
const FIXTURES = join(import.meta.dirname, 'fixtures');

const base = mkdtempSync(join(tmpdir(), 'cairn-package-'));
const checkout = join(base, 'checkout');
const gitUrl = `git+${pathToFileURL(checkout)}`;
const consumer = join(base, 'consumer');
const tarball = `cairnflow-${manifest.version}.tgz`;
const filesOf = (dir) =>
  globSync('node_modules/cairnflow/**', { cwd: dir, dot: true, ignore: '**/cairnflow/node_modules' }).sort();
let released;

beforeAll(async () => {
  await copyCheckout(checkout);
  mkdirSync(join(checkout, 'dist'));
  writeFileSync(join(checkout, 'dist/stale.js'), '');
  released = await run(checkout, 'npm', 'run', 'release:check');

  cpSync(FIXTURES, consumer, { recursive: true });
  writeFileSync(join(consumer, 'package.json'), '{ "type": "module" }');
  await run(consumer, 'npm', 'install', '--engine-strict', '--ignore-scripts', join(checkout, 'release', tarball));
  for (const folder of ['examples', 'workflows'])
    cpSync(join(consumer, 'node_modules/cairnflow', folder), join(consumer, folder), { recursive: true });
}, INSTALL_TIMEOUT_MS);

afterAll(() => rmSync(base, { recursive: true, force: true }));

test('the dry run of a release leaves its files, with their checksums', async () => {
  expect(released.stdout).toContain('Nothing was published');
  const checked = await run(join(checkout, 'release'), 'sha256sum', '--check', 'SHA256SUMS');
  const names = [`cairn-${process.platform}-${process.arch}`, 'install.sh', tarball];
  expect(checked.stdout.split('\n')).toEqual(names.map((name) => `${name}: OK`));
  expect((await run(checkout, 'git', 'status', '--porcelain')).stdout).toBe('');
});

test('the tarball holds a clean build, and no sources or tests', () => {
  const paths = filesOf(consumer).map((path) => relative('node_modules/cairnflow', path));
  expect(paths).toEqual(expect.arrayContaining(['LICENSE', 'dist/types/index.d.ts', 'dist/types/script.d.ts']));
  expect(paths.filter((path) => /^(src|test|scripts|bench)\/|stale/.test(path))).toEqual([]);
  expect(statSync(join(checkout, 'dist/cli.js')).mode & 0o111).toBe(0o111);
});

describe('installed from the tarball', () => {
  test('`cairn` starts a workflow in a project with no node_modules, runs it and resumes it', async () => {
    const project = createProject({ 'src/a.js': '' });
    const cairn = (...args) => project.spawn(join(consumer, 'node_modules/.bin/cairn'), [...args, '--json']).done;
    expect(await cairn('init', 'review')).toMatchObject({ exitCode: 0 });
    const { json: first } = await cairn('run', 'review', '--mock');
    expect(first).toMatchObject({ status: 'succeeded', simulated: true, counts: { reused: 0 } });
    expect((await cairn('resume', 'last')).json.counts).toEqual({ ran: 0, reused: first.counts.ran, failed: 0 });
  });

  test('a built-in runs by name, and so does its copy', async () => {
    const project = createProject();
    const cairn = (...args) => project.spawn(join(consumer, 'node_modules/.bin/cairn'), [...args, '--json']).done;
    const research = async (name) => (await cairn('run', name, '--question', 'Why?', '--mock')).json.status;
    expect(await research('research-synthesis')).toBe('succeeded');
    await cairn('init', 'mine', '--from', 'research-synthesis');
    expect(await research('mine')).toBe('succeeded');
  });

  test('the Temporal SDK is not installed with it, and a worker says how to get it', async () => {
    const { json } = await createProject().spawn('node', [
      join(consumer, 'node_modules/cairnflow/dist/cli.js'),
      'worker',
      '--temporal',
      '127.0.0.1:7233',
      '--json',
    ]).done;
    expect(json.error).toMatchObject({
      code: 'TEMPORAL_MISSING',
      hint: expect.stringContaining('npm install @temporalio/client'),
    });
  });

  test.each(['embedded.js', 'plain-script.js'])('Node runs %s', async (file) => {
    const project = createProject({ 'cairn.config.json': { agent: 'command:cat' } });
    const { stdout, stderr, exitCode } = await project.spawn('node', [join(consumer, file)]).done;
    expect({ stdout, exitCode }, stderr).toEqual({ stdout: 'Hello, Ada\n', exitCode: 0 });
  });

  test.each([
    ['nodenext', 'nodenext'],
    ['preserve', 'bundler'],
  ])('a strict consumer without @types/node sees the right types under module %s', async (module, moduleResolution) => {
    const compilerOptions = { module, moduleResolution, strict: true, noEmit: true, skipLibCheck: false, types: [] };
    const config = join(consumer, `tsconfig.${module}.json`);
    writeFileSync(
      config,
      JSON.stringify({ compilerOptions, include: ['types.ts', 'examples/*.ts', 'workflows/*.ts'] }),
    );
    const tsc = join(REPOSITORY, 'node_modules/typescript/bin/tsc');
    const { stdout, exitCode } = await createProject().spawn('node', [tsc, '--project', config]).done;
    expect({ stdout, exitCode }).toEqual({ stdout: '', exitCode: 0 });
  });
});

// Without --install-links, npm links a global install from git to a temporary clone, which it then deletes.
test('installed globally from git, it has the same files and runs', { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const project = createProject({ 'src/a.js': '' });
  const prefix = project.outside('global');
  await run(base, 'npm', 'install', '--global', '--install-links', '--prefix', prefix, gitUrl);
  expect(filesOf(join(prefix, 'lib'))).toEqual(filesOf(consumer));
  const audit = join(prefix, 'lib/node_modules/cairnflow/examples/audit.ts');
  const { json, stderr } = await project.spawn(join(prefix, 'bin/cairn'), ['run', audit, '--mock', '--json']).done;
  expect(json, stderr).toMatchObject({ status: 'succeeded', simulated: true });
});
