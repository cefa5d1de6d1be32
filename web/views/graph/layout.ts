import { Graph as Layout, layout } from '@dagrejs/dagre';
import type { Graph } from '../../../src/reports/graph/model.ts';

const BOX = { width: 220, height: 50 };
const JOIN = { width: 8, height: 8 };

interface Point {
  x: number;
  y: number;
}

/** Where each node goes, from the top down, and the SVG path of each edge. */
export function layOut({ nodes, edges }: Pick<Graph, 'nodes' | 'edges'>) {
  const graph = new Layout().setGraph({ nodesep: 16, ranksep: 26, marginx: 24, marginy: 24 });
  for (const { id, type } of nodes) graph.setNode(id, { ...(type === 'join' ? JOIN : BOX) });
  for (const { from, to } of edges) graph.setEdge(from, to, {});
  layout(graph);

  const side = (id: string, direction: number): Point => {
    const { x, y, height } = graph.node(id);
    return { x, y: y + (direction * height) / 2 };
  };
  const { width, height } = graph.graph();
  return {
    size: { width: width as number, height: height as number },
    boxes: nodes.map(({ id }) => {
      const box = graph.node(id);
      return { left: box.x - box.width / 2, top: box.y - box.height / 2, width: box.width, height: box.height };
    }),
    // The bends in between lead a long edge around the nodes that it passes.
    paths: edges.map(({ from, to }) =>
      curveThrough([side(from, 1), ...graph.edge(from, to).points.slice(2, -2), side(to, -1)]),
    ),
  };
}

function curveThrough([first, ...rest]: Point[]): string {
  const curves = rest.map(({ x, y }, index) => {
    const from = rest[index - 1] ?? first!;
    const middle = (from.y + y) / 2;
    return `C${from.x},${middle} ${x},${middle} ${x},${y}`;
  });
  return `M${first!.x},${first!.y}${curves.join('')}`;
}
