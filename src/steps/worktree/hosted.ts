import { MAX_TIMER_MS } from '../../core/duration.ts';
import type { StepRecord } from '../../core/history.ts';
import type { Branch } from '../../engine/branch.ts';
import { type Pass, perPass } from '../../engine/pass.ts';
import type { Worktree } from './workspace.ts';

/** What earlier passes offered to hosts. A run that has failed or was killed lists no wait, and its hosts work on. */
const earlierOffersOf = perPass(({ history }) => [...history.steps.values()].filter(isOpenOffer));

/**
 * No pass enters a worktree in which a host has claimed a step, if it might put the files back. The replay of an
 * exposed one always does, and a resume does for a step that was edited or is to run again.
 */
export function mustStayOut(pass: Pass, worktree: Worktree): boolean {
  return !pass.preview && (worktree.isExposed || pass.history.reason === 'resume') && !!claimedIn(pass, worktree);
}

/** Keeps the worktree's offers open, and has another pass go in once the hosts are done. */
export function stayOut(branch: Branch, worktree: Worktree): Promise<never> {
  const { pass } = branch;
  const claimed = claimedIn(pass, worktree)!;
  if (pass.history.reason === 'resume') {
    pass.notice(
      `${claimed.claim!.actor} is at work on "${claimed.info.label}", so its worktree is left alone until the result is in. To take it back: \`cairn resume ${pass.run.id} --redo ${claimed.key}\`.`,
    );
  }
  for (const { key, wait } of offersIn(pass, worktree))
    pass.append({ type: 'wait.opened', key, wait: { ...wait!, proposal: null } });
  const keepsNodeAlive = setInterval(() => {}, MAX_TIMER_MS);
  void pass.drained.then(() => clearInterval(keepsNodeAlive));
  pass.watches.add({
    wait: claimed.wait!,
    // Starting over cuts off whatever runs.
    isOver: () => pass.busy === 0 && !claimedIn(pass, worktree),
    wake: () => pass.startOver(),
  });
  branch.beginAwaiting();
  return new Promise(() => {});
}

function claimedIn(pass: Pass, worktree: Worktree): StepRecord | undefined {
  return offersIn(pass, worktree).find(({ claim }) => claim);
}

function offersIn(pass: Pass, { name }: Worktree): StepRecord[] {
  return earlierOffersOf(pass).filter((step) => step.info.workspace === name && isOpenOffer(step));
}

function isOpenOffer({ wait, result, voided }: StepRecord): boolean {
  return wait?.kind === 'host' && !wait.decision && !result && !voided;
}
