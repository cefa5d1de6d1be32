import { delimiter } from 'node:path';
import which from 'which';
import type { Environment } from '../core/project.ts';

/** Where `command` is on the `PATH` of `env`. */
export function findProgram(command: string, env: Environment): string | undefined {
  // Given no path, the library would search our own.
  const path = env.PATH || env.Path || ['/usr/bin', '/bin'].join(delimiter);
  return which.sync(command, { path, pathExt: env.PATHEXT, nothrow: true }) ?? undefined;
}
