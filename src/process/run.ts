import { PassThrough, type Writable } from 'node:stream';
import { CairnError } from '../core/errors.ts';

export interface ProcessOptions {
  command: string;
  args: readonly string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Record<string, string | undefined>;
  /** Written and then closed. */
  stdin?: string;
  signal: AbortSignal;
  /** How long it may print nothing before it is ended with `STALLED`. */
  silenceMs?: number;
  /** Each gets decoded text. If one throws, the process is ended and the call rejects with that error. */
  onStdout(text: string): void;
  onStderr(text: string): void;
}

export interface Exit {
  exitCode: number | null;
  signal: NodeJS.Signals | null;
}

export interface StartedProcess {
  /** Writes after the program has closed its input are dropped. */
  stdin: Writable;
  exited: Promise<Exit>;
}

/**
 * Runs a program with no shell, and settles only once it and all of its descendants are gone.
 * Rejects with the signal's reason, `COMMAND_NOT_FOUND` or `STALLED`.
 */
export function runProcess({ stdin, ...options }: ProcessOptions): Promise<Exit> {
  const started = startProcess(options);
  started.stdin.end(stdin);
  return started.exited;
}

/** The two-way form of `runProcess`. It never throws: every failure is a rejection of `exited`. */
export function startProcess(options: Omit<ProcessOptions, 'stdin'>): StartedProcess {
  const stdin = new PassThrough();
  return { stdin, exited: supervise(options, stdin) };
}

async function supervise(options: Omit<ProcessOptions, 'stdin'>, stdin: PassThrough): Promise<Exit> {
  const { command, args, cwd, env, signal, silenceMs } = options;
  const { default: spawn } = await import('cross-spawn');
  signal.throwIfAborted();
  const child = spawn(command, args, { cwd, env, detached: true });
  const failures: unknown[] = [];
  const kill = () => {
    try {
      process.kill(-child.pid!, 'SIGKILL');
    } catch {
      // Already gone.
    }
  };
  const fail = (error: unknown) => {
    failures.push(error);
    kill();
  };
  const abort = () => fail(signal.reason);
  const silence = silenceMs
    ? setTimeout(() => fail(new CairnError('STALLED', `${command} printed nothing`)), silenceMs)
    : undefined;
  const deliver = (to: (text: string) => void) => (text: string) => {
    silence?.refresh();
    try {
      to(text);
    } catch (error) {
      fail(error);
    }
  };
  signal.addEventListener('abort', abort);
  child.on('error', () => fail(new CairnError('COMMAND_NOT_FOUND', `${command} was not found`)));
  child.on('exit', kill);
  stdin.pipe(child.stdin!).on('error', () => stdin.resume());
  child.stdout!.setEncoding('utf8').on('data', deliver(options.onStdout));
  child.stderr!.setEncoding('utf8').on('data', deliver(options.onStderr));
  await new Promise((resolve) => child.on('close', resolve));
  clearTimeout(silence);
  signal.removeEventListener('abort', abort);
  if (failures.length > 0) throw failures[0];
  return { exitCode: child.exitCode, signal: child.signalCode };
}
