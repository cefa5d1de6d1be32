import { relative } from 'node:path';
import type { Commands } from '../commands.ts';
import { forStdout, printable } from '../terminal.ts';
import { statsCommand } from './stats.ts';

type Name = 'graph' | 'report' | 'audit' | 'stats';

export const reportCommands: Commands<Name> = {
  graph: {
    examples: ['graph last', 'graph last --view critical-path', 'graph last --focus test --depth 1 --format mermaid'],
    forPeople: (input) => ({ format: 'text', ...input }),
    render: ({ text }) => printable(text!),
  },
  report: {
    examples: ['report last', 'report last --output report.html', 'report last --format sarif --output findings.sarif'],
    forPeople: (input) => (input.output === undefined ? { format: 'markdown', ...input } : input),
    render({ file, text }) {
      if (file) return printable(`Wrote ${relative('.', file)}.`);
      return forStdout(text!);
    },
  },
  audit: {
    examples: ['audit last', 'audit last --step review', 'audit last --denied', 'audit last --policy panel --json'],
    forPeople: (input) => ({ format: 'text', ...input }),
    render: ({ text }) => printable(text!),
  },
  stats: statsCommand,
};
