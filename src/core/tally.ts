import type { RunStatus, StoredEvent } from './events.ts';
import { History, type StepRecord } from './history.ts';
import { addUsage, NO_USAGE, type Usage } from './usage.ts';

/** A run in figures. It holds no prompt, result, label or path, so it may outlive the run and leave the machine. */
export interface Tally {
  /** The same wherever and however often the run is tallied. */
  id: string;
  /** Grows as the run goes on. */
  revision: number;
  workflow: string;
  version: string | null;
  /** In epoch milliseconds. */
  startedAt: number;
  status: RunStatus;
  simulated: boolean;
  elapsedMs: number;
  agents: AgentTally[];
  /** The steps that a resume did not have to run again. */
  saved: Work & { steps: number };
}

export interface Work {
  /** Of agents. */
  calls: number;
  /** Those for which no cost was reported, and which `usage.costUsd` therefore leaves out. */
  unpricedCalls: number;
  usage: Usage;
  ms: number;
}

/** A call that was cut off has neither succeeded nor failed. */
export interface AgentTally extends Work {
  agent: string;
  model: string | null;
  succeeded: number;
  failed: number;
}

export const NO_WORK: Work = Object.freeze({ calls: 0, unpricedCalls: 0, usage: NO_USAGE, ms: 0 });

export function addWork(a: Work, b: Work): Work {
  return {
    calls: a.calls + b.calls,
    unpricedCalls: a.unpricedCalls + b.unpricedCalls,
    usage: addUsage(a.usage, b.usage),
    ms: a.ms + b.ms,
  };
}

/** All the attempts of one agent at one life of a step. */
interface Call extends Pick<AgentTally, 'agent' | 'model' | 'usage' | 'ms'> {
  simulated: boolean;
  outcome?: 'succeeded' | 'failed';
  /** When its attempt was last heard of, while one is under way. */
  heardAt?: number;
}

/** A fold over a run's events. It sees what a `History` forgets: earlier lives, and agents that were given up on. */
export class Tallier {
  readonly history = new History();
  readonly #calls: Call[] = [];
  readonly #lastCalls = new Map<StepRecord, Call>();
  readonly #saved = new Set<StepRecord>();
  #reused: StepRecord[] = [];
  /** Whether this pass finishes something. Resuming a run that had succeeded, to no effect, saves nothing. */
  #isOfUse = false;

  constructor(events: Iterable<StoredEvent>) {
    for (const event of events) this.#apply(event);
  }

  tally(id: string): Tally {
    const { workflow, created, lastSeq, status, simulated, elapsedMs } = this.history;
    // A rehearsal that was then resumed for real is no part of the real run.
    const counts = (isSimulated = false) => simulated || !isSimulated;
    const saved = [...this.#saved].filter(({ info }) => counts(info.simulated));
    const savedBy = (step: StepRecord) => ({ ...workOf(this.#lastCalls.get(step)), ms: step.result!.ms });
    return {
      id,
      revision: lastSeq,
      workflow,
      version: created!.version?.toString() ?? null,
      startedAt: created!.at,
      status,
      simulated,
      elapsedMs,
      agents: byAgent(this.#calls.filter((call) => counts(call.simulated))),
      saved: { steps: saved.length, ...saved.map(savedBy).reduce(addWork, NO_WORK) },
    };
  }

  #apply(event: StoredEvent): void {
    const { history } = this;
    if (event.type === 'pass.started') [this.#reused, this.#isOfUse] = [[], history.status !== 'succeeded'];
    history.apply(event);
    if (event.type === 'step.finished') this.#isOfUse = true;
    // Going on after a wait is the ordinary course of a run, and no saving.
    if (event.type === 'steps.reused' && history.reason === 'resume')
      for (const key of event.keys) this.#reused.push(history.step(key));
    if (this.#isOfUse) for (const step of this.#reused.splice(0)) if (isWork(step)) this.#saved.add(step);
    if (event.type === 'attempt.noted' || event.type === 'attempt.failed' || event.type === 'step.finished')
      this.#follow(history.step(event.key), event);
  }

  #follow(step: StepRecord, event: StoredEvent): void {
    // A fork's copies name their agents too, outside any attempt.
    if (event.type === 'attempt.noted' && event.agent && step.running) return this.#beginAttempt(step, event.at);
    const call = this.#lastCalls.get(step);
    if (!call) return;
    if (call.heardAt !== undefined) {
      call.ms += Math.max(0, event.at - call.heardAt);
      call.heardAt = event.type === 'attempt.noted' ? event.at : undefined;
    }
    if (event.type === 'attempt.noted' && event.usage) call.usage = addUsage(event.usage, call.usage);
    if (event.type === 'step.finished') call.outcome = event.error ? 'failed' : 'succeeded';
    if (event.type === 'attempt.failed') call.outcome = 'failed';
  }

  #beginAttempt(step: StepRecord, at: number): void {
    const { agent, model = null, info } = step;
    let call = this.#lastCalls.get(step);
    if (!call || call.agent !== agent || call.model !== model) {
      call = { agent: agent!, model, usage: NO_USAGE, ms: 0, simulated: info.simulated === true };
      this.#calls.push(call);
      this.#lastCalls.set(step, call);
    }
    Object.assign(call, { heardAt: at, outcome: undefined });
  }
}

function isWork({ info, result }: StepRecord): boolean {
  return info.kind !== 'wait' && result !== undefined && !result.error && !result.reusedFrom;
}

function workOf(call: Call | undefined): Work {
  if (!call) return NO_WORK;
  return { calls: 1, unpricedCalls: Number(call.usage.costUsd === null), usage: call.usage, ms: call.ms };
}

function byAgent(calls: Call[]): AgentTally[] {
  const sums = new Map<string, AgentTally>();
  for (const call of calls) {
    const { agent, model, outcome } = call;
    const name = JSON.stringify([agent, model]);
    const sum = sums.get(name) ?? { agent, model, succeeded: 0, failed: 0, ...NO_WORK };
    sums.set(name, Object.assign(sum, addWork(sum, workOf(call))));
    if (outcome) sum[outcome] += 1;
  }
  return [...sums.values()];
}
