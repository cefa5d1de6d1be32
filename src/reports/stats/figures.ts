import { addWork, type AgentTally, NO_WORK, type Tally, type Work } from '../../core/tally.ts';

/** The outcomes and the means are of runs or, for an agent, of its calls. */
export interface Figures extends Omit<Work, 'ms'> {
  runs: number;
  succeeded: number;
  partial: number;
  failed: number;
  /** From 0 to 1, among those three. What was cancelled or has not ended counts for neither side. */
  successRate: number | null;
  meanMs: number | null;
  /** Among those whose whole cost is known. */
  meanCostUsd: number | null;
}

/** A run, or the part that one agent had in it. */
export interface Sample {
  tally: Tally;
  part?: AgentTally;
}

export function figuresOf(samples: Sample[]): Figures {
  const outcomes = { succeeded: 0, partial: 0, failed: 0 };
  const [time, cost] = [new Mean(), new Mean()];
  let all = NO_WORK;
  for (const { tally, part } of samples) {
    const work = part ?? tally.agents.reduce(addWork, NO_WORK);
    const { calls, unpricedCalls, usage } = work;
    all = addWork(all, work);
    if (part) {
      outcomes.succeeded += part.succeeded;
      outcomes.failed += part.failed;
      time.add(part.ms, calls);
      cost.add(usage.costUsd ?? 0, calls - unpricedCalls);
    } else if (tally.status in outcomes) {
      outcomes[tally.status as keyof typeof outcomes] += 1;
      time.add(tally.elapsedMs, 1);
      if (usage.costUsd !== null && unpricedCalls === 0) cost.add(usage.costUsd, 1);
    }
  }
  const ended = outcomes.succeeded + outcomes.partial + outcomes.failed;
  return {
    runs: new Set(samples.map(({ tally }) => tally)).size,
    ...outcomes,
    successRate: ended === 0 ? null : outcomes.succeeded / ended,
    meanMs: time.value,
    meanCostUsd: cost.value,
    calls: all.calls,
    unpricedCalls: all.unpricedCalls,
    usage: all.usage,
  };
}

class Mean {
  #sum = 0;
  #count = 0;

  add(sum: number, count: number): void {
    this.#sum += sum;
    this.#count += count;
  }

  get value(): number | null {
    return this.#count === 0 ? null : this.#sum / this.#count;
  }
}
