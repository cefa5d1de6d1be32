import type { Agent } from '../../agents/agent.ts';
import { customAgent, loadAgent } from '../../agents/registry.ts';
import type { ErrorData } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { type Pass, perPass } from '../../engine/pass.ts';
import { Slots } from '../../engine/slots.ts';
import type { Task } from '../../engine/task.ts';
import { SharedWait, waitOn } from '../../engine/wait.ts';

/** When a vendor does not say when a quota resets, this is how often Cairn tries it. */
const QUOTA_PROBE_MS = 15 * 60_000;
const MIN_QUOTA_WAIT_MS = 60_000;

const standings = perPass(() => new Map<string, Promise<Standing>>());

export function standingOf(pass: Pass, name: string): Promise<Standing> {
  const known = standings(pass);
  if (!known.has(name))
    known.set(
      name,
      loadAgent(name, pass.project).then((agent) => new Standing(pass, name, agent)),
    );
  return known.get(name)!;
}

/** What a pass has learnt about one agent. All steps share it, so that one step's bad news spares the others. */
export class Standing {
  readonly name: string;
  readonly agent: Agent;
  /** Narrows under a rate limit, and widens again with each success. */
  readonly slots: Slots;
  /** Why no call can succeed until a person acts. */
  down: ErrorData | undefined;
  /** When its quota resets. */
  limitedUntil = 0;
  readonly #pass: Pass;
  readonly #quotaWait = new SharedWait();
  #narrowedAt = 0;

  constructor(pass: Pass, name: string, agent: Agent) {
    this.#pass = pass;
    this.name = name;
    this.agent = agent;
    this.slots = new Slots(pass.slots.limit);
    pass.secrets.learn(customAgent(name, pass.project.config)?.env ?? {});
    for (const { wait } of pass.history.steps.values()) {
      const isOurs = wait?.kind === 'quota' && isRecord(wait.proposal) && wait.proposal.agent === name;
      if (isOurs && !wait.decision) this.limitedUntil = Math.max(this.limitedUntil, wait.until!);
    }
  }

  get isReady(): boolean {
    return !this.down && this.limitedUntil <= Date.now();
  }

  succeeded(): void {
    this.slots.limit = Math.min(this.slots.limit + 1, this.#pass.slots.limit);
  }

  failed(error: ErrorData, startedAt: number): void {
    if (error.code === 'AGENT_AUTH' || error.code === 'AGENT_MISSING') this.#goDown(error);
    if (error.code === 'AGENT_QUOTA') this.#exhaust(error);
    // Calls that were already under way tell nothing about the narrower limit.
    if (error.code === 'AGENT_RATE_LIMIT' && startedAt >= this.#narrowedAt) this.#narrow();
  }

  awaitReset(task: Task): Promise<void> {
    return this.#quotaWait.join(task, async () => {
      const until = this.limitedUntil;
      const proposal = { agent: this.name, resetAt: new Date(until).toISOString() };
      const label = `The quota of ${this.name} is used up`;
      const decision = await waitOn(task, { kind: 'quota', label, proposal, choices: ['approve'], until, timer: true });
      if (decision) this.limitedUntil = 0;
    });
  }

  #goDown(error: ErrorData): void {
    if (!this.down) this.#pass.notice(`No more calls go to ${this.name}. ${error.message}`);
    this.down = error;
  }

  #exhaust({ details }: ErrorData): void {
    const now = Date.now();
    const resetAt = typeof details?.resetAt === 'number' ? details.resetAt : now + QUOTA_PROBE_MS;
    const wasReady = this.isReady;
    this.limitedUntil = Math.max(this.limitedUntil, resetAt > now ? resetAt : now + MIN_QUOTA_WAIT_MS);
    if (wasReady)
      this.#pass.notice(
        `The quota of ${this.name} is used up. Nothing starts on it before ${new Date(this.limitedUntil).toLocaleString()}.`,
      );
  }

  #narrow(): void {
    this.#narrowedAt = performance.now();
    if (this.slots.limit === 1) return;
    this.slots.limit = Math.floor(this.slots.limit / 2);
    this.#pass.notice(`${this.name} is rate limited, and now gets ${this.slots.limit} at a time.`);
  }
}
