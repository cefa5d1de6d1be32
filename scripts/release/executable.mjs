// The executable is a shell script followed by an archive of this Node, the package and its dependencies.
// Node's own single executable cannot start a script or take Node's flags, and Cairn starts several such processes.
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { create } from 'tar';
import { globSync } from 'tinyglobby';
import { fail, readJson, root } from '../setup.mjs';

const PLATFORM = `${process.platform}-${process.arch}`;

/** What no running program reads: types, source maps, and the addon's source and its builds for other systems. */
const UNUSED = ['**/*.{map,d.ts,d.mts,d.cts}', `prebuilds/!(${PLATFORM})/**`, 'src/**/*.{c,cpp,h}'];

/** Writes the executable into `dir`, from what is in dist/ and node_modules/, and gives its path. */
export async function buildExecutable(dir) {
  requirePortableNode();
  const stage = mkdtempSync(join(tmpdir(), 'cairn-executable-'));
  try {
    const sources = contents();
    const digest = createHash('sha256');
    for (const [name, source] of sources) {
      cpSync(source, join(stage, name), { dereference: true });
      digest.update(`${name}\0`).update(readFileSync(source));
    }
    // Named by its content, so that two builds of one version never share a folder.
    const release = `${readJson('package.json').version}-${digest.digest('hex').slice(0, 16)}`;
    const options = { cwd: stage, prefix: release, gzip: true, portable: true, mtime: new Date('2000-01-01') };
    const archive = await buffer(create(options, [...sources.keys()]));

    const file = join(dir, `cairn-${PLATFORM}`);
    mkdirSync(dir, { recursive: true });
    writeFileSync(`${file}.part`, Buffer.concat([Buffer.from(launcher(release)), archive]), { mode: 0o755 });
    renameSync(`${file}.part`, file);
    return file;
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

function requirePortableNode() {
  if (process.platform === 'win32') fail('The executable needs a POSIX shell. On Windows, install the npm package.');
  const isShared = ([name, value]) => /^node_shared(_|$)/.test(name) && value === true;
  if (Object.entries(process.config.variables).some(isShared)) {
    fail(`${process.execPath} needs libraries of this machine. Run this on a build of Node from its makers.`);
  }
}

/** Each name in the archive, with the file that it is a copy of. */
function contents() {
  const own = globSync([...readJson('package.json').files, 'package.json', 'README.md', 'LICENSE'], {
    cwd: root,
    dot: true,
  });
  const dependencies = Object.entries(readJson('package-lock.json').packages)
    .filter(([path, { dev, devOptional }]) => path !== '' && !dev && !devOptional)
    .flatMap(([path]) =>
      globSync('**', { cwd: join(root, path), dot: true, ignore: ['node_modules', ...UNUSED] }).map((file) =>
        join(path, file),
      ),
    );
  return new Map([
    ['bin/node', process.execPath],
    ['LICENSE.node', nodeLicense()],
    ...[...own, ...dependencies].toSorted().map((path) => [join('cairnflow', path), join(root, path)]),
  ]);
}

function nodeLicense() {
  const places = ['LICENSE', 'share/doc/nodejs/LICENSE'].map((path) => join(dirname(process.execPath), '..', path));
  return places.find(existsSync) ?? fail(`Node's licence must go with it, and is not at ${places.join(' or ')}.`);
}

function launcher(release) {
  const script = readFileSync(join(import.meta.dirname, 'launcher.sh'), 'utf8');
  const values = { RELEASE: release, PLATFORM, ARCHIVE_LINE: script.split('\n').length };
  return script.replace(/@([A-Z_]+)@/g, (_match, name) => values[name]);
}
