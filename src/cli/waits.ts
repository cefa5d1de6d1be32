import { indent, truncate } from '../core/text.ts';
import { advice, type OpenWait, proposalText } from '../reports/waits.ts';
import { type Paint, printable } from './terminal.ts';

const PROPOSAL_LINES = 20;
const MAX_LINE_LENGTH = 400;

/** What a wait shows, in short, and the commands that settle it. */
export function describeWait(runId: string, wait: OpenWait, paint: Paint): string {
  const lines = proposalText(wait)?.split('\n') ?? [];
  const shown = lines.slice(0, PROPOSAL_LINES).map((line) => truncate(line, MAX_LINE_LENGTH));
  const isCut = shown.join('\n') !== lines.join('\n');
  const [title, ...restOfLabel] = wait.label.split('\n');
  const body = [
    ...restOfLabel,
    ...shown.map((line) => `│ ${line}`),
    isCut && `All of it: \`cairn show ${runId} ${wait.stepKey}\``,
    wait.files && `Files: ${Object.keys(wait.files).join(', ')}`,
    wait.until !== undefined && `Until ${new Date(wait.until).toLocaleString()}.`,
    ...advice(runId, wait),
  ];
  const head = `  ${paint('yellow', `waiting (${wait.kind})`)} ${printable(title!)}`;
  return [head, ...body.flatMap((line) => (line ? indent(indent(printable(line))) : []))].join('\n');
}
