import { Network, ZoomIn, ZoomOut } from 'lucide-react';
import { useLayoutEffect, useMemo, useRef, useState } from 'react';
import { Link } from 'wouter';
import type { Graph, GraphNode } from '../../../src/reports/graph/model.ts';
import type { Overview } from '../../../src/server/watch.ts';
import { address } from '../../api/client.ts';
import { useResource } from '../../api/hooks.ts';
import { Button } from '../../components/form.tsx';
import { Progress } from '../../components/progress.tsx';
import { useQueryParam, useStepAddress } from '../../components/query-param.ts';
import { Chips } from '../../components/search.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { StatusIcon, toneOf, Traits } from '../../components/status.tsx';
import { formatCount, formatDuration } from '../../format.ts';
import { layOut } from './layout.ts';

const VIEWS = { '': 'whole run', 'critical-path': 'critical path', failures: 'failures', evidence: 'evidence' };
const MAX_NODES = 400;
const ZOOM_STEP = 1.25;
const LEAST_FITTED_ZOOM = 0.6;

export default function RunGraph({ run: { runId } }: { run: Overview }) {
  const [view, setView] = useQueryParam('view');
  const query = useResource<Graph>(address`/runs/${runId}/graph?view=${view}`, { keepsLast: true });
  const chips = Object.entries(VIEWS).map(([value, label]) => ({ value, label }));
  return (
    <>
      <div className="toolbar">
        <Chips label="View" chips={chips} value={view} onChange={setView} />
        <small className="graph-key optional">Critical path</small>
      </div>
      <Loaded query={query}>
        {(graph) =>
          graph.nodes.length === 0 ? (
            <Empty icon={Network} title="This view has nothing to show" />
          ) : graph.nodes.length > MAX_NODES ? (
            <Empty icon={Network} title={`${formatCount(graph.nodes.length)} nodes are too many to draw`}>
              Choose another view, or search the timeline.
            </Empty>
          ) : (
            <Drawing key={graph.view} graph={graph} />
          )
        }
      </Loaded>
    </>
  );
}

function Drawing({ graph }: { graph: Graph }) {
  const { nodes, edges } = graph;
  const shape = JSON.stringify([nodes.map(({ id }) => id), edges]);
  // A change of status alone moves nothing.
  const { size, boxes, paths } = useMemo(() => layOut(graph), [shape]);
  const critical = new Set(nodes.filter((node) => node.critical).map(({ id }) => id));
  const pane = useRef<HTMLDivElement>(null);
  const [fitted, setFitted] = useState(1);
  const [chosen, setZoom] = useState<number>();
  const zoom = chosen ?? fitted;
  useLayoutEffect(() => {
    setFitted(Math.max(LEAST_FITTED_ZOOM, Math.min(1, pane.current!.clientWidth / size.width)));
  }, [size.width]);
  useLayoutEffect(() => {
    const { scrollWidth, clientWidth } = pane.current!;
    pane.current!.scrollLeft = (scrollWidth - clientWidth) / 2;
  }, [zoom]);

  return (
    <div className="card graph">
      <div ref={pane} className="graph-pane" tabIndex={0} role="group" aria-label="Graph">
        <div className="graph-sheet" style={{ ...size, zoom }}>
          <svg {...size} aria-hidden>
            {edges.map(({ from, to }, index) => (
              <path
                key={index}
                d={paths[index]}
                className={critical.has(from) && critical.has(to) ? 'critical' : undefined}
              />
            ))}
          </svg>
          {nodes.map((node, index) => (
            <div
              key={node.id}
              className={`graph-node ${node.type} ${node.critical ? 'critical' : ''}`}
              style={boxes[index]}
            >
              {node.type !== 'join' && <Node node={node} runId={graph.runId} />}
            </div>
          ))}
        </div>
      </div>
      <div className="graph-zoom">
        <Button icon={ZoomIn} aria-label="Zoom in" disabled={zoom > 1.5} onClick={() => setZoom(zoom * ZOOM_STEP)} />
        <Button icon={ZoomOut} aria-label="Zoom out" disabled={zoom < 0.2} onClick={() => setZoom(zoom / ZOOM_STEP)} />
      </div>
    </div>
  );
}

function Node({ node, runId }: { node: GraphNode; runId: string }) {
  const { id, type, label, item, status = '', counts, durationMs, attempts = 0 } = node;
  const addressOf = useStepAddress();
  const steps = Object.values(counts ?? {}).reduce((sum, count) => sum + count, 0);
  const traits = [node.reused && 'reused', node.simulated && 'simulated', node.retried && 'retried'];
  const facts = [node.phase ?? node.kind ?? status, durationMs !== undefined && formatDuration(durationMs)];
  const content = (
    <>
      <span className="name">
        <StatusIcon status={status} />
        <span className="clip">
          {counts ? `${formatCount(steps)} × ${label}` : label} <span className="muted">{item}</span>
        </span>
      </span>
      <span className="name">
        <small className="clip">{facts.filter(Boolean).join(' · ')}</small>
        <Traits traits={traits.filter((trait) => typeof trait === 'string')} attempts={attempts} />
        {counts && Object.keys(counts).length > 1 && <Progress tally={counts} />}
        {node.critical && <span className="unseen">on the critical path</span>}
      </span>
    </>
  );
  const shared = {
    className: `graph-box tone-${toneOf(status)}`,
    title: [label, item, node.detail].filter(Boolean).join('\n'),
  };
  if (type !== 'step' && type !== 'group') return <div {...shared}>{content}</div>;
  return (
    <Link {...shared} href={type === 'step' ? addressOf(id) : address`/runs/${runId}/timeline?group=${id}`}>
      {content}
    </Link>
  );
}
