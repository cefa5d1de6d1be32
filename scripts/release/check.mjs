import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import which from 'which';
import { fail, readJson, root } from '../setup.mjs';
import { writeRelease } from './folder.mjs';
import { changelogProblems, tarballProblems, versionProblems } from './manifest.mjs';

/** Makes all that a release consists of in `dir`, and uses each part as a user would. It ends at the first fault. */
export async function checkRelease(dir) {
  const manifest = readJson('package.json');
  const scratch = mkdtempSync(join(tmpdir(), 'cairn-release-'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
  rmSync(dir, { recursive: true, force: true });

  report('version', manifest.version, versionProblems(manifest, readJson('package-lock.json')));
  report('changelog', 'has its section', changelogProblems(manifest, readFileSync(join(root, 'CHANGELOG.md'), 'utf8')));

  mkdirSync(dir);
  const [packed] = Object.values(JSON.parse(run(root, ['npm', 'pack', '--json', '--pack-destination', dir])));
  const tarball = join(dir, packed.filename);
  report('tarball', `${packed.files.length} files, ${sizeOf(tarball)}`, tarballProblems(manifest, packed));

  const consumer = join(scratch, 'consumer');
  install(tarball, consumer);
  report('install', 'with no install scripts');
  checkTypes(consumer);
  report('types', 'the examples compile against the installed package');
  smokeRun(join(consumer, 'node_modules/.bin/cairn'), join(scratch, 'package'), manifest, ['git', 'node']);
  report('package', 'runs and resumes a workflow');

  const { executable, installer, sums } = await writeRelease(dir, [tarball]);
  const env = { ...process.env, XDG_DATA_HOME: join(scratch, 'data') };
  run(scratch, ['sh', installer, dir, '--dir', join(scratch, 'bin')], env);
  smokeRun(join(scratch, 'bin/cairn'), join(scratch, 'executable'), manifest, ['git']);
  report('executable', `${sizeOf(executable)}, with Node ${process.versions.node}; installs, and runs with no Node`);

  console.log(`\n${sums}\nThese are in ${dir}. Nothing was published.`);
  if (run(root, ['git', 'status', '--porcelain']) !== '') console.log('They hold changes that are not committed.');
}

function install(tarball, consumer) {
  mkdirSync(consumer);
  writeFileSync(join(consumer, 'package.json'), '{ "type": "module" }');
  run(consumer, ['npm', 'install', '--ignore-scripts', '--engine-strict', '--prefer-offline', '--no-audit', tarball]);
}

function checkTypes(consumer) {
  cpSync(join(consumer, 'node_modules/cairnflow/examples'), join(consumer, 'examples'), { recursive: true });
  const compilerOptions = { module: 'nodenext', strict: true, noEmit: true, skipLibCheck: false, types: [] };
  writeFileSync(join(consumer, 'tsconfig.json'), JSON.stringify({ compilerOptions, include: ['examples/*.ts'] }));
  run(consumer, [process.execPath, join(root, 'node_modules/typescript/bin/tsc')]);
}

/** With only these programs on the PATH, so that no agent can be started. */
function smokeRun(command, home, { version }, programs) {
  const [project, bin] = ['project', 'bin'].map((name) => join(home, name));
  for (const folder of [project, bin]) mkdirSync(folder, { recursive: true });
  for (const name of programs) symlinkSync(which.sync(name), join(bin, name));
  const env = { HOME: home, PATH: bin, XDG_DATA_HOME: join(dirname(home), 'data') };
  const cairn = (...args) => run(project, [command, ...args], env);

  if (cairn('--version') !== version) fail(`${command} is not version ${version}.`);
  writeFileSync(join(project, 'a.js'), '');
  run(project, ['git', 'init', '--quiet'], env);
  cairn('init', 'review');
  run(project, ['git', 'add', '--all'], env);
  const { ran } = JSON.parse(cairn('run', 'review', '--mock', '--json')).counts;
  const { reused } = JSON.parse(cairn('resume', 'last', '--json')).counts;
  if (ran === 0 || reused !== ran) fail(`${command} ran ${ran} steps, and a resume reused ${reused}.`);
}

function report(name, detail, problems = []) {
  if (problems.length > 0) fail([`failed  ${name}`, ...problems].join('\n  '));
  console.log(`ok  ${name.padEnd(10)}  ${detail}`);
}

function run(cwd, [command, ...args], env = process.env) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { cwd, env, encoding: 'utf8' });
  if (status !== 0) fail(`failed  ${[command, ...args].join(' ')}\n${error?.message ?? stdout + stderr}`);
  return stdout.trim();
}

function sizeOf(file) {
  return `${(statSync(file).size / 1e6).toFixed(1)} MB`;
}
