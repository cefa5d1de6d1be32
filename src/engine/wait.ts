import { MAX_TIMER_MS } from '../core/duration.ts';
import type { Decision, Wait } from '../core/events.ts';
import { digest } from '../core/key.ts';
import type { Task } from './task.ts';

export interface WaitRequest extends Partial<Omit<Wait, 'hash'>> {
  kind: string;
  /** Counts towards the hash without being shown. */
  about?: unknown;
  /** Asked several times a second. The wait is over once it is true. */
  poll?(): boolean;
  /** A decision that was given in advance, by a flag. */
  preset?: Omit<Decision, 'at'>;
}

/**
 * The wait primitive: holds a step until something outside settles it, for as many passes as that takes.
 * Gives the decision, or `undefined` once `until` has passed or `poll` is true.
 */
export async function waitOn(
  task: Task,
  { about, poll, preset, ...request }: WaitRequest,
): Promise<Decision | undefined> {
  const { pass, key } = task;
  const shown = pass.secrets.maskData({
    label: task.info.label,
    proposal: null,
    choices: [],
    schema: null,
    ...request,
  });
  const hash = digest(pass.fingerprint([key, about, { ...shown, until: undefined }]));
  const earlier = task.info.continued && task.record.wait?.hash === hash ? task.record.wait : undefined;
  // A long proposal is stored once, however many passes meet it.
  task.append({ type: 'wait.opened', key, wait: { ...shown, ...(earlier && { proposal: null }), hash } });
  if (preset && !earlier?.decision)
    task.append({ type: 'wait.settled', key, hash, decision: { ...preset, at: new Date().toISOString() } });
  await task.unlessAborted(task.announced());

  // The record has the deadline of the first time that it opened.
  const wait = task.record.wait!;
  const isOver = (mayPoll: boolean) =>
    wait.decision !== undefined || Date.now() >= (wait.until ?? Infinity) || (mayPoll && poll?.() === true);
  if (isOver(true)) return wait.decision;
  const watch = { wait, isOver, wake: () => {} };
  const keepsNodeAlive = setInterval(() => {}, MAX_TIMER_MS);
  try {
    pass.watches.add(watch);
    await task.idleUntil(new Promise<void>((resolve) => (watch.wake = resolve)));
    return wait.decision;
  } finally {
    pass.watches.delete(watch);
    clearInterval(keepsNodeAlive);
  }
}

/** Lets many steps stand behind one wait. The first to arrive opens it, and each looks again when it is over. */
export class SharedWait {
  #open: Promise<unknown> | undefined;

  async join(task: Task, open: () => Promise<unknown>): Promise<void> {
    if (this.#open) return void (await task.idleUntil(this.#open));
    const opened = open().finally(() => (this.#open = undefined));
    this.#open = opened.catch(() => {});
    await opened;
  }
}

export interface Watch {
  wait: Wait;
  isOver(mayPoll: boolean): boolean;
  wake(): void;
}
