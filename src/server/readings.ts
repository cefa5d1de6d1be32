import type { RunStatus } from '../core/events.ts';
import { summarize, type Summary } from '../core/summary.ts';
import type { Journal } from '../journal/journal.ts';
import { type Found, observe } from '../operations/find.ts';
import { RunRecord } from '../reports/record.ts';

const KEPT_RUNS = 200;
const KEPT_STEPS = 300_000;
const IDLE_MS = 300_000;

/** A step that runs on writes no event, and yet may come to be on the critical path. */
const RETIME_MS = 5_000;

const shelves = new WeakMap<Journal, Map<number, Reading>>();

/** A run's record, up to date. It is kept between requests, so watching a run costs only its new events. */
export function readingOf(found: Found): Reading {
  const { journal, run } = found;
  const shelf = shelves.get(journal) ?? new Map<number, Reading>();
  shelves.set(journal, shelf);
  const reading = shelf.get(run.number) ?? new Reading(found, () => shelf.delete(run.number));
  shelf.delete(run.number);
  reading.catchUp(found);

  let steps = [...shelf.values()].reduce((sum, { history }) => sum + history.steps.size, 0);
  for (const oldest of shelf.values()) {
    if (shelf.size < KEPT_RUNS && steps < KEPT_STEPS) break;
    steps -= oldest.history.steps.size;
    oldest.drop();
  }
  shelf.set(run.number, reading);
  return reading;
}

/** Without the output. */
export function keptSummaryOf(found: Found): Summary {
  return found.run.summary ?? readingOf(found).derive(summaryOf);
}

const summaryOf = ({ runId, history }: RunRecord) => summarize(runId, history);

class Reading {
  readonly record: RunRecord;
  /** Changes whenever anything about the run has. */
  revision = '';
  readonly #derived = new Map<unknown, unknown>();
  readonly #onDrop: () => void;
  readonly #idle = setTimeout(() => this.drop(), IDLE_MS).unref();
  /** As the events have it, which an onlooker may know better. */
  #status: RunStatus;

  constructor({ journal, run }: Found, onDrop: () => void) {
    this.#onDrop = onDrop;
    this.record = new RunRecord(journal, run);
    this.#status = this.history.status;
  }

  get history() {
    return this.record.history;
  }

  catchUp(found: Found): void {
    const { history } = this;
    this.#idle.refresh();
    history.status = this.#status;
    this.record.catchUp();
    this.#status = history.status;
    const { status } = observe(found, history);
    const revision = [history.lastSeq, status, status === 'running' && Math.floor(Date.now() / RETIME_MS)].join();
    if (revision !== this.revision) this.#derived.clear();
    this.revision = revision;
  }

  /** Calls `make` once for each revision. */
  derive<Value>(make: (record: RunRecord) => Value): Value {
    if (!this.#derived.has(make)) this.#derived.set(make, make(this.record));
    return this.#derived.get(make) as Value;
  }

  drop(): void {
    clearTimeout(this.#idle);
    this.#onDrop();
  }
}
