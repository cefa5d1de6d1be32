import type { BoardQuery } from '../core/board.ts';
import type { Wait } from '../core/events.ts';
import type { Summary } from '../core/summary.ts';
import { indent, shellWord, textOrJson } from '../core/text.ts';

export type OpenWait = Summary['waits'][number];

/** The proposal for a person to read. Texts inside it keep their lines. */
export function proposalText({ kind, proposal }: Wait): string | undefined {
  if (proposal === null || ['budget', 'quota', 'host'].includes(kind)) return undefined;

  if (typeof proposal !== 'object' || Array.isArray(proposal)) return textOrJson(proposal, 2);
  const fields = Object.entries(proposal).map(([name, value]) => [name, textOrJson(value, 2)] as const);
  return fields
    .map(([name, text]) => (text.includes('\n') ? `${name}:\n${indent(text)}` : `${name}: ${text}`))
    .join('\n');
}

/** The commands that settle a wait. */
export function advice(runId: string, wait: OpenWait): string[] {
  const { kind, stepKey, hash, proposal, choices, topic = '', claim } = wait;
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
    case 'host':
      return claim && Date.now() < (claim.until ?? Infinity)
        ? [`${claim.actor} has taken it. To hand in the result: \`cairn result ${runId} ${stepKey} FILE\``]
        : [`Take it: \`cairn dispatch ${runId}\``];
    case 'board':
      return [boardAdvice(runId, proposal as BoardQuery)];
    default:
      return [];
  }
}

/** The command that is likely to end a wait on the board. */
function boardAdvice(runId: string, query: BoardQuery): string {
  const [id, status] = [query.id, query.status].map((field) => [field].flat()[0]);
  if (id === undefined || status === undefined)
    return `It continues once an entry matches. See \`cairn board read --run ${runId}\`.`;
  const update = `cairn board update ${shellWord(id)} --status ${shellWord(status)}`;
  // Without the run, a real entry that a simulation waits on would really change.
  return `To go on: \`${'simulated' in query ? `${update} --run ${runId}` : update}\``;
}
