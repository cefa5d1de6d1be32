import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import which from 'which';
import { CLI, createProject, REPOSITORY } from '../support/project.js';
import { SABOTAGE } from './sabotage.js';

const canMount = spawnSync('unshare', ['--map-root-user', '--mount', 'true']).status === 0;

test.runIf(process.platform === 'linux')(
  'the short form: 24 kills and each fault break no promise',
  async () => {
    const faults = canMount ? 'disk,lock,clock' : 'lock,clock';
    const args = [
      join(REPOSITORY, 'test/chaos/run.js'),
      '--kills=24',
      '--steps=0',
      `--faults=${faults}`,
      `--cli=${CLI}`,
    ];
    const { stdout, stderr } = await createProject({}, { git: false }).spawn(process.execPath, args, {
      env: { PATH: process.env.PATH },
    }).done;
    expect(JSON.parse(stdout || '{}'), stderr).toMatchObject({ kills: 24, broken: 0 });
  },
  600_000,
);

test('each sabotage still fits the source', () => {
  for (const { file, from } of Object.values(SABOTAGE))
    expect(readFileSync(join(REPOSITORY, file), 'utf8').includes(from), `${file} has ${from}`).toBe(true);
});

describe.runIf(canMount)('a disk that is too small interrupts the run, which goes on once there is room', () => {
  // Git stores these spaces in next to no room, and has too little to write them out.
  const big = "exec`sh -c 'echo new > a; printf %8000000s x > big'`";
  test.each([
    ['a command', '', `${big}.catch(() => 'caught')`, ' M a\n?? big\n'],
    [
      'a merge into the checkout',
      'CAIRN_DIR=../state',
      `land(await worktree('w', () => ${big}), { check: 'unverified' })`,
      '',
    ],
  ])('for %s', async (_what, variable, work, status) => {
    const project = createProject({
      a: 'old\n',
      'job.mjs': `import { exec, land, workflow, worktree } from 'cairnflow';
        export default workflow({ name: 'job' }, async () => ${work});`,
    });
    const script = `set -e; ${variable && `export ${variable}`}
      mkdir ../small; $MOUNT -t tmpfs -o size=4m small ../small; cp -a . ../small; cd ../small
      node $CLI run job.mjs --id r --json || true
      $MOUNT -o remount,size=64m $PWD
      node $CLI resume r --json; wc -c < big; git status --porcelain > ../status`;
    const { stdout, stderr } = await project.spawn(
      which.sync('unshare'),
      ['--map-root-user', '--mount', 'sh', '-c', script],
      { env: { CLI, MOUNT: which.sync('mount') } },
    ).done;
    expect(stdout.trim().split('\n').map(JSON.parse), stderr).toMatchObject([
      { status: 'interrupted', error: { code: 'DISK_FULL' }, counts: { failed: 0 } },
      { status: 'succeeded' },
      8_000_000,
    ]);
    expect(project.read(project.outside('status'))).toBe(status);
  });
});
