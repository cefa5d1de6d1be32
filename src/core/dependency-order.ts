/**
 * Takes the nodes in turn, and places what each needs before it. `onCycle` gets each circle that is found, from the
 * node whose need closes it and back to that node.
 */
export function inDependencyOrder<T>(nodes: T[], needsOf: (node: T) => T[], onCycle?: (circle: T[]) => void): T[] {
  const placed = new Set<T>();
  // No recursion: a chain may be as long as the graph.
  const trail: { node: T; needs: Iterator<T> }[] = [];
  const depths = new Map<T, number>();
  let hasCycle = false;
  const enter = (node: T) => {
    if (placed.has(node)) return;
    if (!depths.has(node)) return void depths.set(node, trail.push({ node, needs: needsOf(node).values() }) - 1);
    // One knot can hold as many circles as it has edges.
    if (!hasCycle) onCycle?.([trail.at(-1)!, ...trail.slice(depths.get(node))].map((entry) => entry.node));
    hasCycle = true;
  };
  for (const root of nodes) {
    hasCycle = false;
    for (enter(root); trail.length > 0;) {
      const { done, value } = trail.at(-1)!.needs.next();
      if (done) placed.add(trail.pop()!.node);
      else enter(value);
    }
  }
  return [...placed];
}
