import { once } from 'node:events';
import { createRequire } from 'node:module';
import type { Writable } from 'node:stream';
import spawn from 'cross-spawn';
import { readProcessTable } from './table.ts';
import { ProcessTree } from './tree.ts';
import type { Family, Program } from './types.ts';

const TRACK_MS = 500;

const trees = new Set<ProcessTree>();
let tracker: NodeJS.Timeout | undefined;
let watchdog: Writable | undefined;

/** Where there is no keeper: follows descendants in the process table, and tells a watchdog whom to kill if we die. */
export async function startTracked({ command, args, cwd, env }: Program): Promise<Family> {
  watchdog ??= startWatchdog();
  const child = spawn(command, args, { cwd, env, detached: true });
  if (child.pid === undefined) throw (await once(child, 'error'))[0];

  const tree = ProcessTree.of(child.pid);
  trees.add(tree);
  tracker ??= setInterval(track, TRACK_MS).unref();
  tellWatchdog();

  const exit = once(child, 'exit').then(([exitCode, signal]) => ({ exitCode, signal }));
  const gone = exit.then(async () => {
    tree.noteReaped(child.pid!);
    await tree.gone();
    trees.delete(tree);
    tellWatchdog();
  });
  return {
    child,
    tree,
    exit,
    gone,
    terminate: () => tree.terminate().finally(tellWatchdog),
    kill: () => tree.kill(),
  };
}

function track(): void {
  if (trees.size === 0) {
    clearInterval(tracker);
    tracker = undefined;
    return;
  }
  try {
    const table = readProcessTable();
    for (const tree of trees) tree.refresh(table);
    watchdog ??= startWatchdog();
    tellWatchdog();
  } catch {
    // The machine is short of files or processes just now, and the next look makes up for this one.
  }
}

function tellWatchdog(): void {
  watchdog?.write(`${JSON.stringify([...trees].flatMap((tree) => tree.members))}\n`);
}

function startWatchdog(): Writable | undefined {
  const script = createRequire(import.meta.url).resolve('#dist/watchdog');
  const child = spawn(process.execPath, [script], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const forget = () => (watchdog = undefined);
  child.on('error', forget).on('exit', forget).unref();
  return child.stdin?.on('error', () => {});
}
