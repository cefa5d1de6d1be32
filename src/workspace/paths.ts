import { isAbsolute, relative, sep } from 'node:path';

/** The way from a folder to a file, with `/` on every system. */
export function portablePath(dir: string, file: string): string {
  return relative(dir, file).replaceAll('\\', '/');
}

/** The way to a file that lies in a folder, with `/` on every system. Links are not followed. */
export function pathWithin(dir: string, file: string): string | undefined {
  const parts = relative(dir, file).split(sep);
  return parts[0] === '..' || isAbsolute(parts.join(sep)) ? undefined : parts.join('/');
}
