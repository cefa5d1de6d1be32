import { readProcessTable } from './table.ts';

/** The ids of this process's parent, its parent, and so on. On Windows only the first is known. */
export function ancestorPids(): number[] {
  if (process.platform === 'win32') return [process.ppid];
  const parents = new Map(readProcessTable().map((row) => [row.pid, row.parent]));
  const ancestors = new Set<number>();
  for (let pid: number | undefined = process.ppid; pid && !ancestors.has(pid); pid = parents.get(pid))
    ancestors.add(pid);
  return [...ancestors];
}
