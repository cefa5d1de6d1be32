import { findOffshoots, type Offshoot } from '../../process/offshoots.ts';
import type { ProcessTree } from '../../process/tree.ts';

/** A tool may be running before its event is read, and `ps` gives whole seconds. */
const EARLY_MS = 1000;
const LATE_MS = 50;
/** An agent may be waiting for a short helper of its own, such as git, or be ending a command itself. */
const LINGER_MS = { led: 1000, orphaned: 100 };

/** When the tools of one turn ran. */
export class ToolTimes {
  readonly #calls = new Map<string, { from: number; to: number }>();

  get isRunning(): boolean {
    return [...this.#calls.values()].some(({ to }) => to === Infinity);
  }

  get isEmpty(): boolean {
    return this.#calls.size === 0;
  }

  note(id: string, isRunning: boolean): void {
    const from = this.#calls.get(id)?.from ?? Date.now() - EARLY_MS;
    this.#calls.set(id, { from, to: isRunning ? Infinity : Date.now() + LATE_MS });
  }

  stop(): void {
    for (const [id, { to }] of this.#calls) if (to === Infinity) this.note(id, false);
  }

  mayHaveStarted({ startedAt }: Offshoot): boolean {
    return [...this.#calls.values()].some(({ from, to }) => from <= startedAt && startedAt <= to);
  }
}

/**
 * What tools leave running below a process that turns share. Nothing marks a process as one turn's, so it goes by
 * when the process started, and spares what a turn that is still at work may need.
 */
export class Leftovers {
  readonly #find: () => Offshoot[];
  #finished: ToolTimes[] = [];

  constructor(family: ProcessTree, root: number) {
    this.#find = () => findOffshoots(family, root);
  }

  /** Ends what only finished turns can have started, and gives the rest. */
  async sweep(finished: ToolTimes, atWork: ToolTimes[]): Promise<Offshoot[]> {
    finished.stop();
    if (!finished.isEmpty) this.#finished.push(finished);
    if (this.#finished.length === 0) return [];
    const found = this.#find();
    if (found.length === 0) this.#finished = [];

    const isDue = (offshoot: Offshoot) =>
      (this.#finished.some((times) => times.mayHaveStarted(offshoot)) ||
        (!offshoot.isLed && atWork.every(({ isEmpty }) => isEmpty))) &&
      // After a blocked event loop, a command's start is heard of late.
      !atWork.some((times) => times.mayHaveStarted(offshoot) || (offshoot.isLed && times.isRunning));
    const areGone = await Promise.all(
      found.map((offshoot) => isDue(offshoot) && offshoot.end(offshoot.isLed ? LINGER_MS.led : LINGER_MS.orphaned)),
    );
    return found.filter((_, index) => !areGone[index]);
  }
}
