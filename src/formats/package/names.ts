import { basename } from 'node:path';
import { packageDirOf } from '../../workspace/shipped.ts';

export const PACKAGE_NAME = /^(?=.{1,128}$)(?:@[a-z\d][a-z\d._-]*\/)?[a-z\d][a-z\d._-]*$/;
/** Without build metadata, which npm drops. */
export const PACKAGE_VERSION =
  /^(?=.{5,64}$)(?:(?:0|[1-9]\d*)\.){2}(?:0|[1-9]\d*)(?:-[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*)?$/;

const FOLDER_NAME = /^(.+)@(.+)_([\da-f]{32})$/;
const MAX_PATH_BYTES = 512;
/** What some system would read as another place, a device or a repository. */
const UNSAFE_PART = /^$|[. ]$|[\\:\p{Cc}]|^(?:\.git|git~1)$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/iu;

export interface Identity {
  name: string;
  version: string;
  hash: string;
}

/** A run stores this name as part of its file's path, and is thereby pinned to the hash. */
export function folderName({ name, version, hash }: Identity): string {
  return `${name.replace('/', '+')}@${version}_${hash.slice(0, 32)}`;
}

/** Its `hash` is the first half of the whole. */
export function fromFolderName(folder: string): Identity | undefined {
  const [, name, version, hash] = FOLDER_NAME.exec(folder) ?? [];
  return name === undefined ? undefined : { name: name.replace('+', '/'), version: version!, hash: hash! };
}

/** What starts new runs keeps the name, so that they follow an update. */
export function packageNameOf(file: string): string | undefined {
  return fromFolderName(basename(packageDirOf(file) ?? ''))?.name;
}

/** Whether it names a file inside a folder, and the same one on every system. */
export function isPortablePath(path: string): boolean {
  const isSafe = (part: string) => !UNSAFE_PART.test(part) && Buffer.byteLength(part) <= 255;
  return Buffer.byteLength(path) <= MAX_PATH_BYTES && path.split('/').every(isSafe);
}
