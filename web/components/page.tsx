import type { ReactNode } from 'react';
import { Link } from 'wouter';

interface PageProps {
  title: string;
  /** A line below the title. */
  about?: ReactNode;
  actions?: ReactNode;
  isWide?: boolean;
  children: ReactNode;
}

export function Page({ title, about, actions, isWide, children }: PageProps) {
  return (
    <div className={isWide ? 'page wide' : 'page'}>
      <title>{`${title} · Cairn`}</title>
      <header className="page-head">
        <div>
          <h1>{title}</h1>
          {about && <p className="muted">{about}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

/** With `flush`, a table or a diff reaches its edges. */
export function Card(props: { title?: ReactNode; actions?: ReactNode; flush?: boolean; children: ReactNode }) {
  return (
    <section className="card">
      {props.title && (
        <header>
          <h2>{props.title}</h2>
          {props.actions && <div className="row">{props.actions}</div>}
        </header>
      )}
      <div className={props.flush ? undefined : 'card-body'}>{props.children}</div>
    </section>
  );
}

/** Labelled values in a row. One that is null or false is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value != null &&
          value !== false && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A phone has no room for all the tabs. */
function bringIntoSight(tab: HTMLElement | null): void {
  tab?.parentElement!.scrollTo({ left: tab.offsetLeft - tab.parentElement!.clientWidth / 2 });
}

/** Links to the parts of a view, so that each has an address. */
export function Tabs(props: { label: string; tabs: { href: string; label: ReactNode; isCurrent: boolean }[] }) {
  return (
    <nav className="tabs" aria-label={props.label}>
      {props.tabs.map(({ href, label, isCurrent }) => (
        <Link
          key={href}
          href={href}
          ref={isCurrent ? bringIntoSight : undefined}
          aria-current={isCurrent ? 'page' : undefined}
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}
