import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { copyCheckout } from '../package/checkout.js';
import { createProject } from '../support/project.js';
import { found, scripted } from './support.js';

const NAME = 'release-cut';
const check = ['grep Mended CHANGELOG.md && touch litter'];

async function released(script) {
  const h = await scripted({
    "Choose this project's next version": { reason: 'A fix.', version: '1.0.1' },
    'Prepare the files': (_turn, { cwd }) => (writeFileSync(join(cwd, 'CHANGELOG.md'), 'Mended.\n'), '## Mended'),
    'the last to look': found(),
    ...script,
  });
  h.git('tag', 'v1.0.0');
  h.commit({ 'src/new.js': '' }, 'Mend the thing');
  return h;
}

const stateOf = (h) => [h.git('log', '-1', '--format=%s'), h.git('tag'), h.git('status', '--porcelain')];
const UNTOUCHED = ['Mend the thing', 'v1.0.0', ''];

test('by default it runs the usual checks of a package, and changes nothing', async () => {
  const h = await released();
  h.commit({ 'package.json': { version: '1.0.0', scripts: { test: 't', start: 's' } } }, 'Mend the thing');
  h.install('npm', `echo "$1 $2" >> ${h.outside('npm.log')}`);
  const { output } = await h.begin(NAME, { publish: 'npm publish' });
  expect(output).toMatch(/^# Ship v1\.0\.1 \(dry run\)/);
  expect(h.lines(h.outside('npm.log'))).toEqual(['version 1.0.1', 'run test', 'pack --dry-run']);
  expect(stateOf(h)).toEqual(UNTOUCHED);
});

test.each([
  ['a failed check', { check: ['echo broken; exit 3'] }, {}, 'exited with 3:\nbroken'],
  ['a serious finding', { check }, { 'the last to look': found('A secret is packed') }, 'P1: A secret is packed'],
  ['a tag that exists', { check, version: '1.0.0' }, {}, 'The tag v1.0.0 exists'],
  ['having no check', {}, {}, 'No check is known'],
  ['having no commits', { check, previous: 'HEAD' }, {}, 'Nothing was committed'],
  ['another branch', { check, branch: 'stable' }, {}, 'stable is not checked out'],
])('%s holds the release', async (_what, input, script, reason) => {
  const h = await released(script);
  const { status, error } = await h.begin(NAME, { ...input, cut: true });
  expect([status, error.message]).toEqual(['failed', expect.stringContaining(reason)]);
  expect(stateOf(h)).toEqual(UNTOUCHED);
});

test('after a yes it commits, tags and publishes, once', async () => {
  const h = await released();
  const input = { check, cut: true, publish: `git describe >> ${h.outside('published')}` };
  expect((await h.begin(NAME, input)).waits).toMatchObject([{ label: 'Release v1.0.1' }]);
  expect(stateOf(h)).toEqual(UNTOUCHED);

  h.write('stray', '');
  expect((await h.settle('approve')).error.message).toContain('stray');
  expect(h.exists(h.outside('published'))).toBe(false);
  h.git('clean', '--force');
  expect((await h.begin(NAME, input)).output).toMatch(/^# Released v1\.0\.1/);
  expect((await h.begin(NAME, input)).counts.ran).toBe(0);
  expect(h.lines(h.outside('published'))).toEqual(['v1.0.1']);
  expect(h.git('diff', '--name-only', 'HEAD^', 'v1.0.1')).toBe('CHANGELOG.md');
  expect(h.git('tag', '--list', '--format=%(contents)', 'v1.0.1')).toContain('## Mended');
});

test('a commit that comes after the checks is not released', async () => {
  const h = await released();
  await h.begin(NAME, { check, cut: true });
  h.commit({ 'src/late.js': 'late\n' }, 'Mend the thing');
  expect((await h.settle('approve')).error.code).toBe('CHECK_FAILED');
  expect(stateOf(h)).toEqual(UNTOUCHED);
});

test('it dry-runs on this repository', async () => {
  const project = createProject({}, { git: false });
  await copyCheckout(project.dir);
  symlinkSync(which.sync('npm'), join(project.bin, 'npm'));
  // The usual checks would run this test again.
  const checks = ['node scripts/check-floors.mjs', `grep '"version": "99.0.0"' package-lock.json`];
  const flags = ['--version', '99.0.0', ...checks.flatMap((command) => ['--check', command])];
  const env = { npm_config_offline: 'true', npm_config_update_notifier: 'false' };
  const { stdout, stderr } = await project.cairn('run', NAME, '--mock', ...flags, { env });
  expect(stdout, stderr).toMatch(/^# Ship v99\.0\.0 \(dry run\).*check-floors\.mjs` passed/s);
  expect([project.git('status', '--porcelain'), project.git('tag')]).toEqual(['', '']);
});
