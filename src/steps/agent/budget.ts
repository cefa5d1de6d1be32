import { formatDuration, toMilliseconds } from '../../core/duration.ts';
import type { RunOptions } from '../../core/events.ts';
import { plural } from '../../core/text.ts';
import type { Usage } from '../../core/usage.ts';
import { type Pass, perPass } from '../../engine/pass.ts';
import type { Task } from '../../engine/task.ts';
import { SharedWait, waitOn } from '../../engine/wait.ts';

export const DEFAULT_MAX_AGENTS = 100;
export const DEFAULT_MAX_COST_USD = 25;
/** An approval raises a cap past the estimate, and at least doubles it, or the very next call would ask again. */
const HEADROOM = 1.25;

const FLAGS = { maxAgents: '--max-agents', maxCost: '--max-cost', maxTokens: '--max-tokens', maxTime: '--max-time' };
type Cap = keyof typeof FLAGS;

interface Overrun {
  cap: Cap;
  limit: number;
  used: number;
  estimate: number;
}

export const budgetOf = perPass((pass) => new Budget(pass));

/** Holds agent calls back when those already asked for would pass a cap of the run. Simulated ones never get here. */
class Budget {
  readonly #pass: Pass;
  readonly #wait = new SharedWait();
  /** Asked for and not begun, and begun and not finished. */
  readonly #queued = new Set<Task>();
  readonly #underWay = new Set<Task>();
  /** Over all passes. */
  #begun = 0;
  /** What finished calls used, for the estimate. Not every agent reports a cost. */
  readonly #sample = { calls: 0, tokens: 0, pricedCalls: 0, costUsd: 0 };

  constructor(pass: Pass) {
    this.#pass = pass;
    for (const { info, lives, result, usage } of pass.history.steps.values()) {
      if (info.kind !== 'agent' || info.simulated) continue;
      this.#begun += lives;
      if (result) this.#learn(usage, lives);
    }
  }

  ask(task: Task): void {
    const wasCutOff = task.info.continued && task.record.startedAt !== undefined;
    const isRetry = task.pass.history.steps.get(task.key)?.voided === 'retry';
    if (isRetry) this.#begun -= 1;
    (wasCutOff ? this.#underWay : this.#queued).add(task);
  }

  begin(task: Task): void {
    if (!this.#queued.delete(task)) return;
    this.#underWay.add(task);
    this.#begun += 1;
  }

  finish(task: Task): void {
    this.#queued.delete(task);
    if (this.#underWay.delete(task)) this.#learn(task.record.usage, task.record.lives);
  }

  allows(task: Task): boolean {
    return this.#overruns(task).length === 0;
  }

  awaitRaise(task: Task): Promise<void> {
    return this.#wait.join(task, async () => {
      const overruns = this.#overruns(task);
      const grants: RunOptions = Object.fromEntries(
        overruns.map(({ cap, limit, estimate }) => [
          cap,
          Math.ceil(Math.max(estimate * (cap === 'maxAgents' ? 1 : HEADROOM), 2 * limit, 1)),
        ]),
      );
      const flags = overruns.map(({ cap }) => `${FLAGS[cap]} ${grants[cap]}${cap === 'maxTime' ? 'ms' : ''}`).join(' ');
      const proposal = {
        waitingCalls: this.#queued.size,
        estimate: Object.fromEntries(overruns.map(({ cap, ...figures }) => [cap, figures])),
        command: `cairn resume ${this.#pass.run.id} ${flags}`,
      };
      const label = overruns.map(explain).join(' ');
      const decision = await waitOn(task, { kind: 'budget', label, proposal, choices: ['approve', 'reject'], grants });
      if (decision?.choice === 'approve') return;
      this.#pass.end({
        status: 'failed',
        error: {
          code: 'BUDGET_REFUSED',
          message: `${label} ${decision?.actor} refused to raise it.`,
          hint: `To go on after all: \`${proposal.command}\`.`,
        },
      });
    });
  }

  #overruns(task: Task): Overrun[] {
    const { history, project } = this.#pass;
    const {
      maxAgents = DEFAULT_MAX_AGENTS,
      maxCost = DEFAULT_MAX_COST_USD,
      maxTokens = Infinity,
      maxTime = Infinity,
    } = { ...project.config, ...history.options };
    const { calls, tokens, pricedCalls, costUsd } = this.#sample;
    // A call that has begun is held back only by what has really been spent.
    const isNew = this.#queued.has(task);
    const ahead = isNew ? this.#queued.size + this.#underWay.size : 0;
    const measure = (cap: Cap, limit: number, used: number, each: number): Overrun[] =>
      used >= limit || used + each * ahead > limit
        ? [{ cap, limit, used, estimate: Math.max(used + each * Math.max(ahead, 1), limit) }]
        : [];

    const asked = this.#begun + this.#queued.size;
    const spent = history.usage.costUsd ?? 0;
    return [
      ...(isNew && asked > maxAgents
        ? [{ cap: 'maxAgents' as const, limit: maxAgents, used: this.#begun, estimate: asked }]
        : []),
      ...measure('maxCost', maxCost, spent, costUsd / (pricedCalls || 1)),
      ...measure('maxTokens', maxTokens, countTokens(history.usage), tokens / (calls || 1)),
      ...measure('maxTime', toMilliseconds(maxTime, 'maxTime'), history.elapsedMs, 0),
    ];
  }

  #learn(usage: Usage | undefined, calls: number): void {
    if (!usage) return;
    this.#sample.calls += calls;
    this.#sample.tokens += countTokens(usage);
    if (usage.costUsd === null) return;
    this.#sample.pricedCalls += calls;
    this.#sample.costUsd += usage.costUsd;
  }
}

function countTokens({ inputTokens, outputTokens }: Usage): number {
  return inputTokens + outputTokens;
}

function explain({ cap, limit, used, estimate }: Overrun): string {
  const dollars = (amount: number) => `$${amount.toFixed(2)}`;
  switch (cap) {
    case 'maxAgents':
      return `The run asks for ${plural(estimate, 'agent call')} (${used} begun), and its cap is ${limit}.`;
    case 'maxCost':
      return `The calls asked for would bring the run to about ${dollars(estimate)} (${dollars(used)} spent), and its cap is ${dollars(limit)}.`;
    case 'maxTokens':
      return `The calls asked for would bring the run to about ${Math.round(estimate)} tokens (${used} used), and its cap is ${limit}.`;
    case 'maxTime':
      return `The run has taken ${formatDuration(used)}, and its cap is ${formatDuration(limit)}.`;
  }
}
