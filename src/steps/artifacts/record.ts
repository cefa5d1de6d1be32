import type { StepRecord } from '../../core/history.ts';
import type { Branch } from '../../engine/branch.ts';
import { perform } from '../../engine/perform.ts';
import type { Task } from '../../engine/task.ts';

/** Records what a machine found of a step's work, as a step of its own. It holds for as long as that work does. */
export function recordCheck<Found extends object>(
  branch: Branch,
  kind: 'findings' | 'artifacts',
  { key, info, result }: StepRecord,
  find: (task: Task) => Promise<Found>,
): Promise<Found & { step: string }> {
  return perform(branch, {
    kind,
    identity: key,
    title: `${kind} of ${info.label}`,
    options: { phase: info.phase },
    simulated: info.simulated,
    files: { workspace: branch.setting.workspace, readOnly: true },
    isStale: (_since, record) => record.result!.seq < result!.seq,
    run: async (task) => JSON.parse(JSON.stringify({ ...(await find(task)), step: key })),
  });
}
