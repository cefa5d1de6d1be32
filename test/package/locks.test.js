import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import satisfies from 'semver/functions/satisfies.js';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../support/project.js';

test.each(['.', 'bench', 'test/real', 'test/real/registry'])('the lock file in %s names no registry', (dir) => {
  expect(lockedIn(dir).filter(({ resolved }) => resolved)).toEqual([]);
});

test('every dependency supports the oldest Node that Cairn does', () => {
  expect(lockedIn('.').filter(({ engines }) => !satisfies('20.19.0', engines?.node ?? '*'))).toEqual([]);
});

function lockedIn(dir) {
  const { packages } = JSON.parse(readFileSync(join(REPOSITORY, dir, 'package-lock.json'), 'utf8'));
  return Object.entries(packages).map(([path, { resolved, engines }]) => ({ path, resolved, engines }));
}
