import { Lock, Package, RefreshCw, Search, SearchX, Upload } from 'lucide-react';
import { Link } from 'wouter';
import type { ResultOf } from '../../../src/operations/index.ts';
import { useAction, useCan, useOperation } from '../../api/hooks.ts';
import { Button } from '../../components/form.tsx';
import { Card, Page } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { Empty, ErrorNotice, Loaded, Notice } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Time } from '../../components/time.tsx';
import { addressOf, type Installed, Outcome } from './parts.tsx';

type Found = ResultOf<'search'>[number];

/** Stands in the address for a search with no words. */
const EVERYTHING = '*';

const NAME: Column<Pick<Installed, 'name' | 'description'>> = {
  header: 'Package',
  cell: ({ name, description }) => (
    <div className="package-name">
      <Link className="row-link" href={addressOf(name)}>
        {name}
      </Link>
      {description && <small>{description}</small>}
    </div>
  ),
};

const INSTALLED: Column<Installed>[] = [
  NAME,
  {
    header: 'From',
    optional: true,
    cell: ({ from, kind }) => <span className="muted breaks">{kind === 'registry' ? 'the registry' : from}</span>,
  },
  {
    header: 'Version',
    numeric: true,
    cell: ({ version, status }) => (
      <span className="package-version">
        {status !== 'installed' && <Badge tone={status === 'altered' ? 'bad' : 'warn'}>{status}</Badge>} {version}
      </span>
    ),
  },
];

const FOUND: Column<Found>[] = [
  NAME,
  { header: 'Keywords', optional: true, cell: ({ keywords }) => <span className="muted">{keywords.join(', ')}</span> },
  { header: 'Published', optional: true, cell: ({ publishedAt }) => publishedAt && <Time at={publishedAt} /> },
  {
    header: 'Latest',
    numeric: true,
    cell: ({ version, installed }) => (
      <span className="package-version">
        {installed && (
          <Badge tone={installed === version ? 'good' : 'info'}>
            {installed === version ? 'installed' : `you have ${installed}`}
          </Badge>
        )}{' '}
        {version}
      </span>
    ),
  },
];

export function Overview() {
  const canManage = useCan('packages');
  const publish = (
    <Link className="button primary" href="/library/publish">
      <Upload /> Publish
    </Link>
  );
  return (
    <Page title="Library" about="Shared workflows, each pinned to its exact content." actions={canManage && publish}>
      <InProject canManage={canManage} />
      {canManage ? (
        <InRegistry />
      ) : (
        <Card>
          <Empty icon={Lock} title="Your token cannot search, install or publish">
            That takes the right <code>packages</code>, which the server’s own token has.
          </Empty>
        </Card>
      )}
    </Page>
  );
}

function InProject({ canManage }: { canManage: boolean }) {
  const packages = useOperation('packages', {});
  const update = useAction('update');
  const restore = useAction('pull');
  const rows = packages.data ?? [];
  const updateAll = (
    <Button icon={RefreshCw} isBusy={update.isPending} onClick={() => update.mutate({})}>
      Update all
    </Button>
  );
  const restoreAll = (
    <Button isBusy={restore.isPending} onClick={() => restore.mutate({})}>
      Restore
    </Button>
  );
  return (
    <>
      <ErrorNotice error={update.error ?? restore.error} />
      <Outcome of={update.data} />
      {rows.some(({ status }) => status !== 'installed') && (
        <Notice tone="warn" title="Some packages cannot run" actions={canManage && restoreAll}>
          Their files are missing, or are not those that the lock file names.
        </Notice>
      )}
      <Card title="In this project" flush actions={canManage && rows.length > 0 && updateAll}>
        <Loaded query={packages}>
          {() =>
            rows.length > 0 ? (
              <Table label="Installed packages" columns={INSTALLED} rows={rows} keyOf={({ name }) => name} />
            ) : (
              <Empty icon={Package} title="No packages yet">
                Find one in the registry, or run <code>cairn pull</code> with a git URL or a tarball.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

/** It asks only when told to, since the registry is the one thing here that is not on this machine. */
function InRegistry() {
  const [query, setQuery] = useQueryParam('q');
  const words = query === EVERYTHING ? '' : query;
  const found = useOperation('search', { query: words }, { enabled: query !== '' });
  const form = (
    <form
      className="package-search"
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        const asked = String(new FormData(event.currentTarget).get('q')).trim() || EVERYTHING;
        if (asked === query) void found.refetch();
        else setQuery(asked);
      }}
    >
      <input
        key={query}
        name="q"
        type="search"
        aria-label="Words to search for"
        placeholder="Name or keyword"
        defaultValue={words}
        autoFocus={query !== ''}
      />
      <Button type="submit" icon={Search}>
        Search
      </Button>
    </form>
  );
  return (
    <Card title="In the registry" flush actions={form}>
      {query === '' ? (
        <Empty icon={Search} title="Find a workflow">
          Search with no words to see them all.
        </Empty>
      ) : (
        <Loaded query={found}>
          {(rows) =>
            rows.length > 0 ? (
              <Table label="Search results" columns={FOUND} rows={rows} keyOf={({ name }) => name} />
            ) : (
              <Empty icon={SearchX} title="No workflow package matches">
                Try fewer words, or check <code>registry</code> in <code>cairn.config.json</code>.
              </Empty>
            )
          }
        </Loaded>
      )}
    </Card>
  );
}
