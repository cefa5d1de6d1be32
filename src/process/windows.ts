import { once } from 'node:events';
import { join } from 'node:path';
import spawn from 'cross-spawn';
import type { Family, Program } from './types.ts';

/** Windows has no polite signal, and `taskkill` finds descendants only while the program itself is alive. */
export async function startOnWindows({ command, args, cwd, env }: Program): Promise<Family> {
  // Not detached: Node then puts it in a job that dies with Cairn, and a hidden console keeps Ctrl-C from it.
  const child = spawn(command, args, { cwd, env, windowsHide: true });
  await once(child, 'spawn');
  const exit = once(child, 'exit').then(([exitCode, signal]) => ({ exitCode, signal }));
  const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  let killing: Promise<unknown> | undefined;
  return {
    child,
    exit,
    gone: exit.then(() => killing),
    async terminate() {
      killing = once(
        spawn(taskkill, ['/pid', `${child.pid}`, '/t', '/f'], { stdio: 'ignore', windowsHide: true }),
        'exit',
      );
      await killing;
    },
    async kill() {
      await killing?.catch(() => {});
      child.kill();
    },
  };
}
