import { setMaxListeners } from 'node:events';
import { CairnError, hasCode } from '../../core/errors.ts';
import { show } from '../../core/schema/values.ts';
import { plural, textOrJson } from '../../core/text.ts';
import type { Workflow } from '../../core/workflow.ts';
import { Branch } from '../../engine/branch.ts';
import { drop, runPipeline } from '../../steps/fan-out.ts';
import { phase } from '../../steps/progress.ts';
import { gate } from '../../steps/waits.ts';
import { actionOf } from './envelope.ts';
import { blameLastStep, isUnblamed, loopLimit, someFailed } from './failures.ts';
import { isolate } from './isolation.ts';
import type { StepContext, StepResult } from './kind.ts';
import { Limit } from './limit.ts';
import type { Node, Plan, PlannedAction } from './plan.ts';
import { hasExpression, type Template } from './templates.ts';

export const DEFAULT_ROUNDS = 3;

/** What `steps.ID` is. */
export interface Outcome {
  status: 'succeeded' | 'skipped' | 'failed';
  output: unknown;
  error: string | null;
  /** With `isolation`: what its worktree gave, or each item's. */
  change?: unknown;
}

/** What a step carries from one of its executions to the next. */
export interface Memory {
  /** Its tries in all, and those since work was last sent back to it. */
  round: number;
  attempt: number;
  feedback: string | undefined;
  /** The last output, or that of each item. */
  previous: unknown[];
  /** The items that need no other try when the step sends work back only to itself. */
  accepted: Outcome[];
}

/** What the expressions of one item can read. It is kept current from try to try. */
interface Variables extends Record<'inputs' | 'env' | 'workflow' | 'steps' | 'earlier' | 'item' | 'previous', unknown> {
  index: number;
  round: number;
  attempt: number;
  feedback: string;
  self: Outcome | null;
}

export interface Surroundings {
  constants: Pick<Variables, 'inputs' | 'env' | 'workflow'> & Partial<Pick<Variables, 'steps' | 'item' | 'index'>>;
  results: Pick<Variables, 'steps' | 'earlier'>;
  children: ReadonlyMap<string, Workflow>;
  limit: Limit | undefined;
  /** Hears that a line of work began (1) or that one ended or can only wait (-1). */
  onWorking(change: 1 | -1): void;
  runBlock(plan: Plan, variables: Variables, feedback: string | undefined): Promise<StepResult>;
}

/** One execution of a node: its condition, each of its items, and each item's tries up to an accepted result. */
export class Execution {
  halts = false;
  readonly #node: Node;
  readonly #memory: Memory;
  readonly #start: Omit<Memory, 'previous' | 'accepted'>;
  readonly #around: Surroundings;
  #waits: AbortController | undefined;
  #isOutdated = false;

  constructor(node: Node, memory: Memory, around: Surroundings) {
    this.#node = node;
    this.#memory = memory;
    this.#start = { round: memory.round, attempt: memory.attempt, feedback: memory.feedback };
    this.#around = around;
  }

  get isOutdated(): boolean {
    return this.#isOutdated;
  }

  /** What it works from is being done again. Its waits end now, and work that is under way gets no further try. */
  outdate(): void {
    this.#isOutdated = true;
    this.#waits?.abort();
  }

  async run(): Promise<Outcome> {
    const node = this.#node;
    const variables = this.#variables();
    if (node.control.phase !== undefined) phase(node.control.phase);
    if (node.if && !holds(node.if, variables, 'if')) return { status: 'skipped', output: null, error: null };
    if (!node.forEach) return this.#inWorkspace(variables);

    const items = node.forEach(variables);
    if (!Array.isArray(items))
      throw new CairnError('BAD_EXPRESSION', `\`forEach\` must give a list, but gave ${show(items)}.`);
    const outcomes = await this.#forEach(items);
    const each = (field: keyof Outcome) => outcomes.map((outcome) => outcome?.[field] ?? null);
    const change = node.control.isolation && { change: each('change') };
    return { status: 'succeeded', output: each('output'), error: null, ...change };
  }

  /** Every item runs to its end, so that a resume has only the failed ones left. */
  async #forEach(items: unknown[]): Promise<(Outcome | null)[]> {
    const { id, control } = this.#node;
    const limit = control.concurrency === undefined ? undefined : new Limit(control.concurrency);
    const { accepted } = this.#memory;
    const errors: unknown[] = [];
    let left = items.length;
    const runItem = async (_: never, item: unknown, index: number) => {
      const branch = Branch.current(id);
      branch.setting = { ...branch.setting, item: branch.pass.toLabel(textOrJson(item)) };
      const work = async () => (accepted[index] ??= await this.#inWorkspace(this.#variables(item, index)));
      // The items take over the node's own line of work, and the last gives it back.
      if (index > 0 && !limit?.isFull) this.#around.onWorking(1);
      try {
        return await (limit ? limit.run(work) : work());
      } catch (error) {
        if (control.continueOnError && !control.onFailure && !this.#isOutdated) return drop(error, branch, id);
        errors.push(error);
        return null;
      } finally {
        if (--left > 0 && left < (control.concurrency ?? Infinity)) this.#around.onWorking(-1);
      }
    };
    const outputs = await runPipeline(items, [runItem], { nullSkips: false });
    if (errors.length > 0) throw someFailed(`${errors.length} of ${items.length} items failed.`, errors);
    return outputs as (Outcome | null)[];
  }

  // Spreading objects here would cost a large graph a fifth of its time.
  #variables(
    item: unknown = this.#around.constants.item ?? null,
    index = this.#around.constants.index ?? 0,
  ): Variables {
    const { inputs, env, workflow } = this.#around.constants;
    const { steps, earlier } = this.#around.results;
    const { round, attempt, feedback = '' } = this.#start;
    const previous = this.#memory.previous[index] ?? null;
    return {
      inputs,
      env,
      workflow,
      steps,
      earlier,
      item,
      index,
      previous,
      feedback,
      round: round + 1,
      attempt: attempt + 1,
      self: null,
    };
  }

