import type { Entry } from '../../core/board.ts';
import type { RunRecord } from '../record.ts';
import { currentSteps } from '../step-view.ts';
import { type AuditEntry, entryOf } from './entry.ts';

/** The decisions that were put on the board in the run or for it. One that no step wrote goes by its own id. */
export function boardDecisionsOf(record: RunRecord): AuditEntry[] {
  const decisions = record.boardDecisions();
  if (decisions.length === 0) return [];
  const steps = currentSteps(record.history).filter(({ info }) => info.kind === 'board');
  const writers = new Map(steps.reverse().map((step) => [Object(record.resultOf(step)).id, step]));
  return decisions.map((decision) => {
    const { id, title, key, topic, author, simulated = false, supersededBy, createdAt } = decision;
    const label = title ?? key ?? topic;
    return entryOf(
      writers.get(id) ?? { key: id, info: { kind: 'board', label } },
      {
        label,
        policy: 'decision',
        outcome: 'concluded',
        source: 'board',
        by: author,
        reason: reasonOf(decision),
        simulated,
        superseded: supersededBy !== undefined,
      },
      Date.parse(createdAt),
    );
  });
}

function reasonOf({ text, value, chooses }: Entry): string {
  return [chooses && `Chose ${chooses}.`, value !== undefined && JSON.stringify(value), text].filter(Boolean).join(' ');
}
