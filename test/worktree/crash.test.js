import { realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, createProject } from '../support/project.js';

const FLOW = `import { exec, land, worktree } from 'cairnflow';
export default async () => land(await worktree('a', () => exec\`sh -c 'echo once > f'\`), { check: () => exec\`grep once f\` });`;

/** Stands in for git, and kills Cairn just before or after the first call that matches. */
function arm(project, pattern, when) {
  const shim = join(project.bin, 'git');
  const git = realpathSync(shim);
  const strike = `case "$*" in *"${pattern}"*) mkdir "$HOME/struck" 2>/dev/null && { kill -9 "$(cat "$HOME/pid")"; exit 1; };; esac`;
  rmSync(shim);
  project.write(
    shim,
    `#!/bin/sh\n${when === 'before' ? strike : ''}\n${git} "$@"; code=$?\n${when === 'after' ? strike : ''}\nexit $code\n`,
    { mode: 0o755 },
  );
}

test.each([
  ['after', 'worktree add'],
  ['after', 'read-tree'],
  ['before', 'worktree remove'],
  ['after', 'worktree remove'],
  ['after', '/changes/'],
  ['after', 'merge-tree'],
  ['before', '--git-common-dir'],
  ['before', '--ff-only'],
  ['after', '--ff-only'],
])('SIGKILL %s git %s loses and doubles nothing', async (when, pattern) => {
  const project = createProject({ 'flow.mjs': FLOW });
  arm(project, pattern, when);
  const killed = await project.spawn('sh', [
    '-c',
    'echo $$ > "$HOME/pid"; exec "$@"',
    'sh',
    process.execPath,
    CLI,
    'run',
    'flow.mjs',
  ]).done;
  expect(killed.signal).toBe('SIGKILL');

  const summary = await project.json('resume', 'last');
  expect(summary).toMatchObject({
    status: 'succeeded',
    output: { commit: project.git('rev-parse', 'HEAD'), verified: true },
  });
  expect([project.git('log', '--format=%s'), project.read('f'), project.git('status', '--porcelain')]).toEqual([
    'a\nStart',
    'once\n',
    '',
  ]);
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});

test('SIGKILL during the check lands nothing until a check has passed', async () => {
  const check = `sh -c 'mkdir "$HOME/struck" && kill -9 "$0" && sleep 600; grep once f' \${process.pid}`;
  const project = createProject({ 'flow.mjs': FLOW.replace('grep once f', () => check) });
  expect((await project.cairn('run', 'flow.mjs')).signal).toBe('SIGKILL');
  expect(project.exists('f')).toBe(false);
  expect((await project.json('resume', 'last')).status).toBe('succeeded');
  expect(project.git('log', '--format=%s')).toBe('a\nStart');
});
