import { Link } from 'wouter';
import type { ResultOf } from '../../../src/operations/index.ts';
import { useOperation } from '../../api/hooks.ts';
import { Markdown } from '../../components/content.tsx';
import { Card } from '../../components/page.tsx';
import { Loaded } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Time } from '../../components/time.tsx';
import { formatCount, formatDuration, plural } from '../../format.ts';
import { formatShare, meanCost, totalCost } from '../insights/wording.ts';
import { addressOf, type Info, textNamed } from './parts.tsx';

type Listed = Info['versions'];

interface Row {
  version: string;
  listing?: Listed[number];
  figures?: ResultOf<'stats'>['groups'][number];
}

/** Those of the registry, and any other that has run here. */
export function Versions({ info, listed, installed }: { info: Info; listed: Listed; installed?: string }) {
  const { name } = info;
  const changelog = textNamed(info, 'changelog');
  const columns: Column<Row>[] = [
    {
      header: 'Version',
      cell: ({ version, listing }) => (
        <div className="row">
          {listing ? (
            <Link className="row-link" href={addressOf(name, { version })}>
              {version}
            </Link>
          ) : (
            <strong>{version}</strong>
          )}
          {listing?.tags.map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
          {version === installed && <Badge tone="good">installed</Badge>}
        </div>
      ),
    },
    {
      header: 'Published',
      optional: true,
      cell: ({ listing }) => (listing?.publishedAt ? <Time at={listing.publishedAt} /> : '–'),
    },
    { header: 'Runs', numeric: true, cell: ({ figures }) => formatCount(figures?.runs ?? 0) },
    { header: 'Success', numeric: true, cell: ({ figures }) => formatShare(figures?.successRate ?? null) },
    { header: 'Time a run', numeric: true, optional: true, cell: ({ figures }) => formatDuration(figures?.meanMs) },
    { header: 'Cost a run', numeric: true, cell: ({ figures }) => (figures ? meanCost(figures) : '–') },
    {
      header: 'Total cost',
      numeric: true,
      optional: true,
      cell: ({ figures }) => (figures ? totalCost(figures) : '–'),
    },
  ];
  return (
    <Loaded query={useOperation('stats', { name, by: 'version' })}>
      {({ groups, leftOut, reported }) => {
        const known = [...listed.map(({ version }) => version), installed, ...groups.map(({ version }) => version)];
        const rows = [...new Set(known)]
          .filter((version) => version != null)
          .map((version) => ({
            version,
            listing: listed.find((each) => each.version === version),
            figures: groups.find((each) => each.version === version),
          }));
        return (
          <>
            <Card flush>
              <Table label="Versions" columns={columns} rows={rows} keyOf={({ version }) => version} />
            </Card>
            <small>
              The figures are of this project’s runs
              {reported > 0 && `, and ${formatCount(reported)} that the team reported`}
              {leftOut > 0 && `, without ${plural(leftOut, 'simulated run')}`}.
            </small>
            {changelog && (
              <Card title="Changelog">
                <Markdown text={changelog} />
              </Card>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
