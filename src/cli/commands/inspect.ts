import { formatDuration } from '../../core/duration.ts';
import type { RunListing } from '../../operations/inspect.ts';
import { formatUsage } from '../../reports/narrate.ts';
import type { Commands } from '../commands.ts';
import { describeStatus } from '../status.ts';
import { fields, table } from '../table.ts';
import { forStdout, type Paint, printable } from '../terminal.ts';
import { describeEnforcement } from './sandbox.ts';
import { sendable } from './serving.ts';

export const inspectCommands: Commands<'status' | 'steps' | 'show' | 'diff' | 'logs'> = {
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
        label: step.item ? `${step.label} (${step.item})` : step.label,
      }));
      return table(rows, paint) || 'No steps.';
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
        return `${paint('bold', printable(`# ${name}: ${where}`))}\n${forStdout(diff)}\n`;
      };
      return changes.map(describe).join('\n') || 'The run has no change from a worktree.';
    },
  },
  logs: { ...sendable.logs, examples: ['logs last --follow', 'logs last report'], render: () => undefined },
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
  return table(rows, paint) || 'No runs yet. `cairn init` writes a workflow to start from.';
}
