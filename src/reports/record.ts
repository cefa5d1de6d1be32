import type { Entry } from '../core/board.ts';
import type { StoredEvent } from '../core/events.ts';
import { type Records, recordsOf } from '../core/findings.ts';
import { History, type StepRecord } from '../core/history.ts';
import { fromJsonText } from '../core/result.ts';
import { BoardReader } from '../journal/board-reader.ts';
import type { Journal, Run } from '../journal/journal.ts';

type StepEvent = Extract<StoredEvent, { key: string }>;

/** One reading of a run's journal: its history, and what a history forgets when a step runs anew. */
export class RunRecord {
  readonly runId: string;
  readonly history = new History();
  /** The denials, refused answers, failures and decisions of all passes, each with the step as it then was. */
  readonly incidents: { event: StepEvent; step: StepRecord }[] = [];
  readonly #journal: Journal;
  readonly #run: Run;

  /** `onEvent` hears each event once the history has. */
  constructor(journal: Journal, run: Run, onEvent?: (event: StoredEvent, history: History) => void) {
    this.runId = run.id;
    this.#journal = journal;
    this.#run = run;
    for (const event of journal.events(run)) {
      this.history.apply(event);
      onEvent?.(event, this.history);
      if (!('key' in event) || !isIncident(event)) continue;
      const step = this.history.step(event.key);
      this.incidents.push({ event, step: { ...step, wait: step.wait && { ...step.wait } } });
    }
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
}

function isIncident(event: StepEvent): boolean {
  return event.type === 'wait.settled' || Boolean('denied' in event ? event.denied : 'error' in event && event.error);
}
