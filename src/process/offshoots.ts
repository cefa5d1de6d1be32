import { end } from './supervise.ts';
import { type ProcessRow, readProcessTable, startTimeOf } from './table.ts';
import { ProcessTree } from './tree.ts';

/** Descendants of a program that have left its session, as the commands of an agent do, with all that they started. */
export interface Offshoot {
  /** Of its oldest process, in epoch milliseconds. */
  startedAt: number;
  /** Its first process still runs, so the program may be waiting for it. */
  isLed: boolean;
  /** Tells whether it is gone. */
  end(lingerMs: number): Promise<boolean>;
}

/** `root` leads the session of the program whose descendants `family` follows. */
export function findOffshoots(family: ProcessTree, root: number): Offshoot[] {
  const table = readProcessTable();
  const living = new Set(family.refresh(table));
  const rows = new Map(
    table.filter(({ pid, leader }) => living.has(pid) && leader !== root).map((row) => [row.pid, row]),
  );
  const originOf = (row: ProcessRow): number => (rows.has(row.parent) ? originOf(rows.get(row.parent)!) : row.leader);

  const groups = new Map<number, ProcessRow[]>();
  for (const row of rows.values()) {
    const origin = originOf(row);
    if (!groups.has(origin)) groups.set(origin, []);
    groups.get(origin)!.push(row);
  }
  return [...groups].map(([leader, members]) => ({
    startedAt: members.reduce((oldest, row) => Math.min(oldest, startTimeOf(row)), Infinity),
    isLed: rows.has(leader),
    end(lingerMs) {
      const tree = new ProcessTree(members.map(({ pid, started }) => [pid, started]));
      return end({ gone: tree.gone(), terminate: () => tree.terminate(), kill: () => tree.kill() }, lingerMs);
    },
  }));
}
