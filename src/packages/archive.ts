import { gunzipSync, gzipSync } from 'node:zlib';
import { Header, Parser, Pax, type ReadEntry } from 'tar';
import { CairnError, hasCode, toErrorData } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import { isPortablePath } from '../formats/package/names.ts';
import type { Contents } from '../formats/package/sums.ts';

export const MAX_TARBALL_BYTES = 50 * 2 ** 20;
const MAX_CONTENT_BYTES = 200 * 2 ** 20;
const MAX_FILES = 20_000;

const BLOCK = 512;
/** A file may have a header, a longer one for its path, padding, and a folder of its own. */
const MAX_TAR_BYTES = MAX_CONTENT_BYTES + MAX_FILES * 8 * BLOCK;
/** npm's. Some tools take a time of zero for none. */
const FIXED_TIME = new Date('1985-10-26T08:15:00Z');
const GZIP_SYSTEM = { offset: 9, unknown: 0xff };

/** The same contents give the same bytes: nothing is said of times, owners or this system. */
export function toTarball(contents: Contents): Buffer {
  checkPaths([...contents.keys()]);
  const blocks = [...contents.keys()].sort().flatMap((name) => {
    const { data, executable } = contents.get(name)!;
    const path = `package/${name}`;
    const mode = executable ? 0o755 : 0o644;
    const header = new Header({ path, mode, size: data.length, mtime: FIXED_TIME, type: 'File' });
    const longPath = header.encode() ? [new Pax({ path }).encode()] : [];
    return [...longPath, header.block!, data, Buffer.alloc(-data.length & (BLOCK - 1))];
  });
  const tarball = gzipSync(Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK)]));
  tarball[GZIP_SYSTEM.offset] = GZIP_SYSTEM.unknown;
  if (tarball.length > MAX_TARBALL_BYTES) throw tarballTooLarge();
  return tarball;
}

/** In memory, so that nothing is written before all of it has been checked. */
export function fromTarball(tarball: Buffer): Contents {
  const tar = unzip(tarball);
  // The parser would unpack a second layer, with no limit.
  if (tar[0] === 0x1f) throw damaged('it is compressed twice');
  const files: { path: string; chunks: Buffer[]; executable: boolean }[] = [];
  let bytes = 0;
  const take = (entry: ReadEntry) => {
    if (entry.type === 'Directory') return void entry.resume();
    if (entry.type !== 'File' && entry.type !== 'OldFile') throw unsafe(entry.path, 'is a link or a device');
    checkSize(files.length + 1, (bytes += entry.size));
    const chunks: Buffer[] = [];
    files.push({ path: entry.path, chunks, executable: Boolean((entry.mode ?? 0) & 0o100) });
    entry.on('data', (chunk) => chunks.push(chunk));
  };
  new Parser({ strict: true, brotli: false, zstd: false, onReadEntry: take })
    .on('ignoredEntry', ({ path }: ReadEntry) => {
      throw unsafe(path, 'is no ordinary file');
    })
    .on('error', (error: Error) => {
      throw damaged(error.message);
    })
    .end(tar);

  const top = `${files[0]?.path.split('/')[0]}/`;
  const stray = files.find(({ path }) => !path.startsWith(top) || top === '/' || top === '../');
  if (stray) throw unsafe(stray.path, "lies outside the package's folder");
  checkPaths(files.map(({ path }) => path.slice(top.length)));
  return new Map(
    files.map(({ path, chunks, executable }) => [path.slice(top.length), { data: Buffer.concat(chunks), executable }]),
  );
}

export function checkSize(files: number, bytes: number): void {
  if (files > MAX_FILES) throw tooLarge(`${MAX_FILES.toLocaleString('en')} files`);
  if (bytes > MAX_CONTENT_BYTES) throw tooLarge(`${MAX_CONTENT_BYTES / 2 ** 20} MB when unpacked`);
}

export function tarballTooLarge(): CairnError {
  return tooLarge(`${MAX_TARBALL_BYTES / 2 ** 20} MB as a tarball`);
}

/** No two may be one file on any system, and no file may be the folder of another. */
export function checkPaths(paths: string[]): void {
  const fold = (path: string) => path.normalize().toLowerCase();
  const taken = new Set<string>();
  for (const path of paths) {
    if (path.split('/').includes('..')) throw unsafe(path, "lies outside the package's folder");
    if (!isPortablePath(path)) throw unsafe(path, 'is no safe name on every system');
    if (taken.has(fold(path))) throw unsafe(path, 'is there twice, if letter case is set aside');
    taken.add(fold(path));
  }
  for (const path of paths) {
    for (let end = path.indexOf('/'); end !== -1; end = path.indexOf('/', end + 1))
      if (taken.has(fold(path.slice(0, end)))) throw unsafe(path.slice(0, end), 'is both a file and a folder');
  }
}

export function damaged(reason: string): CairnError {
  return new CairnError('PACKAGE_DAMAGED', `The package is damaged: ${reason}.`, {
    hint: 'Nothing was written. Fetch it again, or ask its author to make it anew with `cairn pack`.',
  });
}

function unzip(tarball: Buffer): Buffer {
  if (tarball.length > MAX_TARBALL_BYTES) throw tarballTooLarge();
  try {
    return gunzipSync(tarball, { maxOutputLength: MAX_TAR_BYTES });
  } catch (error) {
    if (hasCode(error, 'ERR_BUFFER_TOO_LARGE')) checkSize(0, Infinity);
    throw damaged(`it is no whole gzip file (${toErrorData(error).message})`);
  }
}

function tooLarge(limit: string): CairnError {
  return new CairnError('PACKAGE_TOO_LARGE', `The package is over the limit of ${limit}.`, {
    hint: 'Nothing was written. Its author can leave files out with .npmignore, or `files` in package.json.',
  });
}

function unsafe(path: string, problem: string): CairnError {
  return new CairnError('PACKAGE_UNSAFE', `In the package, "${excerpt(path, 200)}" ${problem}.`, {
    hint: 'Nothing was written. A package holds only ordinary files, under names that every system can store.',
  });
}
