import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { ResultOf } from '../../../src/operations/index.ts';
import type { PackageView } from '../../../src/packages/view.ts';
import { Card } from '../../components/page.tsx';
import { Notice } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { plural } from '../../format.ts';

export type Info = ResultOf<'info'>;
export type Installed = ResultOf<'packages'>[number];

const EFFECTS = {
  read: ['plain', 'reads'],
  write: ['info', 'writes'],
  external: ['warn', 'acts outside, behind a gate'],
} as const;
const bytes = new Intl.NumberFormat('en', {
  style: 'unit',
  unit: 'kilobyte',
  maximumFractionDigits: 1,
  minimumFractionDigits: 1,
});

export function addressOf(name: string, more: { version?: string; tab?: string; file?: string } = {}): string {
  return `/library/package?${new URLSearchParams([['name', name], ...Object.entries(more).filter(([, value]) => value)])}`;
}

export function textNamed({ texts }: Info, name: string): string | undefined {
  return texts.find(({ path }) => [name, `${name}.md`].includes(path.toLowerCase()))?.text;
}

export function Outcome({ of: results }: { of: ResultOf<'pull'> | undefined }) {
  if (!results) return null;
  const changed = results.filter(({ status }) => status !== 'unchanged');
  if (changed.length === 0) return <Notice title="Already up to date" />;
  return changed.map(({ name, version, previous, status, shadowedBy }) => (
    <Notice
      key={name}
      tone={shadowedBy ? 'warn' : 'good'}
      title={status === 'updated' ? `Updated ${name} from ${previous} to ${version}` : `Installed ${name} ${version}`}
    >
      {shadowedBy && `${shadowedBy} has that name too, and runs in its place. `}
      {status === 'updated' && 'Runs that have begun keep their version. '}
      Commit <code>cairn.lock.json</code> to share it.
    </Notice>
  ));
}

export function BackToLibrary() {
  return (
    <Link className="button" href="/library">
      Back to the library
    </Link>
  );
}

export function Access({ view: { access, skills, dependencies } }: { view: PackageView }) {
  const codes = (items: string[]) => items.map((item) => <code key={item}>{item}</code>);
  return (
    <Card title="What it asks for">
      {access.code && (
        <Notice tone="warn" title="It has JavaScript">
          That runs with your access, and can do more than is listed here.
        </Notice>
      )}
      <Details
        of={{
          Steps: access.steps.map((step) => <Badge key={step}>{step}</Badge>),
          Agents: codes(access.agents),
          Sandboxes: access.sandboxes.map((name) => (
            <Badge key={name} tone={name === 'none' ? 'warn' : 'plain'}>
              {name}
            </Badge>
          )),
          Commands: codes(access.commands),
          'MCP servers': codes(access.servers),
          Variables: codes(access.env),
          Skills: skills.map(({ name, path, hash, upstream, contract }) => {
            const [tone, effect] = contract?.effect ? EFFECTS[contract.effect] : [];
            return (
              <div key={path} className="whole-line" title={`Hash ${hash}`}>
                {name} {effect && <Badge tone={tone}>{effect}</Badge>}
                {upstream?.repo && (
                  <small className="whole-line">
                    from {[upstream.repo, upstream.ref].filter(Boolean).join(' at ')}
                  </small>
                )}
              </div>
            );
          }),
          Libraries: codes(dependencies.map(({ name, version }) => `${name}@${version}`)),
        }}
      />
      <small>Hashes pin this content. They do not sandbox it.</small>
    </Card>
  );
}

/** One below the other. What is empty is left out. */
export function Details({ of: details }: { of: Record<string, ReactNode> }) {
  const shown = Object.entries(details).filter(([, value]) =>
    Array.isArray(value) ? value.length > 0 : value != null && value !== false,
  );
  return (
    <dl className="package-details">
      {shown.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Files({
  files,
  current,
  hrefOf,
}: Pick<PackageView, 'files'> & { current?: string; hrefOf?: (path: string) => string }) {
  const own = files.filter(({ path }) => !path.startsWith('node_modules/'));
  return (
    <Card title={plural(files.length, 'file')}>
      <ul className="package-files mono">
        {own.map(({ path, size }) => (
          <li key={path}>
            {hrefOf ? (
              <Link className="breaks" href={hrefOf(path)} aria-current={path === current ? 'page' : undefined}>
                {path}
              </Link>
            ) : (
              <span className="breaks">{path}</span>
            )}
            <span className="muted">{bytes.format(Math.ceil(size / 100) / 10)}</span>
          </li>
        ))}
        {own.length < files.length && <li className="muted">and {files.length - own.length} in node_modules/</li>}
      </ul>
    </Card>
  );
}
