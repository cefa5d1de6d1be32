import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { HEARTBEAT_MS } from '../journal/owner.ts';
import type { Ending, Pass } from './pass.ts';
import type { Watch } from './wait.ts';

const TICK_MS = 50;
/** How long a timer or request of the workflow's own keeps a pass open that otherwise only waits. */
const OWN_WORK_MS = 15_000;
/** A poll may read files or the store, so it is made less often. */
const TICKS_PER_POLL = 5;

/** A file asks for a cancel, since that must work while the store is locked. */
export function cancelFile(runDir: string): string {
  return join(runDir, 'cancel');
}

/** Connects a pass with the world outside it: cancels, decisions, the clock and its heartbeat. */
export class Monitor {
  readonly #pass: Pass;
  readonly #timer: NodeJS.Timeout;
  #seenSeq: number;
  #endedFor: Watch[] = [];
  readonly #workAtStart: number;
  #ticks = 0;
  #idleTicks = 0;
  #hadOwnWork = false;
  #idleAtTurn: number | undefined;

  constructor(pass: Pass) {
    this.#pass = pass;
    this.#workAtStart = pass.isDedicated ? countOwnWork() : 0;
    this.#seenSeq = pass.history.lastSeq;
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
    // The timer holds nothing open, so that Node can tell when a script is over or stuck.
    if (!pass.preview) this.#timer.unref();
  }

  /** Takes in what other processes have journaled, and tells whether there was anything. */
  readDecisions(): boolean {
    const { journal, run, history } = this.#pass;
    const upTo = journal.lastSeq(run);
    const news = journal
      .outsideEvents(run, this.#seenSeq)
      .filter((event) => event.seq <= upTo && !('key' in event && history.step(event.key).wait?.decision));
    this.#seenSeq = upTo;
    for (const event of news) this.#pass.apply(event);
    return news.length > 0;
  }

  /** Whether a wait for which the pass ended is over already. */
  hasMissedNews(): boolean {
    this.readDecisions();
    return this.#endedFor.some(({ isOver }) => isOver(true));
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
    const { watches, preview, busy, turns, observer, isDedicated } = this.#pass;
    if (watches.size === 0 && !preview) return;
    this.readDecisions();

    let isIdle = busy === 0 && !observer.staysOpen?.();
    for (const { wait, isOver, wake } of watches) {
      if (wait.timer) isIdle = false;
      if (!isOver(this.#ticks % TICKS_PER_POLL === 0)) continue;
      isIdle = false;
      wake();
    }
    this.#idleTicks = isIdle && this.#idleAtTurn === turns.taken ? this.#idleTicks + 1 : 0;
    const hasOwnWork = isDedicated && countOwnWork() - watches.size > this.#workAtStart;
    // Work that ended just before this tick may have asked for a step that has had no turn yet.
    const mayYetGoOn = (hasOwnWork || this.#hadOwnWork) && this.#idleTicks < OWN_WORK_MS / TICK_MS;
    this.#hadOwnWork = hasOwnWork;
    if (isIdle && !mayYetGoOn && this.#idleAtTurn === turns.taken) {
      this.#endedFor = [...watches];
      return this.#pass.end(
        this.#pass.history.options.onWait === 'fail' && !preview ? this.#refusal() : { status: 'waiting' },
      );
    }
    this.#idleAtTurn = isIdle ? turns.taken : undefined;
  }

  #refusal(): Ending {
    const labels = this.#endedFor.slice(0, 5).map(({ wait }) => `"${wait.label}" (${wait.kind})`);
    const message = `The run has to wait for ${labels.join(', ')}, and was told to fail in that case.`;
    const hint = `To let it wait: \`cairn resume ${this.#pass.run.id} --on-wait wait\`.`;
    return { status: 'failed', error: { code: 'WOULD_WAIT', message, hint } };
  }
}

/** A side of `Promise.all` is no branch, so only Node knows that it is busy. Each open wait holds one of the timers. */
function countOwnWork(): number {
  return process.getActiveResourcesInfo().filter((kind) => !['TTYWrap', 'PipeWrap', 'Immediate'].includes(kind)).length;
}
