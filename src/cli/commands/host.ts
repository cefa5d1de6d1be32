import type { HostTask } from '../../operations/host/dispatch.ts';
import type { Commands } from '../commands.ts';
import { describeOutput, describeRun, outcome } from '../summary.ts';
import { fields } from '../table.ts';
import { type Paint, printable } from '../terminal.ts';

const VERDICTS = {
  accepted: 'The result was accepted.',
  failed: 'The failure was recorded.',
  pending: 'The result is kept, and will be checked when the run goes on.',
};

export const hostCommands: Commands<'plan' | 'dispatch' | 'result'> = {
  plan: {
    ...outcome,
    drives: true,
    examples: ['plan review', 'plan review.ts --dir src --id nightly --json'],
  },
  dispatch: {
    examples: ['dispatch last --json', 'dispatch last --limit 1 --lease 10m', 'dispatch last --peek'],
    render: (tasks, paint) => tasks.map((task) => describeTask(task, paint)).join('\n\n') || undefined,
    remark: ({ length }) =>
      length > 0 ? undefined : 'No step is free. `--peek` lists the claimed ones, and `cairn status` shows the runs.',
  },
  result: {
    examples: ['result last review answer.md', "result last count --text '7'", "result last fix --error 'No access'"],
    render: describeOutput,
    remark: (receipt, paint) => `${VERDICTS[receipt.verdict]}\n${describeRun(receipt, paint)}`,
  },
};

function describeTask({ runId, stepKey, label, token, earlier, prompt, ...rest }: HostTask, paint: Paint): string {
  const { kind: _kind, schema: _schema, leaseUntil, ...facts } = rest;
  const handIn = `Write the answer to the result path, then: \`cairn result ${runId} ${stepKey} --token ${token}\``;
  return [
    paint('bold', printable(`# ${label} (${stepKey})`)),
    fields({ ...facts, leaseUntil, earlier: earlier.length > 0 ? earlier : null }, paint),
    `\n${printable(prompt)}\n`,
    token && handIn,
  ]
    .filter(Boolean)
    .join('\n');
}
