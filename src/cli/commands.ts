import { relative } from 'node:path';
import { formatDuration } from '../core/duration.ts';
import { plural } from '../core/text.ts';
import type { Problem } from '../formats/graph/problems.ts';
import type { Context } from '../operations/context.ts';
import type { Check } from '../operations/doctor.ts';
import type { OperationName, ResultOf } from '../operations/index.ts';
import type { RunListing } from '../operations/inspect.ts';
import type { Field } from '../operations/operation.ts';
import type { Preview } from '../operations/running.ts';
import { formatUsage } from '../reports/narrate.ts';
import { boardCommands } from './board.ts';
import { describeEnforcement, sandboxCommands } from './sandbox.ts';
import { evalCommands } from './evals.ts';
import { hostCommands } from './hosting.ts';
import type { Request } from './program.ts';
import { reportCommands } from './reports.ts';
import { attachable, sendable, servingCommands } from './serving.ts';
import { skillCommands } from './skills.ts';
import { describeStatus } from './status.ts';
import { fields, paintStatus, table } from './table.ts';
import { teamCommands } from './teams.ts';
import { type Paint, printable } from './terminal.ts';
import { triggerCommands } from './triggers.ts';
import { BAD_USAGE, describeOutput, describeRun, exitCodeOf } from './verdict.ts';

/** How an operation looks on the command line. */
export interface Command<Result = never> {
  /** If it is not the operation's name. */
  words?: string;
  aliases?: string[];
  examples: string[];
  /** It may drive a run, and so shows progress. */
  drives?: boolean | 'many';
  /** Flags that are no fields of the operation. */
  flags?: Record<string, Field>;
  /** Another way to carry out this input, if it calls for one. */
  through?(input: Request['input']): Promise<Detour> | undefined;
  /** Completes the input when there is no `--json`. */
  forPeople?(input: Record<string, unknown>): Record<string, unknown>;
  /** For stdout. */
  render(result: Result, paint: Paint): string | undefined;
  /** For stderr. */
  remark?(result: Result, paint: Paint): string | undefined;
  exitCode?(result: Result): number;
}

/** `carryOut` is the usual way: it performs the operation and prints the result. Both give the exit code. */
export type Detour = (
  request: Request,
  context: Context,
  carryOut: (input: Request['input'], context: Context) => Promise<number>,
) => Promise<number>;

/** As `timeout` exits, so that a shell script never goes on from a run that is not over. */
const TIMED_OUT = 124;

const outcome = { render: describeOutput, remark: describeRun, exitCode: exitCodeOf };
const decision = { ...outcome, drives: true };

