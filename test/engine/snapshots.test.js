import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Snapshots } from '../../src/workspace/snapshots.ts';
import { createProject } from '../support/project.js';

test.for(['.', 'linked'])('the state in %s names the head, however git keeps it', async (name) => {
  const p = createProject({ 'a.txt': 'a' });
  const dir = name === '.' ? p.dir : join(p.home, name);
  const git = (line, cwd = dir) => execFileSync('git', line.split(' '), { cwd, env: p.env, encoding: 'utf8' }).trim();
  if (dir !== p.dir) git(`worktree add -q ${dir}`, p.dir);
  const snapshots = new Snapshots({ dir, env: p.env, scratchDir: join(p.home, 'scratch') });
  const head = async () => (await snapshots.state()).split(':')[0];

  const commit = 'commit -q --allow-empty -m More';
  for (const move of [commit, 'pack-refs --all', commit, 'switch -qc a/b HEAD~', commit, 'switch -qd', commit]) {
    git(move);
    expect(await head()).toBe(git('rev-parse HEAD'));
  }
  git('switch -q --orphan unborn');
  expect(await head()).toBe('');
});
