import { setMaxListeners } from 'node:events';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { CairnError } from '../core/errors.ts';
import { canKeep, startKept } from './keeper.ts';
import { watchSilence } from './silence.ts';
import { explainStartError, refuseNul } from './start-errors.ts';
import { startTracked } from './tracked.ts';
import type { Exit, Family, Program, SuperviseOptions } from './types.ts';
import { startOnWindows } from './windows.ts';

/** Lets a helper such as `tee` pass on the last output of a program that has ended. */
const LINGER_MS = 100;
const GRACE_MS = 1000;
const KILL_LIMIT_MS = 10_000;
const DRAIN_MS = 200;

export async function supervise(options: SuperviseOptions, stdin: Readable): Promise<Exit> {
  const { command, signal } = options;
  signal.throwIfAborted();
  refuseNul(options);
  const family = await start(options).catch((error) => {
    throw explainStartError(error, options);
  });
  if (family.tree) options.onStart?.(family.tree, family.child.pid!);

  const failures: unknown[] = [];
  let stop: () => void;
  const stopped = new Promise<void>((resolve) => (stop = resolve));
  const fail = (error: unknown) => {
    failures.push(error);
    stop();
  };
  const abort = () => fail(signal.reason);
  setMaxListeners(0, signal);
  signal.addEventListener('abort', abort);
  if (signal.aborted) abort();
  const silence = watchSilence(options, fail);

  const read = (stream: Readable, deliver: (text: string) => void) =>
    stream
      .setEncoding('utf8')
      .on('error', fail)
      .on('data', function onText(text: string) {
        silence.reset();
        try {
          deliver(text);
        } catch (error) {
          stream.off('data', onText).resume();
          fail(error);
        }
      });
  const outputs = [read(family.child.stdout!, options.onStdout), read(family.child.stderr!, options.onStderr)];
  // A program is free to stop reading its input.
  stdin.pipe(family.child.stdin!).on('error', () => stdin.resume());

  await Promise.race([stopped, family.exit.catch((error) => fail(explainStartError(error, options)))]);
  // From here on the outcome is known: a late abort must not discard work that was finished.
  signal.removeEventListener('abort', abort);
  silence.stop();

  const ended = await end(family, failures.length > 0 ? 0 : LINGER_MS);
  // A process that is no descendant may have been handed a pipe, and may never close it.
  await settlesWithin(Promise.allSettled(outputs.map((stream) => finished(stream))), DRAIN_MS);
  for (const stream of family.child.stdio) stream?.destroy();
  family.child.unref();

  if (!ended) {
    throw new CairnError('PROCESS_SURVIVED', `${command} left a process that cannot be killed`, {
      hint: 'It runs as another user or is stuck on a disk. Find it with `ps` and end it before you resume.',
      cause: failures[0],
    });
  }
  if (failures.length > 0) throw failures[0];
  return family.exit;
}

function start(program: Program): Promise<Family> {
  if (process.platform === 'win32') return startOnWindows(program);
  return canKeep() ? startKept(program) : startTracked(program);
}

/** Waits, asks, then forces. Tells whether everything is gone. */
export async function end(family: Pick<Family, 'gone' | 'terminate' | 'kill'>, lingerMs: number): Promise<boolean> {
  if (await settlesWithin(family.gone, lingerMs)) return true;
  // Whatever goes wrong with a signal, the verdict is whether the family is gone.
  family.terminate().catch(() => {});
  if (await settlesWithin(family.gone, GRACE_MS)) return true;
  family.kill().catch(() => {});
  return settlesWithin(family.gone, KILL_LIMIT_MS);
}

export function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    // Timers fire before pending I/O is read, so after a blocked event loop the I/O gets one more turn.
    const timer = setTimeout(() => setImmediate(resolve, false), ms);
    const settle = () => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settle, settle);
  });
}
