import type { BoardQuery } from '../core/board.ts';
import type { Wait } from '../core/events.ts';
import type { Summary } from '../core/summary.ts';
import { shellWord } from '../core/text.ts';
import { boardAdvice } from './board.ts';
import { indent } from './table.ts';
import { type Paint, printable } from './terminal.ts';

type OpenWait = Summary['waits'][number];

const PROPOSAL_LINES = 20;

/** What a wait shows, in short, and the commands that settle it. */
export function describeWait(runId: string, wait: OpenWait, paint: Paint): string {
  const lines = proposalText(wait)?.split('\n') ?? [];
  const shown = lines.slice(0, PROPOSAL_LINES).map((line) => (line.length > 400 ? `${line.slice(0, 400)}…` : line));
  const isCut = shown.join('\n') !== lines.join('\n');
  const body = [
    ...shown.map((line) => `│ ${line}`),
    isCut && `All of it: \`cairn show ${runId} ${wait.stepKey}\``,
    wait.files && `Files: ${Object.keys(wait.files).join(', ')}`,
    wait.until !== undefined && `Until ${new Date(wait.until).toLocaleString()}.`,
    ...advice(runId, wait),
  ];
  const head = `  ${paint('yellow', `waiting (${wait.kind})`)} ${printable(wait.label)}`;
  return [head, ...body.flatMap((line) => (line ? indent(indent(printable(line))) : []))].join('\n');
}

/** The proposal for a person to read. Texts inside it keep their lines. */
export function proposalText({ kind, proposal }: Wait): string | undefined {
  if (proposal === null || kind === 'budget' || kind === 'quota') return undefined;
  const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));
  if (typeof proposal !== 'object' || Array.isArray(proposal)) return asText(proposal);
  const fields = Object.entries(proposal).map(([name, value]) => [name, asText(value)] as const);
  return fields
    .map(([name, text]) => (text.includes('\n') ? `${name}:\n${indent(text)}` : `${name}: ${text}`))
    .join('\n');
}

export function advice(runId: string, { kind, stepKey, hash, proposal, choices, topic = '' }: OpenWait): string[] {
  const target = `${runId} --step ${stepKey}`;
  const name = shellWord(topic);
  switch (kind) {
    case 'gate':
      return [
        `Yes: \`cairn approve ${runId} --hash ${hash}\``,
        `No:  \`cairn reject ${runId} --hash ${hash} --note TEXT\``,
      ];
    case 'question':
      return [`Answer${choices.length > 0 ? ` (${choices.join(', ')})` : ''}: \`cairn answer ${target} TEXT\``];
    case 'signal':
      return [`Send it: \`cairn signal ${runId} ${name}\``];
    case 'reconcile':
      return [`If so: \`cairn reconcile ${target} --done\``, `To run it again: \`cairn reconcile ${target} --retry\``];
    case 'budget':
      return [`To go on: \`${Object(proposal).command}\``];
    case 'quota':
      return [`To try it now: \`cairn approve ${target}\``];
    case 'board':
      return [boardAdvice(runId, proposal as BoardQuery)];
    default:
      return [];
  }
}
