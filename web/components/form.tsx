import { LoaderCircle, type LucideIcon, X } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId, useLayoutEffect, useRef } from 'react';

interface ButtonProps extends ComponentProps<'button'> {
  look?: 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
  isBusy?: boolean;
}

/** One with only an icon needs an `aria-label`. */
export function Button({ look, icon: Icon, isBusy, disabled, children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={`button ${look ?? ''}`} disabled={disabled || isBusy} {...rest}>
      {isBusy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

/** Labels the one `input`, `select` or `textarea` that it holds. */
export function Field({ label, hint, children }: { label: ReactNode; hint?: ReactNode; children: ReactNode }) {
  return (
    <div className="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

export function Checkbox({ label, hint, ...rest }: { label: ReactNode; hint?: ReactNode } & ComponentProps<'input'>) {
  return (
    <div className="field checkbox">
      <label>
        <input type="checkbox" {...rest} />
        {label}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

/** Hands over its named fields once the browser finds them valid. */
export function Form({ onSubmit, children }: { onSubmit(fields: FormData): void; children: ReactNode }) {
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(new FormData(event.currentTarget));
      }}
    >
      {children}
    </form>
  );
}

/** Open for as long as it is rendered. */
export function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    // Closing gives the focus back to whatever opened it.
    return () => element.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <h2 id={titleId}>{title}</h2>
      {children}
      <Button look="quiet" icon={X} aria-label="Close" onClick={() => dialog.current!.close()} />
    </dialog>
  );
}
