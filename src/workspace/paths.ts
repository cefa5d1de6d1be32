import { relative, sep } from 'node:path';
import { isWithin } from '../process/sandbox/paths.ts';

/** The way from a folder to a file, with `/` on every system. */
export function portablePath(dir: string, file: string): string {
  return relative(dir, file).replaceAll('\\', '/');
}

/** The way to a file that lies in a folder, with `/` on every system. Links are not followed. */
export function pathWithin(dir: string, file: string): string | undefined {
  return isWithin(file, dir) ? relative(dir, file).replaceAll(sep, '/') : undefined;
}
