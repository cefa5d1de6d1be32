import type { Summary } from '../core/summary.ts';
import { indent } from './table.ts';
import { type Paint, printable } from './terminal.ts';

type OpenWait = Summary['waits'][number];

/** What a wait shows, and the commands that settle it. */
export function describeWait(runId: string, wait: OpenWait, paint: Paint): string {
  const body = advice(runId, wait).map((line) => indent(indent(printable(line))));
  return [`  ${paint('yellow', `waiting (${wait.kind})`)} ${printable(wait.label)}`, ...body].join('\n');
}

function advice(runId: string, { kind, stepKey, proposal, until }: OpenWait): string[] {
  const target = `${runId} --step ${stepKey}`;
  switch (kind) {
    case 'reconcile':
      return [
        String(proposal),
        `If so: \`cairn reconcile ${target} --done\``,
        `To run it again: \`cairn reconcile ${target} --retry\``,
      ];
    case 'budget':
      return [`To go on: \`${Object(proposal).command}\``];
    default:
      return until === undefined ? [] : [`Until ${new Date(until).toLocaleString()}.`];
  }
}
