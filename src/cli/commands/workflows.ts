import { relative } from 'node:path';
import { plural } from '../../core/text.ts';
import { formatProblem, isError, type Problem } from '../../formats/graph/problems.ts';
import type { Commands } from '../commands.ts';
import { BAD_USAGE } from '../exit-codes.ts';
import { table } from '../table.ts';
import { printable } from '../terminal.ts';

export const workflowCommands: Commands<'init' | 'list' | 'validate' | 'convert'> = {
  init: {
    aliases: ['scaffold'],
    examples: ['init', 'init triage --format yaml', 'init jobs/nightly.mjs', 'init --from release-cut'],
    render: ({ file, next }) => printable(`Wrote ${relative('.', file)}. Try it with \`${next}\`.`),
  },
  list: {
    examples: ['list', 'list --json'],
    render(entries, paint) {
      const rows = entries.map(({ name, file, builtIn, package: isPackage, description, error }) => ({
        name,
        file: builtIn ? 'built in' : isPackage ? 'package' : relative('.', file),
        description: error ? `broken: ${error.message}` : (description ?? ''),
      }));
      return table(rows, paint);
    },
  },
  validate: {
    examples: ['validate fix.yaml', 'validate review --json'],
    render({ ok, file, problems }) {
      const errors = problems.filter(isError).length;
      const verdict = ok ? 'is valid' : `has ${plural(errors, 'problem')}`;
      return [...describeProblems(problems), printable(`${relative('.', file)} ${verdict}.`)].join('\n');
    },
    exitCode: ({ ok }) => (ok ? 0 : BAD_USAGE),
  },
  convert: {
    examples: ['convert release.md', 'convert release.json --output release.yaml'],
    render: ({ file, yaml }) => (file ? printable(`Wrote ${relative('.', file)}.`) : yaml),
    remark: ({ problems }) => describeProblems(problems).join('\n') || undefined,
  },
};

function describeProblems(problems: Problem[]): string[] {
  return problems.map((problem) => printable(formatProblem({ ...problem, place: relative('.', problem.place) })));
}
