import type { StoredEvent } from '../../core/events.ts';
import type { History, StepRecord } from '../../core/history.ts';
import type { Found } from '../find.ts';
import { PROJECT } from '../prepare.ts';

/** A run as it stood just before one of its steps. */
export interface ForkPoint {
  /** The steps that are reused, in the order of their results. */
  kept: StepRecord[];
  /** The project's files, if the run ever looked at them. */
  state: string | undefined;
  /** The steps whose edits may be in those files in part. */
  midway: StepRecord[];
  /** The run's events up to the step's start. */
  earlier: StoredEvent[];
}

export function forkPoint({ journal, run }: Found, history: History, from: StepRecord): ForkPoint {
  const events = [...journal.events(run)];
  const began = events.findLastIndex((event) => beginsLife(event, from.key));
  const attempted = events.findIndex((event, index) => index >= began && marksStart(event, from.key));
  const startSeq = events[attempted === -1 ? began : attempted]!.seq;

  const asked = askedBefore(events, from);
  const before = [...history.steps.values()].filter((step) => asked.has(step.key) || step.seenPass > from.seenPass);
  // Its edits came too late to be in the files, so it must make them again.
  const isLate = ({ info, result }: StepRecord) => info.workspace === PROJECT && result?.wrote && result.seq > startSeq;
  const holds = (step: StepRecord) => step.result && !step.voided && !step.retryOnResume && !isLate(step);

  const sightings = events.flatMap((event) => {
    const state = projectStateIn(event, history, () => journal.value(event.seq));
    // Before a repository's first commit there is nothing to make a worktree on.
    return state && !state.startsWith(':') ? [{ seq: event.seq, state }] : [];
  });
  const { seq: seenAt = 0, state } = sightings.findLast(({ seq }) => seq <= startSeq) ?? sightings[0] ?? {};
  const begun = new Set(events.flatMap((e) => (e.type === 'attempt.started' && e.seq < seenAt ? [e.key] : [])));
  return {
    kept: before.filter(holds).sort((a, b) => a.result!.seq - b.result!.seq),
    state,
    midway: before.filter((step) => isLate(step) && begun.has(step.key) && step.bornPass === from.bornPass),
    earlier: events.filter(({ seq }) => seq <= startSeq),
  };
}

/** The steps that came before `from` in the last pass that asked for it. None of them can rest on its result. */
function askedBefore(events: StoredEvent[], from: StepRecord): Set<string> {
  const asked = new Set<string>();
  let pass = 0;
  for (const event of events) {
    if (event.type === 'pass.started') pass += 1;
    if (pass !== from.seenPass) continue;
    for (const key of keysAskedIn(event)) {
      if (key === from.key) return asked;
      asked.add(key);
    }
  }
  return asked;
}

function keysAskedIn(event: StoredEvent): string[] {
  if (event.type === 'steps.reused') return event.keys;
  return 'step' in event && 'key' in event ? [event.key] : [];
}

function beginsLife(event: StoredEvent, key: string): boolean {
  return 'key' in event && event.key === key && 'step' in event && !event.step!.continued;
}

function marksStart(event: StoredEvent, key: string): boolean {
  return (event.type === 'attempt.started' || event.type === 'step.finished') && event.key === key;
}

function projectStateIn(event: StoredEvent, history: History, value: () => string | undefined): string | undefined {
  const info = 'key' in event ? history.step(event.key).info : undefined;
  if (info?.workspace !== PROJECT) return undefined;
  if (event.type === 'attempt.noted') return event.saw;
  if (event.type === 'attempt.started') return event.before ?? undefined;
  if (event.type !== 'step.finished') return undefined;
  return info.kind === 'worktree' && !event.error ? JSON.parse(value()!).project : (event.after ?? undefined);
}
