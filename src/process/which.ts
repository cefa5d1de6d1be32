import which from 'which';

/** Where `command` is on the `PATH` of `env`. */
export function findProgram(command: string, env: Record<string, string | undefined>): string | undefined {
  return which.sync(command, { path: env.PATH ?? env.Path, pathExt: env.PATHEXT, nothrow: true }) ?? undefined;
}
