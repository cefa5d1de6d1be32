import { setTimeout as sleep } from 'node:timers/promises';
import { type ProcessRow, readProcessTable } from './table.ts';

/** An id and its start time: `null` for a child that has not been looked up yet, empty once it has ended. */
export type Member = [pid: number, started: string | null];

const POLL_MS = 20;

/** The descendants of a session leader, remembered across looks at the process table so that orphans stay known. */
export class ProcessTree {
  #known: Map<Member[0], Member[1]>;

  static of(pid: number): ProcessTree {
    return new ProcessTree([[pid, null]]);
  }

  constructor(members: Member[]) {
    this.#known = new Map(members);
  }

  get members(): Member[] {
    return [...this.#known];
  }

  /** From now on, a process with this id is a stranger. */
  noteReaped(pid: number): void {
    if (this.#known.has(pid)) this.#known.set(pid, '');
  }

  /** Takes in new descendants, forgets the dead, and gives the ids of the living. */
  refresh(table = readProcessTable()): number[] {
    const ids = new Set(this.#known.keys());
    const dependants = new Map<number, ProcessRow[]>();
    for (const row of table) {
      const started = this.#known.get(row.pid);
      if (started !== null && started !== row.started) ids.delete(row.pid);
      for (const id of [row.parent, row.leader]) {
        if (!dependants.has(id)) dependants.set(id, []);
        dependants.get(id)!.push(row);
      }
    }
    // A set's iterator also visits what is added on the way.
    for (const id of ids) for (const row of dependants.get(id) ?? []) ids.add(row.pid);

    const rows = table.filter((row) => ids.has(row.pid));
    // A dead leader's id is not given out again while it has followers, so it still identifies them.
    const leaders = rows.filter((row) => ids.has(row.leader)).map((row): Member => [row.leader, '']);
    this.#known = new Map([...leaders, ...rows.map((row): Member => [row.pid, row.started])]);
    return rows.filter((row) => !row.zombie).map((row) => row.pid);
  }

  async terminate(): Promise<void> {
    for (const pid of this.refresh()) send(pid, 'SIGTERM');
  }

  /** Stops them all first: a parent that was killed while forking would leave a child that nothing leads to. */
  async kill(): Promise<void> {
    const stopped = new Set<number>();
    try {
      let running: number[];
      while ((running = this.refresh().filter((pid) => !stopped.has(pid))).length > 0) {
        for (const id of this.#known.keys()) send(-id, 'SIGSTOP');
        for (const pid of running) stopped.add(pid);
        // Those that we may not signal could go on forking for ever.
        if (running.filter((pid) => send(pid, 'SIGSTOP')).length === 0) break;
      }
    } finally {
      for (const [pid, started] of this.#known) {
        send(-pid, 'SIGKILL');
        if (started !== '') send(pid, 'SIGKILL');
      }
    }
  }

  async gone(): Promise<void> {
    while (this.#isAlive()) await sleep(POLL_MS, undefined, { ref: false });
  }

  #isAlive(): boolean {
    // Signal 0 spares the usual case, in which nothing is left, a look at the table.
    if (!this.members.some(([pid]) => send(pid, 0) || send(-pid, 0))) return false;
    try {
      return this.refresh().length > 0;
    } catch {
      // With no table to say otherwise, what answered the signal is alive.
      return true;
    }
  }
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
