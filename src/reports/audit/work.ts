import type { StepRecord } from '../../core/history.ts';
import { excerpt } from '../../core/text.ts';
import type { RunRecord } from '../record.ts';
import { predecessorsOf } from '../step-view.ts';
import { type AuditEntry, entryOf, type Facts } from './entry.ts';

/** What stands behind the result of a step that no check or person has an entry for. */
export function workOf(step: StepRecord, record: RunRecord): AuditEntry {
  const { kind } = step.info;
  const { error, setback, reusedFrom } = step.result!;
  const who: Pick<Facts, 'policy' | 'source'> =
    kind === 'agent'
      ? { policy: 'answer', source: 'agent' }
      : { policy: kind === 'land' ? 'landing' : 'command', source: 'machine' };
  if (error) return entryOf(step, { ...who, outcome: 'failed', reason: excerpt(error.message, 300) });
  if (kind === 'land') return entryOf(step, landing(step, record));
  if (kind === 'agent') {
    const form = record.requestOf(step).schema ? 'Its answer fits its schema.' : 'Its answer is free text.';
    const reason = reusedFrom ? `${form} It was given in run ${reusedFrom}.` : form;
    return entryOf(step, { ...who, outcome: 'claimed', reason });
  }
  const reason =
    kind === 'exec' ? `It exited with code ${setback ? Object(record.resultOf(step)).exitCode : 0}.` : 'It returned.';
  return entryOf(step, { ...who, outcome: setback ? 'failed' : 'accepted', reason });
}

function landing(step: StepRecord, record: RunRecord): Facts {
  const commits = record.resultOf(step) as string[] | null;
  const { into, check } = record.requestOf(step);
  const landed = `Moved ${into} to ${commits?.at(-1)!.slice(0, 12)}`;
  const reason = !commits
    ? `${into} moved while the check ran, so this merge was dropped.`
    : check
      ? `${landed}, after its check passed on the merged tree: ${check}`
      : `${landed}, unverified: it had no check.`;
  const about = stepsOfLanding(step, record);
  return { policy: 'landing', outcome: commits ? 'accepted' : 'refused', source: 'machine', reason, about };
}

/** Its merges, checks, repairs and gates: the way back to it, for as long as that stays in its scope. */
function stepsOfLanding(land: StepRecord, { history }: RunRecord): string[] {
  const scope = land.info.slot!.replace(/\d+$/, '');
  const way = new Set([land]);
  for (const step of way) {
    for (const earlier of predecessorsOf(step, history)) {
      // A simulated step has no slot.
      if (earlier.info.slot?.startsWith(scope) ?? step.info.kind !== 'merge') way.add(earlier);
    }
  }
  return [...way].slice(1).map(({ key }) => key);
}