  #inWorkspace(variables: Variables): Promise<Outcome> {
    if (!this.#node.control.isolation) return this.#untilAccepted(variables);
    return isolate(this.#node, variables.item, () => this.#untilAccepted(variables));
  }

  async #untilAccepted(variables: Variables): Promise<Outcome> {
    const { id, action, control } = this.#node;
    const { maxRounds = DEFAULT_ROUNDS, onFailure } = control;
    const memory = this.#memory;
    for (; ; variables.round += 1, variables.attempt += 1) {
      memory.round = Math.max(memory.round, variables.round);
      memory.attempt = Math.max(memory.attempt, variables.attempt);
      if (action.step.once && variables.round > 1) {
        const proposal = { repeats: `"${id}", which runs \`once\` and has run`, because: variables.feedback };
        await this.#wait((signal) => gate(`${id}:again`, { proposal, signal }, { manual: true }));
      }
      try {
        return await this.#judge(await this.#act(action, variables), variables);
      } catch (error) {
        if (isUnblamed(error)) await blameLastStep(error, id);
        const isRetry = actionOf(error) === 'RETRY_CURRENT' && onFailure?.goto === undefined;
        if (this.#isOutdated || !(isRetry || hasCode(error, 'UNTIL_UNMET'))) throw error;
        if (variables.attempt >= maxRounds)
          throw loopLimit(error, `It has had ${plural(maxRounds, 'round')}, which is its limit.`);
        if (isRetry) variables.feedback = (error as CairnError).message;
        variables.previous = memory.previous[variables.index] ?? null;
      }
    }
  }

  /** Throws unless the result passes the step's `until`, its check and its gates. */
  async #judge({ output, more, yields, halts }: StepResult, variables: Variables): Promise<Outcome> {
    const node = this.#node;
    const { id, control } = node;
    const self: Outcome = (variables.self = { status: 'succeeded', output, error: null, ...more });
    if (node.output) self.output = node.output(variables);
    this.#memory.previous[variables.index] = self.output;
    if (node.until && !holds(node.until, variables, 'until'))
      throw new CairnError('UNTIL_UNMET', `\`${String(control.until).trim()}\` does not hold.`);
    if (node.action.kind.checksFirst) return self;
    if (node.check && yields === undefined) await this.#act(node.check, variables, self);

    if (node.confirm) {
      const proposal = node.confirm(variables);
      await this.#wait((signal) => gate(id, { proposal, signal }, { aliases: control.aliases }));
    }
    if (yields !== undefined) {
      const proposal = { waitsFor: yields || 'something outside', output: self.output };
      await this.#wait((signal) => gate(id, { proposal, signal }, { manual: true }));
    }
    this.halts ||= halts === true;
    return self;
  }

  #act(action: PlannedAction, variables: Variables, judged?: Outcome): Promise<StepResult> {
    const { kind } = action;
    const { id, control } = this.#node;
    const { children, limit } = this.#around;
    const step = action.render(variables);
    const context: StepContext = {
      label: judged ? `${id}:check` : id,
      feedback: (!judged && variables.feedback) || undefined,
      previous: variables.previous,
      judged,
      children,
      aliases: control.aliases,
      reads: (variable) => action.variables.has(variable),
      computes: (field) => hasExpression(action.step[field]),
      runBlock: (plan) => this.#around.runBlock(plan, variables, context.feedback),
      ...(kind.checksFirst && this.#checkFirst(variables)),
    };
    if (kind.waits) return this.#wait((signal) => kind.run(step, { ...context, signal }));
    const work = () => (this.#isOutdated ? Promise.reject(outdated()) : kind.run(step, context));
    return limit && !kind.nests ? limit.run(work) : work();
  }

  #checkFirst(variables: Variables): Pick<StepContext, 'check' | 'confirms'> {
    const { check, confirm } = this.#node;
    const self: Outcome = { status: 'succeeded', output: 'The last commit in this folder.', error: null };
    return {
      check: check && (async () => (await this.#act(check, { ...variables, self }, self)).yields === undefined),
      confirms: confirm !== undefined,
    };
  }

  async #wait<T>(open: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.#isOutdated) throw outdated();
    this.#waits ??= new AbortController();
    setMaxListeners(0, this.#waits.signal);
    this.#around.onWorking(-1);
    try {
      return await open(this.#waits.signal);
    } finally {
      this.#around.onWorking(1);
    }
  }
}

function holds(condition: Template, variables: object, field: string): boolean {
  const value = condition(variables);
  if (typeof value === 'boolean') return value;
  throw new CairnError('BAD_EXPRESSION', `\`${field}\` must give true or false, but gave ${show(value)}.`, {
    hint: 'Compare it with something, as in `value != ""` or `size(value) > 0`.',
  });
}

function outdated(): CairnError {
  return new CairnError('ABORTED', 'The work that it follows was sent back.');
}
