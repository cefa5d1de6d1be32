import { Link } from 'wouter';
import { useAction, useCan, useOperation, useSession } from '../../api/hooks.ts';
import { Facts, Page, Tabs } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { ErrorNotice, Loaded, Loading, Notice } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { formatCount } from '../../format.ts';
import { About } from './about.tsx';
import { InstallButton, OwnActions } from './actions.tsx';
import { addressOf, BackToLibrary, type Info, type Installed, Outcome } from './parts.tsx';
import { Source } from './source.tsx';
import { Versions } from './versions.tsx';

const TABS = { '': 'Overview', versions: 'Versions', source: 'Source' };

export function PackagePage() {
  const [name] = useQueryParam('name');
  const [session, { data: packages, error }] = [useSession(), useOperation('packages', {})];
  if (!session.data || !packages)
    return <Page title={name}>{error ? <ErrorNotice error={error} /> : <Loading />}</Page>;
  return <Package key={name} name={name} locked={packages.find((each) => each.name === name)} />;
}

/** The project's copy needs no registry. Any other version is read from there. */
function Package({ name, locked }: { name: string; locked: Installed | undefined }) {
  const canManage = useCan('packages');
  const [asked] = useQueryParam('version');
  const own = (asked || locked?.version) === locked?.version ? locked : undefined;
  const isListed = canManage && (!locked || locked.kind === 'registry');
  const latest = useOperation('info', { spec: name, texts: true }, { enabled: isListed });
  const spec = asked && asked !== latest.data?.version ? `${name}@${asked}` : name;
  const shown = useOperation('info', own ? { spec: name, texts: true, installed: true } : { spec, texts: true });
  const [pull, update] = [useAction('pull'), useAction('update')];

  const actions = own ? (
    <OwnActions locked={own} update={update} />
  ) : shown.data ? (
    <InstallButton info={shown.data} latest={latest.data} locked={locked} pull={pull} />
  ) : (
    <BackToLibrary />
  );
  return (
    <Page title={name} about={shown.data?.description} actions={actions}>
      <ErrorNotice error={pull.error ?? update.error} />
      <Outcome of={pull.data ?? update.data} />
      {own && <News version={own.version} latest={latest.data} error={latest.error} />}
      <Loaded query={shown}>{(info) => <Body info={info} latest={latest.data} locked={locked} />}</Loaded>
    </Page>
  );
}

function News({ version, latest, error }: { version: string; latest: Info | undefined; error: Error | null }) {
  if (error)
    return (
      <Notice tone="warn" title="The registry could not say whether there is a newer version">
        {error.message}
      </Notice>
    );
  const order = latest?.versions.map((each) => each.version) ?? [];
  if (!latest || order.indexOf(version) <= order.indexOf(latest.version)) return null;
  const read = (
    <Link className="button" href={addressOf(latest.name, { version: latest.version })}>
      Read {latest.version}
    </Link>
  );
  return (
    <Notice title={`Version ${latest.version} is out`} actions={read}>
      {latest.changelog}
    </Notice>
  );
}

function Body({ info, latest, locked }: { info: Info; latest: Info | undefined; locked: Installed | undefined }) {
  const [version] = useQueryParam('version');
  const [tab] = useQueryParam('tab');
  const isInstalled = locked?.version === info.version;
  const tabs = Object.entries(TABS).map(([each, label]) => ({
    href: addressOf(info.name, { version, tab: each }),
    label,
    isCurrent: each === tab,
  }));
  return (
    <>
      <Facts
        facts={{
          Version: (
            <span className="row">
              {info.version} {isInstalled && <Badge tone="good">installed</Badge>}
            </span>
          ),
          'In this project': !isInstalled && locked?.version,
          'Downloads last week': latest?.weeklyDownloads != null && formatCount(latest.weeklyDownloads),
          From: locked && locked.kind !== 'registry' ? locked.from : latest?.registry,
          Keywords: info.keywords.join(', ') || null,
          Hash: (
            <span className="mono" title={info.hash}>
              {info.hash.slice(0, 16)}
            </span>
          ),
        }}
      />
      <Tabs label="Package" tabs={tabs} />
      {tab === 'versions' ? (
        <Versions info={info} listed={latest?.versions ?? []} installed={locked?.version} />
      ) : tab === 'source' ? (
        <Source info={info} />
      ) : (
        <About info={info} />
      )}
    </>
  );
}
