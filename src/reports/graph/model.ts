import { inDependencyOrder } from '../../core/dependency-order.ts';
import type { RunStatus } from '../../core/events.ts';

export const VIEWS = ['compact', 'full', 'critical-path', 'failures', 'evidence'] as const;

export interface Graph {
  runId: string;
  workflow: string;
  status: RunStatus;
  simulated: boolean;
  view: string;
  /** Of the whole run, whatever the view leaves out. */
  steps: number;
  criticalPathMs: number;
  /** Each comes after all that it follows. */
  nodes: GraphNode[];
  edges: { from: string; to: string }[];
}

export interface GraphNode {
  /** A step's key. That of a step or a group can be given as `focus`. */
  id: string;
  /** A `join` stands between many steps and many others, in place of an edge for each pair. */
  type: 'step' | 'group' | 'join' | 'finding' | 'evidence';
  label: string;
  item?: string;
  kind?: string;
  status?: string;
  phase?: string;
  /** For a group, that of its slowest step. */
  durationMs?: number;
  /** It is on the critical path, or holds a step that is. */
  critical?: true;
  reused?: true;
  simulated?: true;
  attempts?: number;
  /** An attempt failed or was cut off, and it was tried again. */
  retried?: true;
  /** Its error, or what it concluded. */
  detail?: string;
  /** The steps of a group, by status. */
  counts?: Record<string, number>;
}

/** A node while the graph is being shaped. */
export interface Vertex {
  node: GraphNode;
  before: Vertex[];
  /** The most steps on any way to it. */
  level: number;
}

export function followersIn(vertices: Vertex[]): Map<Vertex, Vertex[]> {
  const followers = new Map(vertices.map((vertex): [Vertex, Vertex[]] => [vertex, []]));
  for (const vertex of vertices) for (const earlier of vertex.before) followers.get(earlier)?.push(vertex);
  return followers;
}

/** Puts each after all that it follows, and cuts the edges that lead out of the list or round in a circle. */
export function inOrder(vertices: Vertex[]): Vertex[] {
  const listed = new Set(vertices);
  const ordered = inDependencyOrder(vertices, ({ before }) => before.filter((earlier) => listed.has(earlier)));
  const placed = new Set<Vertex>();
  for (const vertex of ordered) {
    vertex.before = vertex.before.filter((earlier) => placed.has(earlier));
    placed.add(vertex);
  }
  return ordered;
}
