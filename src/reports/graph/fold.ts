import { groupBy } from '../../core/group-by.ts';
import { followersIn, type GraphNode, inOrder, type Vertex } from './model.ts';

export const GROUP_PREFIX = 'group:';

const SMALLEST_GROUP = 6;
/** A graph with more levels is cut into `STRETCHES` equal parts, and each is folded whole. */
const MAX_LEVELS = 40;
const STRETCHES = 10;
const IN_TROUBLE = new Set(['failed', 'waiting']);

export type Grouping = (vertex: Vertex) => string;

/** Names each step's group, the same in every view. Steps in trouble are never folded in with others. */
export function groupingOf(all: Vertex[]): Grouping {
  const levels = all.reduce((most, { level }) => Math.max(most, level + 1), 0);
  const stretch = Math.ceil(levels / STRETCHES);
  return ({ level, node: { phase = '', kind, status } }) => {
    const place = levels > MAX_LEVELS ? Math.floor(level / stretch) : `${level} ${kind} ${phase}`;
    return `${IN_TROUBLE.has(status!) ? status : ''} ${place}`;
  };
}

/** Turns each large group into one node. `spares` names the steps that stay as they are. */
export function fold(ordered: Vertex[], groupOf: Grouping, spares: (vertex: Vertex) => boolean): Vertex[] {
  const foldable = ordered.filter((vertex) => vertex.node.type === 'step' && !spares(vertex));
  const groups = groupBy(foldable, groupOf);
  const standIns = new Map<Vertex, Vertex>();
  for (const members of groups.values()) {
    if (members.length < SMALLEST_GROUP) continue;
    const group = { node: groupNode(members), before: members.flatMap(({ before }) => before), level: 0 };
    for (const member of members) standIns.set(member, group);
  }
  const standIn = (vertex: Vertex) => standIns.get(vertex) ?? vertex;
  const folded = [...new Set(ordered.map(standIn))];
  for (const vertex of folded) vertex.before = [...new Set(vertex.before.map(standIn))];
  return folded;
}

/** Keeps only the joins that save edges, and orders the rest. */
export function withoutSmallJoins(vertices: Vertex[]): Vertex[] {
  const followers = followersIn(vertices);
  const small = new Set<Vertex>();
  for (const join of vertices) {
    if (join.node.type !== 'join') continue;
    join.before = join.before.filter((earlier) => followers.has(earlier));
    const [ins, outs] = [join.before.length, followers.get(join)!.length];
    if (ins * outs <= ins + outs) small.add(join);
  }
  const kept = vertices.filter((vertex) => !small.has(vertex));
  for (const vertex of kept) {
    if (!vertex.before.some((earlier) => small.has(earlier))) continue;
    vertex.before = [...new Set(vertex.before.flatMap((earlier) => (small.has(earlier) ? earlier.before : earlier)))];
  }
  return inOrder(kept);
}

function groupNode(members: Vertex[]): GraphNode {
  const nodes = members.map(({ node }) => node);
  const first = nodes[0]!;
  const shared = <Field extends keyof GraphNode>(field: Field) =>
    nodes.every((node) => node[field] === first[field]) ? first[field] : undefined;
  const counts: Record<string, number> = {};
  for (const { status } of nodes) counts[status!] = (counts[status!] ?? 0) + 1;
  return {
    id: GROUP_PREFIX + first.id,
    type: 'group',
    label: shared('label') ?? `${first.label}, …`,
    kind: shared('kind'),
    status: nodes.find(({ status }) => status !== 'succeeded')?.status ?? 'succeeded',
    phase: shared('phase'),
    durationMs: nodes.reduce((most, { durationMs = 0 }) => Math.max(most, durationMs), 0),
    critical: nodes.some(({ critical }) => critical) || undefined,
    reused: shared('reused'),
    simulated: shared('simulated'),
    detail: shared('detail'),
    counts,
  };
}
