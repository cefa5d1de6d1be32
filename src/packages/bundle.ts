import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CairnError } from '../core/errors.ts';
import { readJson } from '../formats/json.ts';
import { isFile } from '../workspace/text-file.ts';
import type { Collector } from './collector.ts';
import { authorsFilter, type Filter } from './filter.ts';

/**
 * Copies the npm dependencies in, as they are installed, with all of theirs. They are then hashed with the rest, and
 * pulling resolves and builds nothing. Gives the version of each that was asked for.
 */
export function bundle(names: string[], dir: string, root: string, collector: Collector): Record<string, string> {
  /** The folder on disk of each library, by its place in the package. */
  const placed = new Map<string, string>();
  const queue = names.map((name) => ({ name, from: dir, at: '', isOptional: false }));
  const versions: Record<string, string> = {};
  for (const { name, from, at, isOptional } of queue) {
    const source = name === 'cairnflow' ? undefined : findLibrary(name, from);
    if (!source && (isOptional || isCairns(name))) continue;
    if (!source) {
      throw new CairnError('LOAD_FAILED', `The dependency ${name} of ${from} is not installed.`, {
        hint: 'Run `npm install`, and pack again.',
      });
    }
    const visible = placesFor(name, at).find((place) => placed.has(place));
    if (visible && placed.get(visible) === source) continue;
    const place = `${visible ? at : ''}node_modules/${name}/`;
    placed.set(place, source);
    // A link to a folder of the author's was never published, and holds all that lies around in it.
    const isLinked = !/[\\/]node_modules[\\/]/.test(source);
    collector.addFolder(source, place, isLinked ? { skips: linkedFilter(source, root) } : { isOwn: false });

    const file = join(source, 'package.json');
    const { version, dependencies, optionalDependencies, peerDependencies } = Object(readJson(file));
    if (at === '') versions[name] = String(version);
    for (const each of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
      const isNeeded = each in Object(dependencies) && !(each in Object(optionalDependencies));
      queue.push({ name: each, from: source, at: place, isOptional: !isNeeded });
    }
  }
  return versions;
}

/** Cairn answers these imports itself. */
export function isCairns(name: string): boolean {
  return name === 'cairnflow' || name === 'zod';
}

function linkedFilter(dir: string, root: string): Filter {
  const { files, main = 'index.js' } = Object(readJson(join(dir, 'package.json')));
  const isLeftOut = authorsFilter(dir, root, Array.isArray(files) ? [...files.map(String), 'package.json'] : undefined);
  const entry = join(dir, String(main));
  if (!isFile(entry) || !isLeftOut(entry)) return isLeftOut;
  throw new CairnError('INVALID_PACKAGE', `The library in ${dir} would be packed without ${main}, which is ignored.`, {
    hint: 'List what it needs under `files` in its package.json.',
  });
}

function findLibrary(name: string, from: string): string | undefined {
  const dir = join(from, 'node_modules', name);
  if (isFile(join(dir, 'package.json'))) return realpathSync(dir);
  return from === dirname(from) ? undefined : findLibrary(name, dirname(from));
}

/** Where Node would look from `at`, nearest first. */
function placesFor(name: string, at: string): string[] {
  const above = [...at.matchAll(/node_modules\//g)].map(({ index }) => at.slice(0, index)).reverse();
  return [at, ...above].map((prefix) => `${prefix}node_modules/${name}/`);
}
