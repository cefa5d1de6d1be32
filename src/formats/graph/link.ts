import { inDependencyOrder } from '../../core/dependency-order.ts';
import type { Node } from './plan.ts';
import type { Report } from './problems.ts';
import type { References } from './references.ts';
import { describeCycle } from './step-names.ts';

/** Joins the nodes by what they need and by where they send work back. */
export function link(nodes: Node[], references: References, report: Report): void {
  const find = (node: Node, id: string, ...path: PropertyKey[]) =>
    references.step(id, (message) => report(['steps', node.index, ...path], message));

  for (const [index, node] of nodes.entries()) {
    const { needs, onFailure } = node.control;
    const named =
      needs === undefined
        ? nodes.slice(Math.max(0, index - 1), index)
        : [needs].flat().flatMap((id, at) => find(node, id, 'needs', at) ?? []);
    node.needs = [...new Set([...named, ...node.reading.steps])];
    node.before = named.at(-1) ?? node.needs.at(-1);
    if (onFailure) node.goto = onFailure.goto === undefined ? node : find(node, onFailure.goto, 'onFailure', 'goto');
    for (const need of node.needs) need.followers.push(node);
  }

  const order = inDependencyOrder(
    nodes,
    ({ needs }) => needs,
    (circle) => {
      const isImplied = circle.some((node, at) => node.control.needs === undefined && node.before === circle[at + 1]);
      const advice = isImplied
        ? ' A step without `needs` follows the one above it, and every step follows those that it reads.'
        : '';
      report(['steps', circle[0]!.index, 'needs'], describeCycle(circle.map(({ id }) => id)) + advice);
    },
  );

  const follows = ancestry(order);
  for (const node of nodes) {
    if (node.goto?.action.step.call && !node.goto.reading.variables.has('feedback')) {
      const message = `"${node.goto.id}" will not hear why. Pass it \`feedback\` in its \`with\`.`;
      report(['steps', node.index, 'onFailure', 'goto'], message, { severity: 'warning' });
    }
    if (!node.goto || follows(node, node.goto)) continue;
    report(
      ['steps', node.index, 'onFailure', 'goto'],
      `Work can only go back, and "${node.id}" does not follow "${node.goto.id}".`,
    );
  }
}

/** Tells whether a node is or follows another. A stretch in which each needs the one before it is crossed in one go. */
function ancestry(order: Node[]): (node: Node, target: Node) => boolean {
  const places = new Map<Node, { at: number; stretchStart: number }>();
  for (const [at, node] of order.entries()) {
    const last = order[at - 1];
    places.set(node, { at, stretchStart: last && node.needs.includes(last) ? places.get(last)!.stretchStart : at });
  }
  return (node, target) => {
    const goal = places.get(target)!.at;
    const reached = new Set([node]);
    for (const each of reached) {
      const { at, stretchStart } = places.get(each)!;
      if (at < goal) continue;
      if (stretchStart <= goal) return true;
      for (const need of each.needs) reached.add(need);
    }
    return false;
  };
}
