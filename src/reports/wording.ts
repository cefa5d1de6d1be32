import type { Evidence } from '../core/findings.ts';

/** Where a piece of evidence is. */
export function sourceOf({ path, line, command, url }: Evidence): string {
  return path === undefined ? (command ?? url ?? 'no source') : line === undefined ? path : `${path}:${line}`;
}

/** What was done to check it. */
export function checkOf({ status, citedLine, exitCode, note }: Evidence): string {
  const more = [citedLine && `cited as line ${citedLine}`, exitCode !== undefined && `exit ${exitCode}`, note];
  return [status, ...more].filter(Boolean).join(', ');
}
