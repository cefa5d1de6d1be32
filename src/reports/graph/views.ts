import { CairnError } from '../../core/errors.ts';
import type { RunRecord } from '../record.ts';
import { evidenceGraph } from './evidence.ts';
import { fold, GROUP_PREFIX, type Grouping, groupingOf, withoutSmallJoins } from './fold.ts';
import { followersIn, type Graph, type Vertex, VIEWS } from './model.ts';
import { markCriticalPath, stepGraph } from './steps.ts';

export interface GraphOptions {
  view?: (typeof VIEWS)[number];
  /** A step's key, or a group's id. */
  focus?: string;
  depth?: number;
}

const DEPTH_OF_FOCUS = 2;
const DEPTH_OF_FAILURES = 1;
/** More failures than this are folded like other steps. */
const FAILURES_SPARED = 100;

export function graphOf(record: RunRecord, { view = 'compact', focus, depth }: GraphOptions): Graph {
  const { runId, history } = record;
  const all = stepGraph(history);
  const steps = all.filter(({ node }) => node.type === 'step').length;
  const criticalPathMs = markCriticalPath(all);
  const groupOf = groupingOf(all);

  let shown = view === 'evidence' ? evidenceGraph(record, all) : all;
  let spared: Vertex[] = [];
  if (focus !== undefined) {
    spared = focused(shown, focus, groupOf);
    const usual = focus.startsWith(GROUP_PREFIX) ? 0 : view === 'evidence' ? Infinity : DEPTH_OF_FOCUS;
    shown = around(shown, spared, depth ?? usual);
  } else if (depth !== undefined && view !== 'failures') shown = shown.filter(({ level }) => level < depth);

  if (view === 'critical-path') shown = shown.filter(({ node }) => node.critical);
  if (view === 'failures') {
    const failed = shown.filter(({ node }) => node.status === 'failed');
    shown = around(shown, failed, depth ?? DEPTH_OF_FAILURES);
    if (failed.length <= FAILURES_SPARED) spared = spared.concat(failed);
  }
  const spares = new Set(spared);
  if (view !== 'full' && view !== 'evidence') shown = fold(shown, groupOf, (vertex) => spares.has(vertex));
  shown = withoutSmallJoins(shown);

  const { workflow, status, simulated } = history;
  return {
    runId,
    workflow,
    status,
    simulated,
    view,
    steps,
    criticalPathMs,
    nodes: shown.map(({ node }) => node),
    edges: shown.flatMap(({ node, before }) => before.map((earlier) => ({ from: earlier.node.id, to: node.id }))),
  };
}

function focused(vertices: Vertex[], focus: string, groupOf: Grouping): Vertex[] {
  const key = focus.replace(GROUP_PREFIX, '');
  const step = vertices.find(({ node }) => node.id === key);
  if (!step) {
    throw new CairnError('UNKNOWN_STEP', `This view of the run has no "${focus}".`, {
      hint: 'Leave out --focus to see what it has.',
    });
  }
  if (key === focus) return [step];
  return vertices.filter((vertex) => vertex.node.type === 'step' && groupOf(vertex) === groupOf(step));
}

/** The `centre`, with what leads to it and what comes from it in up to `depth` steps. */
function around(vertices: Vertex[], centre: Vertex[], depth: number): Vertex[] {
  const followers = followersIn(vertices);
  const reach = (next: (vertex: Vertex) => Vertex[]) => {
    const distances = new Map(centre.map((vertex) => [vertex, 0]));
    for (const [vertex, distance] of distances) {
      if (distance >= depth) continue;
      for (const other of next(vertex))
        if (!distances.has(other)) distances.set(other, distance + Number(other.node.type !== 'join'));
    }
    return distances;
  };
  const [earlier, later] = [reach(({ before }) => before), reach((vertex) => followers.get(vertex)!)];
  return vertices.filter((vertex) => earlier.has(vertex) || later.has(vertex));
}
