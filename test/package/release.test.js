import { expect, test } from 'vitest';
import { changelogProblems, tarballProblems, versionProblems } from '../../scripts/release/manifest.mjs';

const manifest = {
  version: '1.2.0',
  bin: { cairn: 'dist/cli.js' },
  files: ['dist', 'schema'],
  exports: { '.': { types: './dist/index.d.ts', default: './dist/index.js' }, './schema/*': './schema/*' },
};
const WHOLE =
  'package.json README.md LICENSE dist/web/index.html dist/cli.js dist/index.js dist/index.d.ts schema/a.json'.split(
    ' ',
  );
const lockOf = (version) => ({ version, packages: { '': { version } } });
const packed = (paths, size = 1) => ({ size, files: paths.map((path) => ({ path })) });

test('the version is well formed, and is that of the lock file', () => {
  expect(versionProblems(manifest, lockOf('1.2.0'))).toEqual([]);
  expect(versionProblems(manifest, lockOf('1.1.0'))).toEqual([expect.stringContaining('has version 1.1.0, not 1.2.0')]);
  expect(versionProblems({ version: '1.2' }, lockOf('1.2'))).toEqual([expect.stringContaining('not like 1.2.3')]);
});

test.each([
  ['# Changelog\r\n\r\n## 1.2.0 (May)\r\n\r\nFaster.', []],
  ['## Unreleased\n\nFaster.\n\n## 1.2.0\n\nNew.', ['The first section of CHANGELOG.md must be "## 1.2.0".']],
  ['## 1.2.0-beta\n\nFaster.', ['The first section of CHANGELOG.md must be "## 1.2.0".']],
  ['## 1.2.0\n\n## 1.1.0\n\nNew.', ['CHANGELOG.md says nothing about 1.2.0.']],
])('the changelog %j', (text, problems) => {
  expect(changelogProblems(manifest, text)).toEqual(problems);
});

test('the tarball has every entry point, no state or secrets, and a bounded size', () => {
  expect(tarballProblems(manifest, packed(WHOLE))).toEqual([]);
  expect(tarballProblems(manifest, packed([...WHOLE.slice(0, -2), 'dist/.env', 'dist/.cairn/a'], 1e9))).toEqual([
    'The tarball lacks schema.',
    'The tarball lacks dist/index.d.ts.',
    'The tarball holds dist/.env.',
    'The tarball holds dist/.cairn/a.',
    expect.stringContaining('1000000000 bytes'),
  ]);
});
