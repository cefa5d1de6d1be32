import { Download, Play, RefreshCw, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { Link, useLocation } from 'wouter';
import type { ResultOf } from '../../../src/operations/index.ts';
import { address } from '../../api/client.ts';
import { useAction, useCan, useOperation, useSession } from '../../api/hooks.ts';
import { Code, Markdown } from '../../components/content.tsx';
import { Button, Dialog } from '../../components/form.tsx';
import { Card, Facts, Page, Tabs } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { ErrorNotice, Loaded, Notice } from '../../components/states.tsx';
import { formatCount } from '../../format.ts';
import { Confirm } from '../settings/parts.tsx';
import { About } from './about.tsx';
import { addressOf, BackToLibrary, Files, Outcome } from './parts.tsx';
import { Versions } from './versions.tsx';

type Installed = ResultOf<'packages'>[number];

const TABS = { '': 'Overview', versions: 'Versions', source: 'Source' };

export function PackagePage() {
  const [name] = useQueryParam('name');
  const [session, packages] = [useSession(), useOperation('packages', {})];
  if (session.data && packages.data)
    return <Package key={name} name={name} locked={packages.data.find((each) => each.name === name)} />;
  return (
    <Page title={name}>
      <Loaded query={{ data: undefined, error: packages.error }}>{() => null}</Loaded>
    </Page>
  );
}

/** The project's copy needs no registry. Any other version is read from there. */
function Package({ name, locked }: { name: string; locked: Installed | undefined }) {
  const canManage = useCan('manage');
  const canRun = useCan('run');
  const [asked] = useQueryParam('version');
  const [tab] = useQueryParam('tab');
  const isOwn = locked !== undefined && (asked || locked.version) === locked.version;
  const isListed = canManage && (!locked || locked.kind === 'registry');
  const latest = useOperation('info', { spec: name }, { enabled: isListed });
  const other = asked && asked !== latest.data?.version ? `${name}@${asked}` : name;
  const shown = useOperation('info', isOwn ? { spec: name, installed: true } : { spec: other });
  const [pull, update] = [useAction('pull'), useAction('update')];
  const info = shown.data;

  const install = info && !isOwn && canManage && (
    <Button
      look="primary"
      icon={Download}
      isBusy={pull.isPending}
      onClick={() => pull.mutate({ spec: `${name}@${info.version}`, hash: info.hash })}
    >
      {locked ? `Update to ${info.version}` : `Install ${info.version}`}
    </Button>
  );
  const own = isOwn && (
    <>
      {canManage && <Remove name={name} />}
      {canManage && !isListed && (
        <Button icon={RefreshCw} isBusy={update.isPending} onClick={() => update.mutate({ name })}>
          Update
        </Button>
      )}
      {canRun && locked.status === 'installed' && (
        <Link className="button primary" href={address`/start?workflow=${name}`}>
          <Play /> Start a run
        </Link>
      )}
    </>
  );
  const order = latest.data?.versions.map(({ version }) => version) ?? [];
  const newer = isOwn && order.indexOf(locked.version) > order.indexOf(latest.data?.version ?? '') && latest.data;
  return (
    <Page title={name} about={info?.description} actions={install || own || <BackToLibrary />}>
      <ErrorNotice error={pull.error ?? update.error} />
      <Outcome of={pull.data ?? update.data} />
      {newer && (
        <Notice
          title={`Version ${newer.version} is out`}
          actions={
            <Link className="button" href={addressOf(name, { version: newer.version })}>
              Read {newer.version}
            </Link>
          }
        >
          {newer.changelog}
        </Notice>
      )}
      {isOwn && latest.error && (
        <Notice tone="warn" title="The registry could not say whether there is a newer version">
          {latest.error.message}
        </Notice>
      )}
      <Loaded query={shown}>
        {(view) => (
          <>
            <Facts
              facts={{
                Version: view.version,
                'In this project': locked?.version ?? 'Not installed',
                'Downloads last week': latest.data?.weeklyDownloads != null && formatCount(latest.data.weeklyDownloads),
                From: locked && locked.kind !== 'registry' ? locked.from : latest.data?.registry,
                Keywords: view.keywords.join(', ') || null,
                Hash: (
                  <span className="mono" title={view.hash}>
                    {view.hash.slice(0, 16)}
                  </span>
                ),
              }}
            />
            <Tabs
              label="Package"
              tabs={Object.entries(TABS).map(([each, label]) => ({
                href: addressOf(name, { version: asked, tab: each }),
                label,
                isCurrent: each === tab,
              }))}
            />
            {tab === 'versions' ? (
              <>
                <Versions
                  name={name}
                  listed={latest.data?.versions ?? []}
                  installed={locked?.version}
                  canRead={isListed}
                />
                {view.history && (
                  <Card title="Changelog">
                    <Markdown text={view.history} />
                  </Card>
                )}
              </>
            ) : tab === 'source' ? (
              <div className="package-columns">
                <Card title={view.workflow}>
                  <Code text={view.source ?? ''} />
                </Card>
                <Files files={view.files} />
              </div>
            ) : (
              <About info={view} />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Remove({ name }: { name: string }) {
  const [isAsking, setAsking] = useState(false);
  const [, go] = useLocation();
  const remove = useAction('remove');
  const action = { ...remove, mutate: () => remove.mutate({ name }, { onSuccess: () => go('/library') }) };
  return (
    <>
      <Button look="danger" icon={Trash2} onClick={() => setAsking(true)}>
        Remove
      </Button>
      {isAsking && (
        <Dialog title={`Remove ${name}`} onClose={() => setAsking(false)}>
          <Confirm verb="Remove it" action={action} input={{ name }} close={() => setAsking(false)}>
            No new run can use it. Runs that have begun keep their version.
          </Confirm>
        </Dialog>
      )}
    </>
  );
}
