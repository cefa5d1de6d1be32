import { Suspense } from 'react';
import { useParams } from 'wouter';
import type { Summary } from '../../../src/core/summary.ts';
import { address } from '../../api/client.ts';
import { useResource } from '../../api/hooks.ts';
import { Page, Tabs } from '../../components/page.tsx';
import { Loaded, Loading } from '../../components/states.tsx';
import { runTabs } from '../../run-tabs.ts';

export default function Run() {
  const { run: id, tab } = useParams<{ run: string; tab?: string }>();
  const current = runTabs.find(({ path }) => path === tab) ?? runTabs[0]!;
  const tabs = runTabs.map((each) => ({
    href: address`/runs/${id}/${each.path}`,
    label: each.label,
    isCurrent: each === current,
  }));
  const query = useResource<Summary>(address`/runs/${id}`, { everyMs: 2000 });
  return (
    <Page title={id}>
      <Tabs label="Run" tabs={tabs} />
      <Suspense fallback={<Loading />}>
        <Loaded query={query}>{(run) => <current.view run={run} />}</Loaded>
      </Suspense>
    </Page>
  );
}
