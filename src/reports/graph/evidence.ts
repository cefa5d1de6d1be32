import { excerpt } from '../../core/text.ts';
import { entriesOf } from '../audit/audit.ts';
import { findingsOf } from '../findings.ts';
import type { RunRecord } from '../record.ts';
import { sourceOf } from '../wording.ts';
import { inOrder, type Vertex } from './model.ts';
import { vertexOf } from './steps.ts';

/** What each conclusion rests on: who claimed a finding, what it cites, and the votes, gates and checks behind a yes. */
export function evidenceGraph(record: RunRecord, all: Vertex[]): Vertex[] {
  const nodes = new Map(all.map(({ node }) => [node.id, node]));
  const vertices = new Map<string, Vertex>();
  const add = (vertex: Vertex) => vertices.set(vertex.node.id, vertex).get(vertex.node.id)!;
  const step = (key: string | undefined): Vertex[] => {
    const node = nodes.get(key!);
    return node ? [vertices.get(node.id) ?? add(vertexOf({ ...node, phase: undefined, critical: undefined }))] : [];
  };

  for (const { claimedBy, severity, title, evidence, review } of findingsOf(record)) {
    const id = `finding:${claimedBy[0]!.step}:${claimedBy[0]!.id}`;
    const claimants = claimedBy.flatMap((claim) => step(claim.step));
    const grounds = evidence.map((each, index) => {
      const { status, quote } = each;
      const node = { id: `${id}:${index}`, label: sourceOf(each), status, detail: quote && excerpt(quote, 100) };
      return add(vertexOf({ ...node, type: 'evidence' }, step(each.step)));
    });
    const node = { id, label: `${severity} ${title}`, status: review?.verdict ?? 'not reviewed' };
    const finding = add(vertexOf({ ...node, type: 'finding' }, [...claimants, ...grounds]));
    step(review?.step)[0]?.before.push(finding);
  }

  for (const entry of entriesOf(record, ({ info }) => info.kind === 'land')) {
    const { policy, outcome, superseded, about, votes, missing } = entry;
    if (superseded || outcome === 'denied' || policy === 'evidence') continue;
    const grounds = [...(policy === 'review' ? [] : about), ...[...votes, ...missing].map((member) => member.step)];
    const before = grounds.flatMap(step);
    for (const vertex of step(entry.stepKey)) {
      vertex.before = [...new Set([...vertex.before, ...before])];
      vertex.node.detail = excerpt(entry.reason, 200);
      vertex.node.status = outcome;
    }
  }
  return inOrder([...vertices.values()]);
}
