// Installs the pinned agent CLIs, Verdaccio, Temporal and bubblewrap, builds Cairn, and runs test/real where only loopback can be reached.
// Extra arguments go to Vitest: `npm run test:real -- contract/codex -t schema`.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { offline } from '../test/real/harness/offline.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const suite = join(root, 'test/real');
const vitest = join(root, 'node_modules/vitest/vitest.mjs');

requireNetworkNamespaces();
if (!existsSync(vitest)) run(root, 'npm', 'ci');
// The scripts of these two put a native binary in place.
install(suite, { postinstall: ['@anthropic-ai/claude-code', 'opencode-ai'] });
install(join(suite, 'registry'));
installTemporal();
installBubblewrap();
run(root, 'npm', 'run', '--silent', 'build');
run(suite, 'unshare', ...offline(process.execPath, vitest, 'run', ...process.argv.slice(2)));

function requireNetworkNamespaces() {
  const { status, stderr, error } = spawnSync('unshare', offline('true'), { encoding: 'utf8' });
  if (status === 0) return;
  console.error(`Cannot make a loopback-only network namespace: ${error?.message ?? stderr.trim()}`);
  console.error('These tests need Linux with user namespaces, `unshare` (util-linux) and `ip` (iproute2).');
  process.exit(1);
}

/** Only when its lock file has changed. `postinstall` names the packages that need their install script. */
function install(dir, { postinstall = [] } = {}) {
  const wanted = readFileSync(join(dir, 'package-lock.json'), 'utf8');
  const stamp = join(dir, 'node_modules/.installed-lock');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  run(dir, 'npm', 'ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error');
  for (const name of postinstall) run(join(dir, 'node_modules', name), 'npm', 'run', '--silent', 'postinstall');
  writeFileSync(stamp, wanted);
}

function installTemporal() {
  const prefix = join(suite, '.conda');
  if (spawnSync(join(prefix, 'bin/temporal'), ['--version']).status === 0) return;
  if (spawnSync('micromamba', ['--version']).error) {
    console.error("These tests need a Temporal server, and micromamba to install conda-forge's temporalio-cli.");
    console.error(`Install micromamba, or put Temporal's CLI, 1.7 or later, at ${join(prefix, 'bin/temporal')}.`);
    process.exit(1);
  }
  run(
    root,
    'micromamba',
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--channel',
    'conda-forge',
    'temporalio-cli=1.7.0',
  );
}

function installBubblewrap() {
  const isInstalled = (program) => !spawnSync(program, ['--version']).error;
  if (isInstalled('/usr/bin/bwrap')) return;
  if (!isInstalled('apt-get')) {
    console.error('These tests need /usr/bin/bwrap. Install the package bubblewrap.');
    process.exit(1);
  }
  const asRoot = process.getuid() === 0 ? [] : ['sudo'];
  run(root, ...asRoot, 'apt-get', 'update', '-qq');
  run(root, ...asRoot, 'apt-get', 'install', '-qq', '--no-install-recommends', 'bubblewrap');
}

function run(cwd, command, ...args) {
  const { status, error } = spawnSync(command, args, { cwd, stdio: 'inherit' });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}
