import { excerpt, indent, plural, textOrJson } from '../../core/text.ts';
import type { Contest } from '../../operations/candidates/work.ts';
import type { Commands } from '../commands.ts';
import { outcome } from '../summary.ts';
import { fields } from '../table.ts';
import { type Paint, printable } from '../terminal.ts';

type Name = `topology${'List' | 'Show' | 'Validate' | 'Apply'}` | `candidate${'List' | 'Score' | 'Select'}`;

export const teamCommands: Commands<Name> = {
  topologyList: {
    words: 'topology list',
    examples: ['topology list'],
    render: (entries, paint) =>
      fields(Object.fromEntries(entries.map(({ name, description }) => [name, description])), paint),
  },
  topologyShow: {
    words: 'topology show',
    examples: ['topology show debate', 'topology show judge-panel --members 5 --criterion correctness'],
    render: ({ yaml }) => printable(yaml.trimEnd()),
  },
  topologyValidate: {
    words: 'topology validate',
    examples: ['topology validate debate --using claude --using codex'],
    render: ({ calls }) => `It is valid, and makes about ${plural(calls, 'agent call')}.`,
  },
  topologyApply: {
    ...outcome,
    drives: true,
    words: 'topology apply',
    examples: [
      "topology apply debate 'Should the cache move to Redis?' --rounds 3",
      "topology apply map-reduce 'Find dead code' --item src --item test",
      'topology apply judge-panel --run last --step plan --criterion risk',
    ],
  },
  candidateList: {
    words: 'candidate list',
    examples: ['candidate list last'],
    render: (contests, paint) =>
      contests.map((contest) => describeContest(contest, paint)).join('\n\n') || 'It has no candidates.',
  },
  candidateScore: {
    words: 'candidate score',
    examples: ["candidate score last 2 --score correctness=9 --score clarity=6 --rationale 'Right, but dense'"],
    render: describeContest,
  },
  candidateSelect: {
    ...outcome,
    drives: true,
    words: 'candidate select',
    examples: ['candidate select last', "candidate select last 2 --reason 'The smallest change'"],
  },
};

function describeContest(
  { runId, stepKey, label, status, criteria, candidates, missing, selection }: Contest,
  paint: Paint,
): string {
  const entries = candidates.map(({ number, name, value, change, score, votes, disqualified }) => {
    const standing = disqualified
      ? `out: ${excerpt(disqualified, 200)}`
      : score === null
        ? 'not scored'
        : `${score} of 10`;
    const lines = [
      excerpt(textOrJson(value), 300),
      change &&
        `${plural(change.files.length, 'file')}: git diff ${change.base.slice(0, 12)} ${change.commit.slice(0, 12)}`,
      ...votes.map(({ judge, total, rationale }) => `${judge} (${total}): ${excerpt(rationale, 200)}`),
    ];
    return `${number}. ${name} (${standing})\n${indent(lines.filter(Boolean).join('\n'))}`;
  });
  const lines = [
    ...entries,
    ...missing.map(({ name, error }) => `Missing: ${name}. ${error.message}`),
    selection &&
      `${selection.winner ? `Selected by ${selection.by}: ${selection.winner}.` : 'Undecided.'} ${selection.reason}`,
    ...(status === 'waiting'
      ? [
          `Criteria: ${Object.keys(criteria).join(', ')}. In full: \`cairn show ${runId} ${stepKey}\``,
          `Score one: \`cairn candidate score ${runId} 1 --score N --rationale TEXT\``,
          `Select one: \`cairn candidate select ${runId} 1 --reason TEXT\``,
        ]
      : []),
  ];
  return `${paint('bold', printable(label))} (${status})\n${printable(lines.filter(Boolean).join('\n'))}`;
}
