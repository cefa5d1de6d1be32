import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import { CairnError } from '../core/errors.ts';
import type { Environment } from '../core/project.ts';
import { runProcess } from '../process/run.ts';
import { explainStartError } from '../process/start-errors.ts';
import { diskFull, isDiskFull } from './disk.ts';

export interface GitOptions {
  cwd: string;
  env: Environment;
  stdin?: string;
  /** The exit codes that are answers, not failures. */
  accept?: number[];
  /**
   * It takes a lock in the user's repository. Killing it would leave that lock behind, so it alone is left to finish
   * its moment of work if Cairn dies, and it waits its turn if another git has the lock.
   */
  locks?: boolean;
}

const SILENCE_MS = 10 * 60_000;
const LOCK_TRIES = 30;
/** The last three come of meeting a worktree that another git is making or removing. */
const CONTENTION =
  /\.lock'|failed to read .*commondir|Invalid path .*worktrees|could not create directory of .*worktrees/;
const NO_SPACE = /No space left on device|Out of diskspace|Disk quota exceeded/;
/** These start no hook, filter or fetch, and end at once. Supervising one would cost more than it does. */
const BRIEF = new Set(['rev-parse', 'commit-tree', 'var', 'branch', 'check-ignore', 'for-each-ref']);
const LOCATION = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY)$/;

export async function git(args: string[], options: GitOptions): Promise<{ stdout: string; exitCode: number }> {
  const { accept = [0], locks } = options;
  const run = locks || BRIEF.has(args[0]!) ? runDirectly : runSupervised;
  for (let tries = 1; ; tries++) {
    const { exitCode, stdout, stderr } = await run(args, {
      ...options,
      env: { ...options.env, LC_ALL: 'C' },
    });
    const failure = () =>
      new CairnError('GIT_FAILED', `git ${args.join(' ').slice(0, 200)} failed: ${stderr.trim()}`, {
        details: { stderr },
      });
    const isAnswer = exitCode !== null && accept.includes(exitCode);
    // An exit code that is an answer may hide it too: `git add --ignore-errors` skips the files that it cannot store.
    if (exitCode !== 0 && (NO_SPACE.test(stderr) || (!isAnswer && isDiskFull(options.cwd))))
      throw diskFull(options.cwd, failure());
    if (locks && exitCode !== 0 && CONTENTION.test(stderr) && tries < LOCK_TRIES)
      await pause(Math.random() * 20 * tries);
    else if (isAnswer) return { stdout: stdout.replace(/\n$/, ''), exitCode };
    else throw failure();
  }
}

/** Inside a git hook these name the hook's repository, and would send a worktree's commands there. */
export function withoutLocation(env: GitOptions['env']): GitOptions['env'] {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATION.test(name)));
}

async function runSupervised(args: string[], { cwd, env, stdin }: GitOptions) {
  let stdout = '';
  let stderr = '';
  const { exitCode } = await runProcess({
    command: 'git',
    args,
    cwd,
    env,
    stdin,
    signal: new AbortController().signal,
    silenceMs: SILENCE_MS,
    onStdout: (piece) => (stdout += piece),
    onStderr: (piece) => (stderr += piece),
  });
  return { exitCode, stdout, stderr };
}

async function runDirectly(args: string[], { cwd, env, stdin }: GitOptions) {
  // A hook could take any time, or leave a process behind.
  const quiet = ['-c', 'core.hooksPath=/dev/null', '-c', 'maintenance.auto=false', '-c', 'gc.auto=0'];
  const child = spawn('git', [...quiet, ...args], {
    cwd,
    env,
    detached: true,
    windowsHide: true,
  });
  // A git that has failed reads no more, and its exit code tells.
  child.stdin.on('error', () => {}).end(stdin);
  const exited = once(child, 'exit').catch((error) => {
    throw explainStartError(error, { command: 'git', args, cwd, env });
  });
  const [stdout, stderr, [exitCode]] = await Promise.all([text(child.stdout), text(child.stderr), exited]);
  return { exitCode: exitCode as number | null, stdout, stderr };
}
