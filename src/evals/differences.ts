import { structuredPatch } from 'diff';
import { isRecord } from '../core/json.ts';
import { canonical, withUnixNewlines } from '../core/key.ts';
import { textOrJson, truncate } from '../core/text.ts';
import type { Replayed } from './replay.ts';
import type { Snapshot } from './snapshot.ts';

const DIFF_TIMEOUT_MS = 1_000;
const MAX_DIFF_LINES = 200;
const MAX_LINE_LENGTH = 2_000;

export interface Difference {
  what: 'changed' | 'added' | 'removed' | 'moved' | 'not reached' | 'status' | 'output' | 'error';
  /** Of the step. */
  label: string | null;
  /** Lines that begin with `-` were recorded, and those with `+` are today's. */
  diff: string;
}

export function differences(snapshot: Snapshot, { added, unasked, limited, moved, ending }: Replayed): Difference[] {
  const ofSteps = added.map(({ label, request, was }): Difference => {
    const diff = lineDiff(was?.request, request);
    return was
      ? { what: 'changed', label, diff: diff || 'Its function, its deps, a skill or what it shows has changed.' }
      : { what: 'added', label, diff };
  });
  const ofEnding = (['status', 'error', 'output'] as const).flatMap((what) =>
    !ending || canonical(snapshot[what], withUnixNewlines) === canonical(ending[what], withUnixNewlines)
      ? []
      : { what, label: null, diff: lineDiff(snapshot[what], ending[what]) },
  );
  return [
    ...ofSteps,
    ...limited.map(({ step, now }): Difference => ({
      what: 'changed',
      label: step.label,
      diff: lineDiff(step.limits, now),
    })),
    ...unasked.map(({ label }): Difference => ({ what: ending ? 'removed' : 'not reached', label, diff: '' })),
    ...moved.map(({ step, overtakes }): Difference => ({
      what: 'moved',
      label: step.label,
      diff: `-after: ${overtakes.label}`,
    })),
    ...ofEnding,
  ];
}

function lineDiff(before: unknown, after: unknown): string {
  const patch = structuredPatch('', '', toText(before), toText(after), '', '', {
    context: 2,
    timeout: DIFF_TIMEOUT_MS,
  });
  if (!patch) return 'They differ too widely to show.';
  const lines = patch.hunks.flatMap((hunk) => hunk.lines).map((line) => truncate(line, MAX_LINE_LENGTH));
  return [...lines.slice(0, MAX_DIFF_LINES), ...(lines.length > MAX_DIFF_LINES ? ['…'] : [])].join('\n');
}

/** A prompt keeps its own lines, so that the diff shows the line that was edited. */
function toText(value: unknown): string {
  if (value === undefined) return '';
  const show = (part: unknown) => withUnixNewlines(textOrJson(part, 2));
  if (!isRecord(value)) return `${show(value)}\n`;
  return Object.entries(value)
    .flatMap(([name, part]) => (part === undefined ? [] : `${name}: ${show(part)}\n`))
    .join('');
}
