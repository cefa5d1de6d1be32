import { createHash } from 'node:crypto';
import { closeSync, lstatSync, openSync, readdirSync, readlinkSync, readSync, statSync } from 'node:fs';
import { resolve } from 'node:path';

export type FileHashes = Record<string, string | null>;

/** File times are too coarse to show a second write that comes this soon after the first. */
const SETTLED_MS = 2_000;
const CHUNK_BYTES = 1024 * 1024;

const known = new Map<string, { stamp: string; hash: string }>();

export function hashFiles(root: string, paths: readonly string[]): FileHashes {
  return Object.fromEntries(paths.map((path) => [path, hashPath(resolve(root, path))]));
}

export function changedFiles(root: string, hashes: FileHashes): string[] {
  return Object.keys(hashes).filter((path) => hashPath(resolve(root, path)) !== hashes[path]);
}

/** The SHA-256 of a file's exact bytes, or of all the files in a folder. `null` if there is no such thing. */
function hashPath(path: string, isInside = false): string | null {
  // Following a link inside a folder could lead in a circle.
  if (isInside && lstatSync(path).isSymbolicLink()) return readlinkSync(path);
  const stat = statSync(path, { throwIfNoEntry: false });
  if (stat?.isDirectory()) {
    const names = readdirSync(path).filter((name) => name !== '.git' && name !== '.cairn');
    return createHash('sha256')
      .update(JSON.stringify(names.sort().map((name) => [name, hashPath(resolve(path, name), true)])))
      .digest('hex');
  }
  return fingerprintOf(path, stat)?.hash ?? null;
}

/** A file's hash, and a stamp that changes with every write. */
export function fingerprintOf(path: string, stat = statSync(path, { throwIfNoEntry: false })) {
  if (!stat?.isFile()) return undefined;
  const stamp = `${stat.ino} ${stat.size} ${stat.ctimeMs}`;
  if (known.get(path)?.stamp === stamp) return known.get(path);
  const fingerprint = { stamp, hash: hashBytes(path, stat.size) };
  if (Date.now() - stat.ctimeMs > SETTLED_MS) known.set(path, fingerprint);
  return fingerprint;
}

function hashBytes(file: string, size: number): string {
  const hash = createHash('sha256');
  const chunk = Buffer.allocUnsafe(Math.min(size + 1, CHUNK_BYTES));
  const descriptor = openSync(file, 'r');
  try {
    for (let length; (length = readSync(descriptor, chunk)) > 0;) hash.update(chunk.subarray(0, length));
  } finally {
    closeSync(descriptor);
  }
  return hash.digest('hex');
}
