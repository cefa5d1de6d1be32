import { Activity, ChartColumn, Library, Inbox, type LucideIcon, Settings } from 'lucide-react';
import { type ComponentType, lazy } from 'react';
import { InboxCount } from './views/inbox/count.tsx';
import Run from './views/run/index.tsx';
import Runs from './views/runs/index.tsx';

interface Route {
  /** Below /ui, in wouter's syntax. The view reads its parts with `useParams`. */
  path: string;
  /** Give `lazy(() => import(...))`, so that it loads only when it is opened. */
  view: ComponentType;
  /** Its entry in the navigation, which leads to the path's first part. */
  nav?: { label: string; icon: LucideIcon; badge?: ComponentType };
}

// oxfmt-ignore
export const routes: Route[] = [
  { path: '/runs', view: Runs, nav: { label: 'Runs', icon: Activity } },
  { path: '/runs/:run/:tab?', view: Run },
  { path: '/start', view: lazy(() => import('./views/start/index.tsx')) },
  { path: '/inbox/:run?/:step?', view: lazy(() => import('./views/inbox/index.tsx')), nav: { label: 'Inbox', icon: Inbox, badge: InboxCount } },
  { path: '/insights', view: lazy(() => import('./views/insights/index.tsx')), nav: { label: 'Insights', icon: ChartColumn } },
  { path: '/library/:section?', view: lazy(() => import('./views/library/index.tsx')), nav: { label: 'Library', icon: Library } },
  { path: '/settings/:section?', view: lazy(() => import('./views/settings/index.tsx')), nav: { label: 'Settings', icon: Settings } },
];
