import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';

const PREFIX = 'cairnflow:';

/** In a project's root, it holds the workflow packages that were pulled. */
export const PACKAGES_FOLDER = '.cairn-packages';

let packageDir: string | undefined;

/** A file or folder of Cairn's own package. */
export function shipped(...path: string[]): string {
  packageDir ??= dirname(createRequire(import.meta.url).resolve('cairnflow/package.json'));
  return join(packageDir, ...path);
}

export function ownVersion(): string {
  return createRequire(import.meta.url)('cairnflow/package.json').version;
}

/** The name under which a built-in's file is stored. Unlike its path, it holds wherever the package is installed. */
export function builtInName(path: string): string | undefined {
  const dir = dirname(path);
  return basename(dir) === 'workflows' && dir === shipped('workflows') ? PREFIX + basename(path) : undefined;
}

export function isBuiltInName(name: string | undefined): boolean {
  return name?.startsWith(PREFIX) === true;
}

/** Where the workflow file that a run stores as `name` is now. */
export function sourcePath(root: string, name: string): string {
  return isBuiltInName(name) ? shipped('workflows', name.slice(PREFIX.length)) : resolve(root, name);
}

/** The folder of the pulled package that a file belongs to. */
export function packageDirOf(file: string): string | undefined {
  return /^(?:.*[\\/])?\.cairn-packages[\\/][^\\/]+(?=[\\/])/s.exec(file)?.[0];
}

/** Where to look for a skill or a profile: beside each of these workflow files, in its package, and in the root. */
export function foldersBeside(root: string, files: readonly (string | undefined)[]): string[] {
  const paths = files.flatMap((file) => (file ? sourcePath(root, file) : []));
  return [...new Set([...paths.flatMap((path) => [dirname(path), packageDirOf(path) ?? dirname(path)]), root])];
}
