import { expect, test } from 'vitest';
import { createProject } from '../support/project.js';
import { copyCheckout, run } from './checkout.js';

test('a fresh clone installs for `npm start`, and again only when the lock file changes', async () => {
  const clone = createProject({}, { git: false });
  await copyCheckout(clone.dir);

  const demo = await run(clone.dir, 'npm', 'start');
  expect(demo.stderr).toContain('Installing dependencies');
  expect(demo.stderr).toMatch(/audit succeeded .* 1 ran, [1-9]\d* reused/);
  expect(demo.stdout).toContain('That was simulated');
  expect(demo.stdout).toMatch(/node dist\/cli\.js run examples\/audit\.ts .* --agent claude/);
  expect((await run(clone.dir, 'git', 'status', '--porcelain')).stdout).toBe('');

  const runOneFile = () => run(clone.dir, 'npm', 'test', '--', 'test/package/locks', '--no-color');
  const tested = await runOneFile();
  expect(tested.stdout).toMatch(/Test Files +1 passed \(1\)/);
  expect(tested.stderr).not.toContain('Installing dependencies');

  await run(clone.dir, 'npm', 'install', '--package-lock-only', '--ignore-scripts', 'github-slugger@1.5.0');
  expect((await runOneFile()).stderr).toContain('Installing dependencies');
  expect(JSON.parse(clone.read('node_modules/github-slugger/package.json')).version).toBe('1.5.0');
}, 300_000);
