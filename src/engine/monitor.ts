import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { HEARTBEAT_MS } from '../journal/owner.ts';
import type { Pass } from './pass.ts';

const TICK_MS = 50;

/** A file asks for a cancel, since that must work while the store is locked. */
export function cancelFile(runDir: string): string {
  return join(runDir, 'cancel');
}

/** Connects a pass with the world outside it: cancels, decisions, the clock and its heartbeat. */
export class Monitor {
  readonly #pass: Pass;
  readonly #timer: NodeJS.Timeout;
  #seenSeq: number;
  #ticks = 0;
  #idleAtTurn: number | undefined;

  constructor(pass: Pass) {
    this.#pass = pass;
    this.#seenSeq = pass.history.lastSeq;
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
    // The timer holds nothing open, so that Node can tell when a script is over or stuck.
    if (!pass.preview) this.#timer.unref();
  }

  /** Reads the decisions that other processes have journaled, and tells whether there were any. */
  readDecisions(): boolean {
    const { journal, run } = this.#pass;
    let found = false;
    for (const event of journal.events(run, this.#seenSeq)) {
      this.#seenSeq = event.seq;
      if (event.type !== 'wait.settled') continue;
      this.#pass.apply(event);
      found = true;
    }
    return found;
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #tick(): void {
    const pass = this.#pass;
    if (++this.#ticks % (HEARTBEAT_MS / TICK_MS) === 0) pass.writer.heartbeat();
    if (pass.ending) return;
    if (!pass.preview && existsSync(cancelFile(pass.dir))) return pass.end({ status: 'cancelled' });
    pass.appendReused();
    for (const task of pass.tasks) task.announce();
    try {
      this.#attendWaits();
    } catch (error) {
      pass.halt(error);
    }
  }

  #attendWaits(): void {
    const { watches, preview, busy, turns, observer } = this.#pass;
    if (watches.size === 0 && !preview) return;
    this.readDecisions();

    let isIdle = busy === 0 && !observer.staysOpen?.();
    for (const { wait, isOver, wake } of watches) {
      if (wait.timer) isIdle = false;
      if (!isOver()) continue;
      isIdle = false;
      wake();
    }
    if (isIdle && this.#idleAtTurn === turns.taken) return this.#pass.end({ status: 'waiting' });
    this.#idleAtTurn = isIdle ? turns.taken : undefined;
  }
}
