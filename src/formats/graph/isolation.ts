import { excerpt } from '../../core/text.ts';
import { Branch } from '../../engine/branch.ts';
import { worktree } from '../../steps/worktree/index.ts';
import type { Outcome } from './execution.ts';
import { asText } from './expressions.ts';
import type { Node } from './plan.ts';

/** Gives a step with `isolation` one worktree for all its tries and their checks, and its outcome the `change`. */
export async function isolate(node: Node, item: unknown, run: () => Promise<Outcome>): Promise<Outcome> {
  const name = item === null ? node.id : `${node.id} ${excerpt(asText(item))}`;
  const { pass } = Branch.current(node.id);
  const { value, ...change } = await worktree(name, () => run());
  if (change.ref && !node.followers.some(({ action }) => action.kind.checksFirst))
    pass.notice(`The work of "${pass.toLabel(name)}" is on ${change.ref}. See it with \`cairn diff ${pass.run.id}\`.`);
  return { ...value, change };
}
