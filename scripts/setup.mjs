// What the other scripts share. It imports no package, since it runs before any is installed.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const root = join(import.meta.dirname, '..');

/** Installs what the lock file lists, unless that is what is there. */
export function installDependencies() {
  if (isInstalled()) return;
  console.error('Installing dependencies');
  // A script inherits the settings of the npm that started it, which may be `install --global --omit=dev`.
  npm('ci', '--global=false', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
}

/** Shows only warnings and errors. */
export function npm(...args) {
  const stdio = ['ignore', 'ignore', 'inherit'];
  // On Windows npm is a batch file, which only a shell can start.
  if (process.platform === 'win32') run('cmd', ['/c', 'npm', ...args], stdio);
  else run('npm', args, stdio);
}

export function node(...args) {
  run(process.execPath, args, 'inherit');
}

export function fail(message) {
  console.error(message);
  process.exit(1);
}

function run(command, args, stdio) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

function isInstalled() {
  // npm writes this file last, so an install that was cut off has none.
  if (!existsSync(join(root, 'node_modules/.package-lock.json'))) return false;
  return Object.entries(readJson('package-lock.json').packages).every(([path, { version, optional }]) => {
    const installed = readJson(join(path, 'package.json'));
    return path === '' || (installed ? installed.version === version : optional);
  });
}

export function readJson(path) {
  const file = join(root, path);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}
