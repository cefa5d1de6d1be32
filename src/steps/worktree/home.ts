import { resolve } from 'node:path';
import { perPass } from '../../engine/pass.ts';
import { Checkout, partsOf, type State } from '../../workspace/checkout.ts';
import { Repository, UNCOMMITTED } from '../../workspace/repository.ts';
import { RunRefs } from '../../workspace/run-refs.ts';
import { forkPaths } from './fork.ts';

/** The repository that a pass's worktrees come from. Only new work opens it, so a replay runs no git. */
export const homeOf = perPass(async ({ project, history, run, dir: runDir, scratchDir }) => {
  const { fork, options } = history;
  const dir = fork ? forkPaths(runDir, fork).dir : resolve(project.root, options.cwd ?? '.');
  const repository = await Repository.find(dir, project.env);
  const checkout = new Checkout(repository, repository.top, scratchDir);
  let next: Promise<State> | undefined;
  return {
    repository,
    refs: new RunRefs(repository, run),
    /** The user's checkout, never in the middle of a landing. All who ask together share one look. */
    capture: () =>
      (next ??= repository.inTurn(() => {
        next = undefined;
        return checkout.capture();
      })),
    /** A commit with exactly these files. It is the head itself if nothing is uncommitted. */
    async toCommit(state: State): Promise<string> {
      const { head, tree } = partsOf(state);
      return (await repository.resolve(`${head}^{tree}`)) === tree
        ? head
        : repository.scaffold(tree, [head], UNCOMMITTED);
    },
  };
});
