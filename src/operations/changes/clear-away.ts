import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { FORK_FOLDER } from '../../steps/worktree/fork.ts';
import { Checkout, partsOf } from '../../workspace/checkout.ts';
import { landedCommit } from '../../workspace/merge.ts';
import { RunRefs } from '../../workspace/run-refs.ts';
import type { Store } from '../context.ts';
import { type Found, observe } from '../find.ts';
import { branchesOf, forkChange, repositoryOf } from './work.ts';

/** Removes a run's worktrees, and the refs whose work has landed. Gives the refs that stay. */
export async function clearAway(found: Found, store: Store): Promise<string[]> {
  const runDir = found.journal.dirOf(found.run);
  const history = observe(found);
  const { fork, steps } = history;
  if (!fork && ![...steps.values()].some(({ info, lastSuccessSeq }) => info.kind === 'worktree' && lastSuccessSeq))
    return [];
  await forkChange(found, history, store);
  const repository = await repositoryOf(history, store);
  const refs = new RunRefs(repository, found.run);

  const folder = join(runDir, 'worktrees');
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (!existsSync(join(folder, name, '.git'))) continue;
    const checkout = new Checkout(repository, join(folder, name), join(runDir, 'scratch'));
    await checkout.reopen();
    const left = (await checkout.captureSubmodules()) ?? (name !== FORK_FOLDER && (await checkout.capture()));
    if (left) await refs.keep(`${name}-left`, left, 'Left in a worktree');
    await checkout.remove();
  }

  const kept: string[] = [];
  for (const { ref, commit } of await refs.list()) {
    const isSpent =
      ref === refs.states
        ? history.status === 'succeeded'
        : await landedCommit(repository, branchesOf(history), commit);
    if (isSpent) await repository.run(['update-ref', '-d', ref], { locks: true });
    else kept.push(ref);
  }
  const branch = fork && `refs/heads/${fork.branch}`;
  const head = branch && (await repository.resolve(branch));
  if (head && head === partsOf(fork.start).head) await repository.run(['update-ref', '-d', branch], { locks: true });
  else if (head) kept.push(branch);
  return kept;
}
