import { valueAtDots } from '../core/dotted-path.ts';
import { CairnError } from '../core/errors.ts';
import { digest } from '../core/key.ts';
import { textOrJson } from '../core/text.ts';
import type { Owner } from '../journal/owner.ts';
import type { Firing, Trigger, TriggerTable } from '../journal/triggers.ts';
import type { Job } from './job.ts';

const MAX_RUNS_A_MINUTE = 60;

export interface RoutineData {
  job: Job;
  kind: 'api' | 'github';
  /** The events that it takes, as `name` or `name.action`. With none, it takes all. */
  events: string[];
  /** For each path in the payload, the values of which it must have one. */
  match: Record<string, string[]>;
}

export type Routine = Trigger<RoutineData>;
export type Routines = TriggerTable<RoutineData>;

export interface Delivery {
  id: string;
  event?: string;
  payload: unknown;
}

/** Why a routine does not take a delivery, if it does not. */
export function mismatch({ kind, events, match }: RoutineData, { event, payload }: Delivery): string | undefined {
  if (kind === 'github' && event === 'ping') return 'It is the ping with which GitHub tests a webhook.';
  const names = event === undefined ? [] : [event, `${event}.${textOrJson(valueAtDots(payload, 'action'))}`];
  if (events.length > 0 && !names.some((name) => events.includes(name)))
    return `The event is not ${events.join(' or ')}.`;
  const unmet = Object.entries(match).find(
    ([path, values]) => !values.includes(textOrJson(valueAtDots(payload, path))),
  );
  return unmet && `${unmet[0]} is not ${unmet[1].join(' or ')}.`;
}

/** Inside a transaction: makes a delivery `owner`'s to start, unless it came before. One that failed may come again. */
export function takeDelivery(table: Routines, routine: Routine, id: string, payload: string, owner: Owner): Firing {
  const earlier = table.firing(routine, id);
  if (earlier && earlier.status !== 'failed') return earlier;
  const at = Date.now();
  if ((table.starts(routine, MAX_RUNS_A_MINUTE)[MAX_RUNS_A_MINUTE - 1]?.at ?? 0) > at - 60_000) {
    throw new CairnError(
      'TOO_MANY_EVENTS',
      `Routine ${routine.name} has started ${MAX_RUNS_A_MINUTE} runs within a minute.`,
      { hint: 'Send the event again in a minute.' },
    );
  }
  const runId = `${routine.name}-${digest(`${routine.number}:${id}`).slice(0, 12)}`;
  return table.record({ trigger: routine.number, key: id, at, status: 'starting', runId, owner, payload });
}
