import { lazy, Suspense } from 'react';
import { Link, Redirect } from 'wouter';
import type { Overview } from '../../../src/server/watch.ts';
import { address } from '../../api/client.ts';
import { useLiveRun, usePathParts } from '../../api/live.ts';
import { Page, Tabs } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { ErrorNotice, Loading } from '../../components/states.tsx';
import { runTabs } from '../../run-tabs.ts';
import { Header } from './header.tsx';

const Step = lazy(() => import('../step/index.tsx'));

export default function Run() {
  const { run: id = '', tab } = usePathParts();
  const { data: run, error } = useLiveRun(id);
  if (run?.runId === id) return <LiveRun key={id} run={run} tab={tab} />;
  // It was named by a prefix, or as the last.
  if (run) return <Redirect replace to={`${address`/runs/${run.runId}/${tab ?? ''}`}${location.search}`} />;
  if (!error) return <Loading />;
  return (
    <Page title="Run">
      <ErrorNotice error={error} />
      <Link href="/runs">Go to the runs</Link>
    </Page>
  );
}

function LiveRun({ run, tab }: { run: Overview; tab: string | undefined }) {
  const [step, setStep] = useQueryParam('step', { replace: false });
  const current = runTabs.find(({ path }) => path === tab) ?? runTabs[0]!;
  const tabs = runTabs.map(({ path, label }) => ({
    href: address`/runs/${run.runId}/${path}`,
    label,
    isCurrent: path === current.path,
  }));
  return (
    <div className="run">
      <title>{`${run.workflow} ${run.status} · Cairn`}</title>
      <div className="run-main">
        <Header run={run} />
        <Tabs label="Run" tabs={tabs} />
        <Suspense fallback={<Loading />}>
          <current.view run={run} />
        </Suspense>
      </div>
      <Suspense>{step && <Step key={step} run={run} stepKey={step} onClose={() => setStep('')} />}</Suspense>
    </div>
  );
}
