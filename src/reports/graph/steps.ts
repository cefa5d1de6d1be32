import type { History, StepRecord } from '../../core/history.ts';
import { excerpt } from '../../core/text.ts';
import { currentSteps, isReused, statusOf } from '../step-view.ts';
import { type GraphNode, inOrder, type Vertex } from './model.ts';

/** The steps of a run and their joins, in order, each with its level. */
export function stepGraph(history: History): Vertex[] {
  const steps = currentSteps(history);
  const vertices = new Map(steps.map((step): [string, Vertex] => [step.key, vertexOf(nodeOf(step, history))]));
  const known = (keys: (string | undefined)[]) => [...new Set(keys)].flatMap((key) => vertices.get(key!) ?? []);

  for (const { key, info } of steps) {
    const lister = typeof info.joins === 'string' ? info.joins : key;
    const listed = info.joins && history.steps.get(lister)?.info.joins;
    const id = `join:${lister}`;
    if (Array.isArray(listed) && !vertices.has(id))
      vertices.set(id, vertexOf({ id, type: 'join', label: 'join' }, known([...listed, info.follows])));
    const earlier = vertices.get(Array.isArray(listed) ? id : info.follows!);
    if (earlier) vertices.get(key)!.before.push(earlier);
  }

  const ordered = inOrder([...vertices.values()]);
  for (const vertex of ordered) {
    for (const { level, node } of vertex.before)
      vertex.level = Math.max(vertex.level, level + Number(node.type === 'step'));
  }
  return ordered;
}

/** Marks the chain of steps that took longest, and gives its time. Waiting for a person or a slot is no part of it. */
export function markCriticalPath(ordered: Vertex[]): number {
  const ways = new Map<Vertex, { ms: number; via: Vertex | undefined }>();
  const longest = (among: Vertex[]) =>
    among.reduce<Vertex | undefined>((a, b) => (a && ways.get(a)!.ms > ways.get(b)!.ms ? a : b), undefined);
  for (const vertex of ordered) {
    const via = longest(vertex.before);
    ways.set(vertex, { via, ms: (vertex.node.durationMs ?? 0) + (via ? ways.get(via)!.ms : 0) });
  }
  const end = longest(ordered);
  for (let vertex = end; vertex; vertex = ways.get(vertex)!.via) vertex.node.critical = true;
  return end ? ways.get(end)!.ms : 0;
}

export function vertexOf(node: GraphNode, before: Vertex[] = []): Vertex {
  return { node, before, level: 0 };
}

function nodeOf(step: StepRecord, history: History): GraphNode {
  const { key, info, result } = step;
  const status = statusOf(step, history);
  return {
    id: key,
    type: 'step',
    label: info.label,
    item: info.item,
    kind: step.wait && info.kind === 'wait' ? step.wait.kind : info.kind,
    status,
    phase: info.phase,
    durationMs: status === 'running' ? Date.now() - step.startedAt! : result?.ms,
    reused: isReused(step) || undefined,
    simulated: info.simulated || undefined,
    attempts: step.attempts,
    retried: (step.attempts > step.lives && info.kind !== 'wait') || undefined,
    detail: result?.error && excerpt(result.error.message, 200),
  };
}