export const commands: { [Name in OperationName]: Command<ResultOf<Name>> } = {
  init: {
    aliases: ['scaffold'],
    examples: ['init', 'init triage --format yaml', 'init jobs/nightly.mjs', 'init --from release-cut'],
    render: ({ file, next }) => printable(`Wrote ${relative('.', file)}. Try it with \`${next}\`.`),
  },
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
  status: {
    ...sendable.status,
    examples: ['status', 'status last --json'],
    render: (result, paint) => (Array.isArray(result) ? listRuns(result, paint) : describeStatus(result, paint)),
  },
  steps: {
    examples: ['steps last', 'steps last --status failed --json'],
    render(steps, paint) {
      const rows = steps.map((step) => ({
        key: step.stepKey,
        status: step.status + (step.reused ? ` (reused${step.reusedFrom ? ` from ${step.reusedFrom}` : ''})` : ''),
        kind: step.simulated ? 'mock' : step.kind,
        attempts: step.attempts,
        time: step.durationMs === null ? '' : formatDuration(step.durationMs),
        phase: step.phase ?? '',
        label: step.label,
      }));
      return rows.length > 0 ? table(rows, paint) : 'No steps.';
    },
  },
  show: {
    examples: ['show last report', 'show last', 'show review.ts'],
    render: (result, paint) =>
      fields(
        'request' in result
          ? {
              ...result,
              request: null,
              ...(result.request as object),
              sandbox: result.sandbox && describeEnforcement(result.sandbox),
              result: null,
              output: result.result,
            }
          : result,
        paint,
      ),
  },
  diff: {
    examples: ['diff last', 'diff last src/parse.ts'],
    render(changes, paint) {
      const describe = ({ name, ref, landedAs, diff }: (typeof changes)[number]) => {
        const where = landedAs
          ? `landed as ${landedAs.slice(0, 12)}`
          : `not landed; check it out with \`git switch --detach ${ref}\``;
        return `${paint('bold', printable(`# ${name}: ${where}`))}\n${process.stdout.isTTY ? printable(diff) : diff}\n`;
      };
      return changes.map(describe).join('\n') || 'The run has no change from a worktree.';
    },
  },
  logs: { ...sendable.logs, examples: ['logs last --follow', 'logs last report'], render: () => undefined },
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
  approve: {
    ...sendable.approve,
    ...decision,
    examples: ['approve last', "approve nightly --step deploy --note 'Looks right' --wait", 'approve last --all'],
  },
  reject: { ...sendable.reject, ...decision, examples: ["reject last --note 'Keep the old API'"] },
  answer: { ...decision, examples: ['answer last staging', 'answer last --step region --value answer.json'] },
  signal: { ...decision, examples: [`signal nightly ci-done '{"passed":true}'`] },
  reconcile: { ...decision, examples: ['reconcile last --retry', `reconcile last publish --done --result '{"id":7}'`] },
  list: {
    examples: ['list', 'list --json'],
    render(entries, paint) {
      const rows = entries.map(({ name, file, builtIn, description, error }) => ({
        name,
        file: builtIn ? 'built in' : relative('.', file),
        description: error ? `broken: ${error.message}` : (description ?? ''),
      }));
      return table(rows, paint);
    },
  },
  validate: {
    examples: ['validate fix.yaml', 'validate review --json'],
    render({ ok, file, problems }) {
      const errors = problems.filter(({ severity }) => severity === 'error').length;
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
  doctor: {
    examples: ['doctor', 'doctor review', 'doctor --agent codex --live'],
    render: ({ checks }, paint) => describeChecks(checks, paint),
    exitCode: ({ ok }) => (ok ? 0 : 1),
  },
  ...hostCommands,
  ...sandboxCommands,
  ...servingCommands,
  ...skillCommands,
  ...teamCommands,
  ...triggerCommands,
  gc: {
    examples: ['gc --dry-run', 'gc --older-than 7d --all', 'gc nightly'],
    render({ removed, keptRefs, dryRun }) {
      const kept =
        keptRefs.length > 0
          ? ['Work that never landed stays on these refs. `git update-ref -d REF` removes one.', ...keptRefs]
          : [];
      return [`${dryRun ? 'Would remove' : 'Removed'} ${plural(removed.length, 'run')}.`, ...removed, ...kept].join(
        '\n',
      );
    },
  },
  ...boardCommands,
  ...reportCommands,
  ...evalCommands,
  stateCheck: {
    words: 'state check',
    examples: ['state check'],
    render({ ok, file, format, latestFormat, runs, problems }) {
      const fix = 'Restore it from a copy, or move it away to start an empty store.';
      if (!ok) return printable(`${[`${file} has problems:`, ...problems].join('\n  ')}\n${fix}`);
      if (format === null) return `There is no journal yet at ${file}.`;
      return `${file} is whole: ${plural(runs, 'run')}, format ${format}${format < latestFormat ? `, and a copy migrated to ${latestFormat} cleanly` : ''}.`;
    },
    exitCode: ({ ok }) => (ok ? 0 : 1),
  },
};

function listRuns(runs: RunListing[], paint: Paint): string {
  const rows = runs.map(({ runId, workflow, status, simulated, counts, usage, createdAt }) => ({
    run: runId,
    workflow,
    status: status + (simulated ? ' (simulated)' : ''),
    steps: counts.ran + counts.reused + counts.failed,
    started: `${formatDuration(Date.now() - Date.parse(createdAt))} ago`,
    usage: usage.inputTokens > 0 ? formatUsage(usage) : '',
  }));
  return rows.length > 0 ? table(rows, paint) : 'No runs yet. `cairn init` writes a workflow to start from.';
}

function describeProblems(problems: Problem[]): string[] {
  return problems.map(({ severity, place, message }) => printable(`${relative('.', place)}: ${severity}: ${message}`));
}

function describeChecks(checks: Check[], paint: Paint): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const margin = `\n${' '.repeat('warning'.length + width + 4)}`;
  const lines = checks.map(({ name, status, detail, fix }) => {
    const text = printable(fix ? `${detail}${status === 'absent' ? ' ' : '\n'}Fix: ${fix}` : detail);
    const head = `${paintStatus(status.padEnd('warning'.length), paint)}  ${printable(name).padEnd(width)}`;
    return `${head}  ${text.replaceAll('\n', margin)}`;
  });
  return lines.join('\n');
}

function describePreview({ reused, steps, notReached, error }: Preview, paint: Paint): string {
  const rows = steps.map(({ stepKey, reason, kind, label }) => ({ key: stepKey, why: reason, kind, label }));
  return [
    `A resume would reuse ${plural(reused, 'step')} and run ${steps.length}${steps.length > 0 ? ', and then whatever their results call for' : ''}.`,
    rows.length > 0 && table(rows, paint),
    error && printable(`The workflow then throws: ${error.message}`),
    notReached > 0 &&
      `${plural(notReached, 'recorded step')} not reached, and reused unless what they depend on changes.`,
  ]
    .filter(Boolean)
    .join('\n');
}
