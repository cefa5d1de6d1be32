import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { createProject, REPOSITORY } from '../support/project.js';

const NAME = `cairn-${process.platform}-${process.arch}`;
const PROGRAM = '#!/bin/sh\necho 1.2.3\n';
const sha256 = (text) => createHash('sha256').update(text).digest('hex');

/** A release in the folder "a release", and a user with a HOME of their own. */
function released({ program = PROGRAM, sums = `${sha256('')}  ${NAME}.old\n${sha256(program)}  ${NAME}\n` } = {}) {
  const project = createProject({ [`a release/${NAME}`]: program, 'a release/SHA256SUMS': sums }, { git: false });
  for (const name of 'awk chmod curl mktemp sed sha256sum tr uname'.split(' ')) {
    symlinkSync(which.sync(name), join(project.bin, name));
  }
  const TMPDIR = project.outside('tmp');
  mkdirSync(TMPDIR);
  async function install(...args) {
    const result = await project.spawn('sh', [join(REPOSITORY, 'scripts/install.sh'), ...args], { env: { TMPDIR } })
      .done;
    expect(readdirSync(TMPDIR)).toEqual([]);
    return result;
  }
  return { project, install, target: join(project.home, '.local/bin/cairn') };
}

async function serve(project) {
  const server = createServer(({ url }, response) => {
    const file = `a release${url}`;
    if (project.exists(file)) response.end(project.read(file));
    else response.writeHead(404).end('Not found');
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}/`;
}

test('installs from a folder over an older Cairn, and says when it is not on the PATH', async () => {
  const { project, install, target } = released();
  project.write(target, 'old');
  const { stdout } = await install('a release');
  expect(stdout).toMatch(/^Installed Cairn 1\.2\.3 as .*\nAdd .*\.local\/bin to your PATH\.\n$/);
  expect([project.read(target), statSync(target).mode & 0o777]).toEqual([PROGRAM, 0o755]);
  expect((await install('a release', '--dir', project.bin)).stdout).not.toContain('PATH');
});

test('reads checksums that were saved on Windows', async () => {
  const { install } = released({ sums: `${sha256(PROGRAM).toUpperCase()} *${NAME}\r\n` });
  expect(await install('a release')).toMatchObject({ exitCode: 0 });
});

test('installs over plain HTTP only with a checksum from the user', async () => {
  const { project, install, target } = released();
  const url = await serve(project);
  expect(await install(url)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('give --sha256') });
  expect((await install(url, '--sha256', sha256('other'))).stderr).toContain('damaged or was changed');
  expect((await install(`${url}v2`, '--sha256', sha256(PROGRAM))).stderr).toContain(`Cannot get ${NAME}`);
  expect(readdirSync(project.home)).toEqual(['.gitconfig']);
  await install(url, '--sha256', sha256(PROGRAM));
  expect(project.read(target)).toBe(PROGRAM);
});

test.each([
  ['damaged or was changed', { program: '#!/bin/sh\ntouch ran\n', sums: `${sha256(PROGRAM)}  ${NAME}\n` }],
  [`has no ${NAME}`, { sums: `${sha256(PROGRAM)}  cairn-other-x64\n` }],
  ['does not run here', { program: '#!/bin/sh\nexit 1\n' }],
])('keeps the older Cairn when it says "%s"', async (message, release) => {
  const { project, install, target } = released(release);
  project.write(target, 'old');
  const { exitCode, stderr } = await install('a release');
  expect(stderr).toMatch(new RegExp(`${message}.*\nNothing was installed`));
  expect([exitCode, project.read(target), readdirSync(join(target, '..'))]).toEqual([1, 'old', ['cairn']]);
  expect(project.exists('ran')).toBe(false);
});

test('installs nothing with no program to check the checksum', async () => {
  const { project, install, target } = released();
  rmSync(join(project.bin, 'sha256sum'));
  expect((await install('a release')).stderr).toContain('needs sha256sum or shasum');
  expect(project.exists(target)).toBe(false);
});

test.each([[[]], [['a', 'b']], [['a', '--dir']], [['--force']]])('%j is bad usage', async (args) => {
  expect(await released().install(...args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Usage:') });
});
