import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const modules = join(import.meta.dirname, 'node_modules');

export const pinnedNode = join(modules, 'node', 'bin', process.platform === 'win32' ? 'node.exe' : 'node');

export const { dependencies: pinnedVersions } = readManifest(import.meta.dirname);

/** Installs the peers and their Node, unless each is there at its pinned version. */
export function installPeers() {
  if (!existsSync(pinnedNode) || !Object.entries(pinnedVersions).every(isInstalled)) install();
  // openworkflow loads this if it can, and would find the checkout's own copy. An empty folder ends that search.
  mkdirSync(join(modules, '@opentelemetry', 'api'), { recursive: true });
}

function install() {
  console.error('Installing the peers in bench/node_modules');
  execSync('npm ci --no-audit --no-fund --loglevel=error', {
    cwd: import.meta.dirname,
    stdio: ['ignore', process.stderr, process.stderr],
  });
}

function isInstalled([name, version]) {
  const dir = join(modules, name);
  return existsSync(join(dir, 'package.json')) && readManifest(dir).version === version;
}

function readManifest(dir) {
  return JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
}
