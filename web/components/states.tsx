import { CircleAlert, CircleCheck, Hourglass, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

const ICONS = { info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert, wait: Hourglass };

export function Notice(props: {
  tone?: keyof typeof ICONS;
  title?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}) {
  const { tone = 'info', title, actions, children } = props;
  const Icon = ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div className="notice-text">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

/** An error of the API, of a run or of a step. Nothing for none. */
export function ErrorNotice({ error }: { error: { message: string; hint?: string } | null | undefined }) {
  if (!error) return null;
  return (
    <Notice tone="bad" title={<Ticked text={error.message} />}>
      {error.hint && <Ticked text={error.hint} />}
    </Notice>
  );
}

/** Cairn's messages put commands between backticks. */
export function Ticked({ text }: { text: string }) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function Empty({ icon: Icon, title, children }: { icon?: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      {Icon && <Icon />}
      <strong>{title}</strong>
      {children && <div className="muted">{children}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div className="empty loading" role="status" aria-label="Loading">
      <LoaderCircle className="spin" />
    </div>
  );
}

/** A query's data once there is some. It stays on show while the connection is lost. */
export function Loaded<Data>(props: {
  query: { data: Data | undefined; error: Error | null };
  children: (data: Data) => ReactNode;
}) {
  const { data, error } = props.query;
  if (data !== undefined) return props.children(data);
  return error ? <ErrorNotice error={error} /> : <Loading />;
}
