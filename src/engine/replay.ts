import type { RunEvent, StepInfo } from '../core/events.ts';
import { type History, mayHaveWritten, type StepRecord } from '../core/history.ts';
import type { Effect } from './effect.ts';

export type RunReason = 'new' | 'unfinished' | 'retry' | 'redo' | 'replaced' | 'stale';

/** The newest of the results that were handed back, by journal order and by the pass that began them. */
interface Frontier {
  seq: number;
  bornPass: number;
}

/**
 * Decides which records may answer a step. It keeps nothing between passes: the order of hand-back shows what came
 * after what, so a record that was stale before a crash is stale after it.
 */
export class Replay {
  /** Of the steps that were handed back. Unlike the run's usage, it grows the same way in every replay. */
  outputTokens = 0;
  /** Whether a simulated result was handed back, so that whatever follows may rest on it. */
  simulated = false;
  readonly #history: History;
  readonly #keepAll: boolean;
  readonly #asked = new Set<StepRecord>();
  readonly #results: Frontier = { seq: 0, bornPass: 0 };
  readonly #writes = new Map<string | undefined, Frontier>();
  #reused: Extract<RunEvent, { type: 'steps.reused' }> | undefined;

  constructor(history: History, keepAll: boolean) {
    this.#history = history;
    this.#keepAll = keepAll;
  }

  /** The latest pass to have begun a step whose result was handed back. */
  get newestPass(): number {
    return this.#results.bornPass;
  }

  /** Why the step must run, or `undefined` if its record answers it. */
  ask(key: string, effect: Effect): RunReason | undefined {
    const record = this.#history.steps.get(key);
    if (!record) return 'new';
    this.#asked.add(record);
    if (record.voided === 'retry' || record.voided === 'redo') return record.result ? record.voided : 'redo';
    if (this.#keepAll && record.result) return undefined;
    if (record.voided || this.#isReplaced(record)) return 'replaced';
    if (record.info.from !== effect.files?.workspace.state) return 'stale';
    if (!record.result) return 'unfinished';
    return effect.isStale?.(this.#changesSince(record), record) ? 'stale' : undefined;
  }

  reuse(record: StepRecord, info: StepInfo): void {
    this.#reused ??= { type: 'steps.reused', keys: [] };
    this.#reused.keys.push(record.key);
    const { slot, label, phase, from, lineage, follows, joins, once, timeout, retries } = record.info;
    const isRewired = info.lineage !== lineage || info.follows !== follows || String(info.joins) !== String(joins);
    const hasOtherLimits = info.once !== once || info.timeout !== timeout || info.retries !== retries;
    const isMoved = info.slot !== slot || info.label !== label || info.phase !== phase || info.from !== from;
    if (isMoved || isRewired || hasOtherLimits) (this.#reused.moved ??= {})[record.key] = info;
  }

  /** The reuses that the journal has not heard of. */
  takeReused(): RunEvent | undefined {
    const event = this.#reused;
    this.#reused = undefined;
    return event;
  }

  handedBack(record: StepRecord): void {
    this.outputTokens += record.usage?.outputTokens ?? 0;
    if (record.info.simulated) this.simulated = true;
    advance(this.#results, record);
    if (!record.result?.wrote || record.info.from !== undefined) return;
    const { workspace } = record.info;
    this.#writes.set(workspace, advance(this.#writes.get(workspace) ?? { seq: 0, bornPass: 0 }, record));
  }

  /**
   * If the step in its slot was asked for too, that one was inserted before it and replaced nothing. One that changed
   * no file has undone nothing, and counts only once a pass has come to its end with it.
   */
  #isReplaced(record: StepRecord): boolean {
    const successor = this.#history.successorOf(record);
    if (!successor || successor.bornPass === this.#history.pass || this.#asked.has(successor)) return false;
    return mayHaveWritten(successor);
  }

  #changesSince(record: StepRecord) {
    const source = record.seenPass < this.#history.editedPass;
    // Unedited code puts no step before another that it did not before, whatever timers do to the order of asking.
    const isPast = (frontier: Frontier | undefined) =>
      frontier !== undefined && (source ? frontier.seq > record.result!.seq : frontier.bornPass > record.seenPass);
    return { source, results: isPast(this.#results), files: isPast(this.#writes.get(record.info.workspace)) };
  }
}

function advance(frontier: Frontier, { result, bornPass }: StepRecord): Frontier {
  frontier.seq = Math.max(frontier.seq, result!.seq);
  frontier.bornPass = Math.max(frontier.bornPass, bornPass);
  return frontier;
}
