import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CairnError, describeValue } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { PACKAGES_FOLDER } from '../../workspace/shipped.ts';
import { readText } from '../../workspace/text-file.ts';
import { parseJson } from '../json.ts';
import { folderName, isPortablePath, PACKAGE_NAME, PACKAGE_VERSION } from './names.ts';

export const LOCK_FILE = 'cairn.lock.json';
export const LOCK_FORMAT = 1;

export interface Locked {
  version: string;
  /** The SHA-256 of its list of hashes, and so of all its files. */
  hash: string;
  /** The entry file. */
  workflow: string;
  /** What was asked for, which `update` asks for again. */
  from: string;
  registry?: string;
  commit?: string;
  /** The hash of each other version that the project has had. */
  earlier?: Record<string, string>;
}

export type Lock = Map<string, Locked>;

const isText = (pattern: RegExp) => (value: unknown) => typeof value === 'string' && pattern.test(value);
const isHash = isText(/^[\da-f]{64}$/);

// Every run reads the lock file, and a validator would take longer to load than a short run does.
const FIELDS: Record<keyof Locked, (value: unknown) => boolean> = {
  version: isText(PACKAGE_VERSION),
  hash: isHash,
  workflow: (value) => typeof value === 'string' && isPortablePath(value),
  from: isText(/\S/),
  registry: (value) => value === undefined || isText(/^https?:\/\//)(value),
  commit: (value) => value === undefined || isText(/^[\da-f]{40,64}$/)(value),
  earlier: (value = {}) => isRecord(value) && Object.values(value).every(isHash),
};

export function readLock(root: string): Lock {
  const file = join(root, LOCK_FILE);
  if (!existsSync(file)) return new Map();
  const refuse = (problem: string, hint = 'Restore it from git, or delete it and pull the packages again.') =>
    new CairnError('INVALID_LOCK', `${LOCK_FILE} ${problem}.`, { place: file, hint });
  const text = readText(file);
  if (/^<{7} /m.test(text)) throw refuse('has a merge conflict', 'Keep one side of each, and run `cairn pull`.');
  const { format, packages } = Object(parseJson(text, file));
  if (typeof format === 'number' && format > LOCK_FORMAT)
    throw refuse(`has format ${format}, and this Cairn reads ${LOCK_FORMAT}`, 'Upgrade Cairn.');
  if (format !== LOCK_FORMAT || !isRecord(packages)) throw refuse(`must have "format": ${LOCK_FORMAT} and "packages"`);

  for (const [name, entry] of Object.entries(packages)) {
    if (!PACKAGE_NAME.test(name)) throw refuse(`names "${name}", which is no package`);
    for (const [field, fits] of Object.entries(FIELDS)) {
      const value: unknown = Object(entry)[field];
      if (!fits(value)) throw refuse(`has a bad "${field}" for ${name}: ${describeValue(value)}`);
    }
  }
  return new Map(Object.entries(packages as Record<string, Locked>));
}

/** From the project's root. Each content has a folder of its own, so an upgrade takes nothing from under a run. */
export function installedDir(name: string, { version, hash }: Pick<Locked, 'version' | 'hash'>): string {
  return `${PACKAGES_FOLDER}/${folderName({ name, version, hash })}`;
}

/** The entry file of each package, from the project's root. */
export function lockedEntries(root: string): Record<string, string> {
  return Object.fromEntries(
    [...readLock(root)].map(([name, it]) => [name, `${installedDir(name, it)}/${it.workflow}`]),
  );
}
