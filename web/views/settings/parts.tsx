import { type LucideIcon, Plus } from 'lucide-react';
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from 'react';
import { Code } from '../../components/content.tsx';
import { Button, Dialog } from '../../components/form.tsx';
import { ErrorNotice, Notice } from '../../components/states.tsx';

interface OpenerProps {
  title: string;
  /** With it, the button is this icon alone. */
  icon?: LucideIcon;
  children: (close: () => void) => ReactNode;
}

/** A button, and the dialog that it opens. */
export function Opener({ title, icon, children }: OpenerProps) {
  const [isOpen, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  // The browser gives the focus back only if the dialog closes itself.
  useEffect(() => {
    const opener = button.current;
    return isOpen ? () => opener?.focus() : undefined;
  }, [isOpen]);
  return (
    <>
      {icon ? (
        <IconButton ref={button} icon={icon} label={title} onClick={() => setOpen(true)} />
      ) : (
        <Button ref={button} look="primary" icon={Plus} onClick={() => setOpen(true)}>
          {title}
        </Button>
      )}
      {isOpen && (
        <Dialog title={title} onClose={() => setOpen(false)}>
          {children(() => setOpen(false))}
        </Dialog>
      )}
    </>
  );
}

export function IconButton({ label, ...rest }: { label: string } & ComponentProps<typeof Button>) {
  return <Button look="quiet" aria-label={label} title={label} {...rest} />;
}

/** What cannot be undone is asked twice. */
export function Confirm<Input>(props: {
  verb: string;
  action: { mutate(input: Input, options: { onSuccess(): void }): void; isPending: boolean; error: Error | null };
  input: Input;
  close(): void;
  children: ReactNode;
}) {
  const { verb, action, input, close, children } = props;
  return (
    <div className="stack">
      <p>{children}</p>
      <ErrorNotice error={action.error} />
      <div className="row dialog-buttons">
        <Button onClick={close}>Cancel</Button>
        <Button look="danger" isBusy={action.isPending} onClick={() => action.mutate(input, { onSuccess: close })}>
          {verb}
        </Button>
      </div>
    </div>
  );
}

export function ShownOnce({ secret, close, children }: { secret: string; close(): void; children: ReactNode }) {
  return (
    <div className="stack">
      <Notice tone="warn" title="Copy this now. It is not shown again.">
        {children}
      </Notice>
      <Code text={secret} />
      <Button look="primary" autoFocus onClick={close}>
        Done
      </Button>
    </div>
  );
}

/** A field that was left empty is not sent. */
export function textOf(fields: FormData, name: string): string | undefined {
  return String(fields.get(name) ?? '').trim() || undefined;
}
