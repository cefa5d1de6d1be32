import { MAX_TIMER_MS } from '../../core/duration.ts';
import type { Branch } from '../../engine/branch.ts';

/**
 * A replay puts an exposed worktree's files back, which would destroy the edits of a host that is at work there. So a
 * run that continues by itself stays outside and only keeps the offers open, and a later pass goes in.
 */
export function stayOutWhileHostWorks(branch: Branch, name: string): Promise<never> {
  const { pass } = branch;
  const offers = offersIn(branch, name);
  for (const { key, wait } of offers) pass.append({ type: 'wait.opened', key, wait: { ...wait!, proposal: null } });
  const keepsNodeAlive = setInterval(() => {}, MAX_TIMER_MS);
  void pass.drained.then(() => clearInterval(keepsNodeAlive));
  pass.watches.add({
    wait: offers[0]!.wait!,
    // Starting over cuts off whatever runs.
    isOver: () => pass.busy === 0 && !isHostAtWork(branch, name),
    wake: () => pass.startOver(),
  });
  branch.beginAwaiting();
  return new Promise(() => {});
}

export function isHostAtWork(branch: Branch, workspace: string): boolean {
  return branch.pass.history.reason === 'continue' && offersIn(branch, workspace).some(({ claim }) => claim);
}

function offersIn({ pass }: Branch, workspace: string) {
  return [...pass.history.waiting].filter(({ info, wait }) => wait!.kind === 'host' && info.workspace === workspace);
}
