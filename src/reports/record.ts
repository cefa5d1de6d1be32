import type { Entry } from '../core/board.ts';
import type { StoredEvent } from '../core/events.ts';
import { type Records, recordsOf } from '../core/findings.ts';
import { History, type StepRecord } from '../core/history.ts';
import { fromJsonText } from '../core/result.ts';
import { truncate } from '../core/text.ts';
import { BoardReader } from '../journal/board-reader.ts';
import type { Journal, Run } from '../journal/journal.ts';

const KEPT_LINES = 100;
const MAX_LINE_LENGTH = 500;

type StepEvent = Extract<StoredEvent, { key: string }>;

/** One reading of a run's journal: its history, and what a history forgets when a step runs anew. */
export class RunRecord {
  readonly runId: string;
  readonly history = new History();
  /** The denials, refused answers, failures and decisions of all passes, each with the step as it then was. */
  readonly incidents: { event: StepEvent; step: StepRecord }[] = [];
  /** The end of what the latest pass logged. */
  readonly lastLines: { at: number; text: string }[] = [];
  readonly #passes: { at: number; clockMs: number }[] = [];
  readonly #journal: Journal;
  readonly #run: Run;

  /** `onEvent` hears each event once the history has. */
  constructor(journal: Journal, run: Run, onEvent?: (event: StoredEvent, history: History) => void) {
    this.runId = run.id;
    this.#journal = journal;
    this.#run = run;
    this.catchUp(onEvent);
  }

  /** Reads what has been journaled since. */
  catchUp(onEvent?: (event: StoredEvent, history: History) => void): void {
    for (const event of this.#journal.events(this.#run, this.history.lastSeq)) {
      this.history.apply(event);
      onEvent?.(event, this.history);
      if (event.type === 'pass.started') this.#passes.push({ at: event.at, clockMs: this.history.elapsedMs });
      // Each pass logs its lines again.
      if (event.type === 'pass.started') this.lastLines.length = 0;
      if (event.type === 'log') this.#keepLine(event);
      if (!('key' in event) || !isIncident(event)) continue;
      const step = this.history.step(event.key);
      this.incidents.push({ event, step: { ...step, wait: step.wait && { ...step.wait } } });
    }
  }

  /** A time as the milliseconds that the run had worked by then. */
  clockAt(time: number): number {
    const { status, elapsedMs } = this.history;
    const index = this.#passes.findLastIndex(({ at }) => at <= time);
    const pass = this.#passes[index];
    const end = this.#passes[index + 1]?.clockMs ?? (status === 'running' ? Infinity : elapsedMs);
    return pass ? Math.min(pass.clockMs + time - pass.at, end) : 0;
  }

  records<Kind extends keyof Records>(kind: Kind) {
    return recordsOf(kind, this.history, (seq) => this.#journal.value(seq));
  }

  boardDecisions(): Entry[] {
    const reader = new BoardReader(this.#journal.database, { run: this.#run, simulated: this.history.simulated });
    const decisions = reader.read({ kind: 'decision', superseded: true, limit: Number.MAX_SAFE_INTEGER });
    return decisions.filter(({ run }) => run === this.runId);
  }

  requestOf({ requestSeq }: StepRecord): Record<string, unknown> {
    return Object(requestSeq && fromJsonText(this.#journal.value(requestSeq)));
  }

  resultOf({ result }: StepRecord): unknown {
    return result && fromJsonText(this.#journal.value(result.seq));
  }

  labelOf(key: string): string {
    return this.history.steps.get(key)?.info.label ?? key;
  }

  #keepLine({ at, text }: { at: number; text: string }): void {
    if (this.lastLines.push({ at, text: truncate(text, MAX_LINE_LENGTH) }) > KEPT_LINES) this.lastLines.shift();
  }
}

function isIncident(event: StepEvent): boolean {
  return event.type === 'wait.settled' || Boolean('denied' in event ? event.denied : 'error' in event && event.error);
}
