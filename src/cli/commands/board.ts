import type { Entry } from '../../core/board.ts';
import { indent, plural } from '../../core/text.ts';
import type { BoardSummary } from '../../journal/board-reader.ts';
import type { Written } from '../../operations/board/work.ts';
import type { Commands } from '../commands.ts';
import { fields, table } from '../table.ts';
import { type Paint, printable } from '../terminal.ts';

const DEFAULT_LIMIT = 100;
const HOW_TO_SETTLE = 'To settle it: `cairn board write decision REASON --chooses ID`.';

export const boardCommands: Commands<`board${'Read' | 'Write' | 'Update' | 'Summary'}`> = {
  boardRead: {
    words: 'board read',
    examples: [
      'board read --kind task --status open',
      "board read --search 'flaky login test'",
      'board read --run last --as-of 120',
    ],
    render: (entries, paint) => (entries.length === 1 ? fields(entries[0]!, paint) : listEntries(entries, paint)),
    remark({ length }) {
      if (length === 0) return 'What simulated runs wrote shows only with --simulated or --run.';
      return length === DEFAULT_LIMIT ? 'There may be more: see --limit and --offset.' : undefined;
    },
  },
  boardWrite: {
    words: 'board write',
    examples: [
      "board write memory 'The login test needs a clean database'",
      'board write fact --key node --value 20',
      "board write decision 'CI runs 20' --chooses fact-3f9a1c2b4d5e6f",
    ],
    render: ({ id }) => id,
    remark: describeEffects,
  },
  boardUpdate: {
    words: 'board update',
    examples: ['board update task-3f9a1c2b4d5e6f --status done'],
    render: (entry, paint) => fields({ ...entry, continued: undefined }, paint),
    remark: describeEffects,
  },
  boardSummary: {
    words: 'board summary',
    examples: ['board summary', 'board summary --run last --as-of 120'],
    render: describeSummary,
  },
};

function listEntries(entries: Entry[], paint: Paint): string {
  const rows = entries.map((entry) => ({
    id: entry.id,
    scope: entry.scope === 'run' ? `run ${entry.run}` : 'project',
    topic: entry.topic,
    author: entry.author,
    status: [
      entry.status,
      entry.conflicts && 'conflict',
      entry.supersededBy && 'superseded',
      entry.simulated && 'simulated',
    ]
      .filter(Boolean)
      .join(', '),
    content: gist(entry),
  }));
  return table(rows, paint) || 'No entries.';
}

function gist({ key, title, text, path, value, about, replyTo, chooses }: Entry): string {
  const json = JSON.stringify(value);
  if (key !== undefined && json !== undefined) return `${key} = ${json}`;
  const parts = [
    replyTo && `re ${replyTo}`,
    chooses && `chose ${chooses}`,
    key,
    title ?? text ?? path ?? json ?? about,
  ];
  return parts.filter(Boolean).join(': ');
}

function describeEffects({ conflicts, continued = [] }: Written): string | undefined {
  const lines = continued.map(({ runId, status, error }) =>
    status === 'waiting'
      ? `Run ${runId} waited for this, but could not continue. ${error?.message ?? 'Run the program that started it again.'}`
      : `Run ${runId} continues. Follow it with \`cairn wait ${runId}\`.`,
  );
  if (conflicts) lines.unshift(`It is in conflict with ${conflicts.slice(0, 5).join(', ')}. ${HOW_TO_SETTLE}`);
  return lines.length > 0 ? printable(lines.join('\n')) : undefined;
}

function describeSummary({ entries, topics, statuses, conflicts, decisions }: BoardSummary, paint: Paint): string {
  if (entries === 0) return 'No entries.';
  const tally = (counts: Record<string, number>, name = plural) =>
    Object.entries(counts)
      .map(([word, count]) => name(count, word).replace(/memorys$/, 'memories'))
      .join(', ');
  const section = (title: string, body: string) => `${paint('bold', title)}\n${indent(body)}`;
  const work = Object.entries(statuses).map(
    ([kind, counts]) => `${kind}: ${tally(counts, (count, status) => `${count} ${status}`)}`,
  );
  return [
    table(
      topics.map(({ kinds, ...topic }) => ({ ...topic, kinds: tally(kinds) })),
      paint,
    ),
    work.length > 0 && section('Statuses', printable(work.join('\n'))),
    conflicts.length > 0 && section('Conflicts', `${listEntries(conflicts, paint)}\n${HOW_TO_SETTLE}`),
    decisions.length > 0 && section('Latest decisions', listEntries(decisions, paint)),
  ]
    .filter(Boolean)
    .join('\n\n');
}
