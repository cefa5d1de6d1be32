import type { Settings } from '../../agents/agent.ts';
import { type ErrorData, fromErrorData } from '../../core/errors.ts';
import type { Recovery } from '../../engine/effect.ts';
import { type Pass, perPass } from '../../engine/pass.ts';
import type { Task } from '../../engine/task.ts';
import { limitsFor } from '../../executors/access.ts';
import { jobOf } from '../attempt.ts';
import type { NamedSandbox } from '../sandbox.ts';
import { withBoardTools } from './board-tools.ts';
import { budgetOf } from './budget.ts';
import { converse, type Question } from './dialogue.ts';
import { awaitHost, replyOf, wasOffered } from './host.ts';
import { firstInstalled, isLeftToHost, namedDefault } from './installed.ts';
import type { AgentOptions } from './options.ts';
import { recoveryFrom } from './recovery.ts';
import { settingsFor, withoutRefused } from './settings.ts';
import { type Standing, standingOf } from './standing.ts';

export interface CallPlan {
  question: Question;
  options: AgentOptions;
  settings: Settings;
  sandbox: NamedSandbox | undefined;
  /** Settings that the agent refuses are left out, with a notice. */
  lenient: boolean;
}

const defaultAgentOf = perPass(async (pass) => {
  const named = namedDefault(pass.history.options, pass.project);
  if (named) return named;
  const found = await firstInstalled(pass.project);
  pass.notice(`Using ${found}, the first agent found on the PATH. Choose another with --agent.`);
  return found;
});

/** The attempts of one agent step: which agent takes each, when it may start, and what follows a failure. */
export class AgentCall {
  readonly #task: Task;
  readonly #plan: CallPlan;
  readonly #budget: ReturnType<typeof budgetOf> | undefined;
  /** The agents that are still worth trying, in order of preference. */
  #candidates: Standing[] | undefined;
  #current: Standing | undefined;
  #startedAt = 0;

  constructor(task: Task, plan: CallPlan) {
    this.#task = task;
    this.#plan = plan;
    this.#budget = task.info.simulated ? undefined : budgetOf(task.pass);
    this.#budget?.ask(task);
    task.onEnd = () => this.#budget?.finish(task);
  }

