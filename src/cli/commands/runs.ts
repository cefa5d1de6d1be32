import { plural } from '../../core/text.ts';
import type { Preview } from '../../operations/running.ts';
import type { Commands } from '../commands.ts';
import { exitCodeOf, TIMED_OUT } from '../exit-codes.ts';
import { describeOutput, describeRun, outcome } from '../summary.ts';
import { table } from '../table.ts';
import { type Paint, printable } from '../terminal.ts';
import { attachable, sendable } from './serving.ts';

export const runCommands: Commands<'run' | 'resume' | 'fork' | 'wait' | 'cancel'> = {
  run: {
    ...attachable,
    ...outcome,
    drives: true,
    examples: [
      'run review.ts --mock',
      'run review --dir src --agent codex',
      `run review --input '{"dir":"src"}' --id nightly --detach`,
    ],
  },
  resume: {
    ...sendable.resume,
    drives: true,
    examples: ['resume last', 'resume last --dry-run', "resume nightly --redo 'verify*' --agent claude"],
    render: (result, paint) => ('dryRun' in result ? describePreview(result, paint) : describeOutput(result)),
    remark: (result, paint) => ('dryRun' in result ? undefined : describeRun(result, paint)),
    exitCode: (result) => ('dryRun' in result ? 0 : exitCodeOf(result)),
  },
  fork: {
    ...outcome,
    drives: true,
    examples: ['fork last --from fix --agent codex', 'fork nightly --from review --model opus --id second-opinion'],
  },
  wait: {
    ...outcome,
    examples: ['wait last', 'wait nightly --timeout 10m --json'],
    exitCode: (summary) => (summary.status === 'running' ? TIMED_OUT : exitCodeOf(summary)),
  },
  cancel: {
    ...sendable.cancel,
    examples: ['cancel last'],
    render: describeRun,
    remark: ({ status }) => (status === 'cancelled' ? undefined : 'It had already ended, and was left as it is.'),
  },
};

function describePreview({ reused, steps, notReached, error }: Preview, paint: Paint): string {
  const rows = steps.map(({ stepKey, reason, kind, label }) => ({ key: stepKey, why: reason, kind, label }));
  return [
    `A resume would reuse ${plural(reused, 'step')} and run ${steps.length}${steps.length > 0 ? ', and then whatever their results call for' : ''}.`,
    table(rows, paint),
    error && printable(`The workflow then throws: ${error.message}`),
    notReached > 0 &&
      `${plural(notReached, 'recorded step')} not reached, and reused unless what they depend on changes.`,
  ]
    .filter(Boolean)
    .join('\n');
}
