import { type ComponentType, lazy } from 'react';
import type { Overview } from '../src/server/watch.ts';
import Timeline from './views/timeline/index.tsx';

/** What a tab asks `useOperation` about this run is fetched again as the run moves. */
export interface TabProps {
  run: Overview;
}

/** Each is at /ui/runs/RUN/PATH. `?step=KEY` opens a step beside any of them. */
// oxfmt-ignore
export const runTabs: { path: string; label: string; view: ComponentType<TabProps> }[] = [
  { path: 'timeline', label: 'Timeline', view: Timeline },
  { path: 'graph', label: 'Graph', view: lazy(() => import('./views/graph/index.tsx')) },
  { path: 'report', label: 'Report', view: lazy(() => import('./views/results/report.tsx')) },
  { path: 'candidates', label: 'Candidates', view: lazy(() => import('./views/results/candidates.tsx')) },
  { path: 'board', label: 'Board', view: lazy(() => import('./views/results/board.tsx')) },
  { path: 'audit', label: 'Audit', view: lazy(() => import('./views/results/audit.tsx')) },
  { path: 'details', label: 'Details', view: lazy(() => import('./views/details/index.tsx')) },
];
