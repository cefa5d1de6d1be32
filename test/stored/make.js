// Makes the fixtures of the present format anew: `node test/stored/make.js`. Those of a released format never change.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { createProject, REPOSITORY } from '../support/project.js';

const FIXTURES = join(REPOSITORY, 'test/stored/fixtures');

// In namespaces of its own, it can work under a path and a host name that say nothing of this machine.
if (!process.argv.includes('--in-namespace')) {
  execFileSync('npm', ['run', '--silent', 'build'], { cwd: REPOSITORY, stdio: ['ignore', 'ignore', 'inherit'] });
  const setUp = 'mount -t tmpfs fixtures /mnt && hostname example && TMPDIR=/mnt exec "$@"';
  const again = ['sh', '-c', setUp, 'sh', ...process.argv, '--in-namespace'];
  process.exit(
    spawnSync('unshare', ['--map-root-user', '--mount', '--uts', ...again], { stdio: 'inherit' }).status ?? 1,
  );
}

const project = createProject({}, { git: false, cleanUp() {} });
// A day ago, so that the killed run's heartbeat has lapsed even for a test that starts at once.
project.write(project.outside('clock'), '-86400000');
cpSync(join(REPOSITORY, 'test/chaos/fixtures/clock.js'), project.outside('clock.mjs'));
Object.assign(project.env, {
  TZ: 'UTC',
  CLOCK: project.outside('clock'),
  NODE_OPTIONS: `--import=${project.outside('clock.mjs')}`,
});
cpSync(join(FIXTURES, 'source'), project.dir, { recursive: true });
for (const args of ['init --template=', 'add --all', 'commit --message Start']) project.git(...args.split(' '));

const job = (id) => ['run', 'job.mjs', '--id', id, '--input', JSON.stringify({ name: id })];
await cairn(4, ...job('done'));
await cairn(4, 'answer', 'done', 'green', '--wait');
await cairn(0, 'approve', 'done', '--note', 'Looks right', '--wait');
await cairn(0, 'eval', 'snapshot', 'done', '--id', 'job');

await cairn(4, ...job('waiting'));
await cairn(4, 'answer', 'waiting', 'red', '--wait');

await cairn(0, 'pack', 'greet', '--output', project.outside('greet.tgz'));
cpSync(project.outside('greet.tgz'), project.path('greet.tgz'));
await cairn(0, 'pull', './greet.tgz');
await cairn(4, 'run', '@example/greet', '--id', 'packaged');
await cairn(0, 'schedule', 'create', '@example/greet', '--id', 'nightly', '--cron', '0 3 * * *');
await cairn(0, 'token', 'create', 'reader');

const releases = () => project.lines(join(project.home, 'calls')).filter((call) => call === 'Release').length;
const dying = project.start(...job('killed'), { env: { HANG: '1' } });
while (releases() < 3 && dying.exitCode === null) await pause(20);
dying.kill('SIGKILL');
await dying.done;

// The copy is opened, since closing the store would fold in the log that the kill has left.
cpSync(project.path('.cairn'), project.outside('copy'), { recursive: true });
const { user_version: format } = new DatabaseSync(project.outside('copy/journal.db'))
  .prepare('PRAGMA user_version')
  .get();
const out = join(FIXTURES, `format-${format}`);
rmSync(out, { recursive: true, force: true });
mkdirSync(out);
cpSync(project.path('evals/job.snapshot.json'), join(out, 'job.snapshot.json'));
cpSync(project.outside('greet.tgz'), join(out, 'package.tar.gz'));
execFileSync('tar', [
  '-czf',
  join(out, 'project.tar.gz'),
  '--numeric-owner',
  '--exclude=./evals',
  '-C',
  project.dir,
  '.',
]);
console.log(`Wrote ${out}`);

async function cairn(expected, ...args) {
  const { exitCode, stderr } = await project.cairn(...args);
  if (exitCode !== expected) throw new Error(`cairn ${args.join(' ')} exited with ${exitCode}:\n${stderr}`);
}
