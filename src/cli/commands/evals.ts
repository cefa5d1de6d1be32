import { relative } from 'node:path';
import { headline, toMarkdown } from '../../evals/markdown.ts';
import type { EvalResult } from '../../evals/results.ts';
import type { Commands } from '../commands.ts';
import { printable } from '../terminal.ts';

type Name = `eval${'Snapshot' | 'Replay' | 'Compare' | 'Score' | 'Gate' | 'Report'}`;

const inFull = (result: EvalResult) => printable(result.at === '' ? neverRun(result) : toMarkdown(result));

export const evalCommands: Commands<Name> = {
  evalSnapshot: {
    words: 'eval snapshot',
    examples: ['eval snapshot last --id review'],
    render: ({ suite, file, status, simulated }) =>
      printable(
        `Wrote ${relative('.', file)}, which expects a run that ends as ${status}${simulated ? ', on simulated answers' : ''}.\nRead it, commit it, and run \`cairn eval gate ${suite}\` in CI.`,
      ),
  },
  evalReplay: {
    words: 'eval replay',
    examples: ['eval replay review'],
    render: (result) => printable(headline(result)),
  },
  evalCompare: { words: 'eval compare', examples: ['eval compare review'], render: inFull },
  evalScore: {
    words: 'eval score',
    drives: 'many',
    examples: ['eval score triage --agent claude --agent codex'],
    render: inFull,
  },
  evalGate: {
    words: 'eval gate',
    examples: ['eval gate review'],
    render: inFull,
    exitCode: ({ passed, stale }) => (passed && !stale ? 0 : 1),
  },
  evalReport: {
    words: 'eval report',
    examples: ['eval report', 'eval report review'],
    render: (results) => results.map(inFull).join('\n\n') || 'No suite has a result yet.',
  },
};

function neverRun({ suite }: EvalResult): string {
  return `${suite} has not been run. Run it with \`cairn eval score ${suite}\`.`;
}