  async admit(): Promise<(() => void) | void> {
    const task = this.#task;
    const { pass } = task;
    this.#candidates ??= await this.#findCandidates().catch((error: unknown) => this.#failRun(pass.describe(error)));
    for (;;) {
      const usable = this.#candidates.filter(({ down }) => !down);
      const next = this.#agentAtWork(usable) ?? usable.find(({ isReady }) => isReady);
      if (usable.length === 0) this.#failRun(this.#candidates.at(-1)!.down!);
      else if (next?.agent.pulls && (wasOffered(task) || this.#budget?.allows(task) !== false))
        return this.#offer(next);
      else if (this.#budget?.allows(task) === false) await this.#budget.awaitRaise(task);
      else if (!next) await usable.reduce((a, b) => (b.limitedUntil < a.limitedUntil ? b : a)).awaitReset(task);
      else {
        const release = await this.#takeSlots(next);
        // Much may have happened while it stood in line.
        if (next.isReady && this.#budget?.allows(task) !== false) {
          this.#current = next;
          this.#budget?.begin(task);
          return release;
        }
        release();
      }
    }
  }

  async attempt(): Promise<unknown> {
    const task = this.#task;
    const { question, options, sandbox } = this.#plan;
    const standing = this.#current!;
    const { name, agent } = standing;
    const settings = await this.#settingsFor(standing);
    // A role's rights follow the step's key, which a shared process cannot pass to its commands.
    const isAlone = task.pass.project.config.warm === false || task.info.role !== undefined;
    const job = { ...jobOf(task, options, sandbox), name, isAlone };

    this.#startedAt = performance.now();
    if (agent.pulls) return converse(task, question, { agent: replyOf(task, agent, settings), settings, job });
    const speak = (mcp = settings.mcp) => converse(task, question, { agent, settings: { ...settings, mcp }, job });
    const result = await (options.boardTools && !agent.simulated
      ? withBoardTools(task, (board) => speak({ ...settings.mcp, board }))
      : speak());
    standing.succeeded();
    return result;
  }

  recover(error: ErrorData): Recovery | undefined {
    const standing = this.#current;
    if (!standing) return undefined;
    standing.failed(error, this.#startedAt);
    error.details = { ...error.details, agent: standing.name };
    const earlier = this.#task.failures.filter(({ details }) => details?.agent === standing.name);
    // A host is told of a refusal, and decides for itself whether to go on.
    const { options } = this.#plan;
    const recovery = recoveryFrom(error, earlier, standing.agent.pulls ? { ...options, repairs: Infinity } : options);
    if (recovery || options.once) return recovery;
    this.#candidates = this.#candidates!.filter((other) => other !== standing);
    return this.#candidates.some(({ down }) => !down) ? { afterMs: 0 } : undefined;
  }

  /** An attempt that an earlier process left under way stays with the agent that it began with. */
  #agentAtWork(usable: Standing[]): Standing | undefined {
    const { info, record } = this.#task;
    if (this.#current || !info.continued || !record.ticket) return undefined;
    return usable.find(({ name, isReady }) => isReady && name === record.agent);
  }

  /** It holds no slot: the limit applies as hosts claim steps, when there may be no process. */
  async #offer(host: Standing): Promise<void> {
    this.#current = host;
    this.#budget?.begin(this.#task);
    await awaitHost(this.#task, this.#plan.question, await this.#settingsFor(host), this.#plan.options);
  }

  async #findCandidates(): Promise<Standing[]> {
    const { pass } = this.#task;
    const names = pass.history.options.mock
      ? ['mock']
      : isLeftToHost(pass.history.options, pass.project) && !this.#task.info.simulated
        ? ['host']
        : [this.#plan.options.using ?? (await defaultAgentOf(pass))].flat();
    const candidates = await Promise.all(names.map((name) => standingOf(pass, name)));
    const tools = this.#plan.options.boardTools && { mcp: { board: { url: 'http://127.0.0.1' } } };
    for (const standing of candidates) standing.agent.check?.({ ...(await this.#settingsFor(standing)), ...tools });
    return candidates;
  }

  async #settingsFor({ name, agent }: Standing): Promise<Settings> {
    const { pass } = this.#task;
    const { settings: asked, options, lenient } = this.#plan;
    const isDefault = options.using === undefined || name === namedDefault(pass.history.options, pass.project);
    const model = asked.model ?? (isDefault ? defaultModel(pass, name) : undefined);
    const { dir } = this.#task.effect.files!.workspace;
    const limits = limitsFor(
      agent,
      { named: this.#plan.sandbox, run: pass.history.options.sandbox },
      dir,
      pass.project.env,
    );
    const settings = settingsFor(name, agent, { ...asked, ...limits, model }, pass.project.config);
    if (agent.simulated) return settings;
    if (model !== undefined && settings.model === undefined) {
      pass.notice(
        `${name} has no model for the alias "${model}" and uses its default. Set one under "models" in cairn.config.json.`,
      );
    }
    if (!lenient) return settings;
    return withoutRefused(agent, settings, (option) =>
      pass.notice(`${name} cannot honour the script's ${option}, and runs without it.`),
    );
  }

  async #takeSlots(standing: Standing): Promise<() => void> {
    const { signal, pass } = this.#task;
    const releaseAgent = await standing.slots.acquire(signal);
    const releaseRun = await pass.slots.acquire(signal).catch((error: unknown) => {
      releaseAgent();
      throw error;
    });
    return () => {
      releaseRun();
      releaseAgent();
    };
  }

  /** Every other call would end the same way, and none of them is the step's fault: a resume finds it still to do. */
  #failRun(error: ErrorData): never {
    this.#task.pass.end({ status: 'failed', error: this.#task.describe(fromErrorData(error)) });
    throw fromErrorData(error);
  }
}

/** The model in the configuration goes with the agent in the configuration. */
function defaultModel({ history, project: { config } }: Pass, name: string): string | undefined {
  return history.options.model ?? ((config.agent ?? name) === name ? config.model : undefined);
}
