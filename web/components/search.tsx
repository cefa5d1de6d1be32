import { Search } from 'lucide-react';
import { useEffect, useRef } from 'react';

/** The slash key leads to it. */
export function SearchBox({ label, value, onChange }: { label: string; value: string; onChange(value: string): void }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key !== '/' || (event.target as Element).closest('input, textarea, select, dialog')) return;
      event.preventDefault();
      input.current!.select();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  return (
    <div className="search">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </div>
  );
}

interface ChipsProps {
  label: string;
  chips: { value: string; label: string; count?: string }[];
  value: string;
  onChange(value: string): void;
}

/** One of several filters. */
export function Chips({ label, chips, value, onChange }: ChipsProps) {
  return (
    <div className="chips" role="group" aria-label={label}>
      {chips.map((chip) => (
        <button key={chip.value} type="button" aria-pressed={chip.value === value} onClick={() => onChange(chip.value)}>
          {chip.label} {chip.count && <small>{chip.count}</small>}
        </button>
      ))}
    </div>
  );
}
