import { type ReactNode, useLayoutEffect, useRef } from 'react';

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

/** Stays at its end as it grows, unless the reader has scrolled up. */
export function Tail({ label, children }: { label: string; children: ReactNode }) {
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current!.scrollTop = box.current!.scrollHeight;
  });
  return (
    <div
      ref={box}
      className="tail mono"
      role="log"
      aria-label={label}
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
        isAtEnd.current = scrollTop + clientHeight > scrollHeight - 8;
      }}
    >
      {children}
    </div>
  );
}

export function Lines({ label, lines }: { label: string; lines: { at: number; text: string }[] }) {
  return (
    <Tail label={label}>
      {lines.map(({ at, text }, index) => (
        <div key={index} className="tail-line">
          <time>{clock.format(at)}</time>
          <span>{text}</span>
        </div>
      ))}
    </Tail>
  );
}
