import { CairnError, hasCode } from '../../core/errors.ts';
import { show } from '../../core/schema/values.ts';
import type { Workflow } from '../../core/workflow.ts';
import { Branch } from '../../engine/branch.ts';
import { drop, runPipeline } from '../../steps/fan-out.ts';
import { phase } from '../../steps/progress.ts';
import { gate } from '../../steps/waits.ts';
import { actionOf } from './envelope.ts';
import type { StepContext, StepResult } from './kind.ts';
import { Limit } from './limit.ts';
import type { Node, PlannedAction } from './plan.ts';
import { hasExpression, type Template } from './templates.ts';

export const DEFAULT_ROUNDS = 3;

/** What `steps.ID` is. */
export interface Outcome {
  status: 'succeeded' | 'skipped' | 'failed';
  output: unknown;
  error: string | null;
}

/** What a step carries from one of its executions to the next. */
export interface Memory {
  /** Its tries in all, and those since work was last sent back to it. */
  round: number;
  attempt: number;
  feedback: string | undefined;
  /** The last output, or that of each item. */
  previous: unknown[];
}

export interface Surroundings {
  variables: object;
  children: ReadonlyMap<string, Workflow>;
  limit: Limit | undefined;
  /** Hears that a line of work began (1) or that one ended or can only wait (-1). */
  onWorking(change: 1 | -1): void;
}

/** One execution of a node: its condition, each of its items, and each item's tries up to an accepted result. */
export class Execution {
  halts = false;
  readonly #node: Node;
  readonly #memory: Memory;
  readonly #start: Memory;
  readonly #around: Surroundings;
  #waits: AbortController | undefined;
  #isOutdated = false;

  constructor(node: Node, memory: Memory, around: Surroundings) {
    this.#node = node;
    this.#memory = memory;
    this.#start = { ...memory };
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
    const { round, attempt, feedback = '', previous } = this.#start;
    const variables = {
      ...this.#around.variables,
      round: round + 1,
      attempt: attempt + 1,
      feedback,
      previous: previous[0] ?? null,
    };
    if (node.control.phase !== undefined) phase(node.control.phase);
    if (node.if && !holds(node.if, variables, 'if')) return { status: 'skipped', output: null, error: null };
    if (!node.forEach) return this.#untilAccepted({}, 0);

    const items = node.forEach(variables);
    if (!Array.isArray(items))
      throw new CairnError('BAD_EXPRESSION', `\`forEach\` must give a list, but gave ${show(items)}.`);
    return { status: 'succeeded', output: await this.#forEach(items), error: null };
  }

  /** Every item runs to its end, so that a resume has only the failed ones left. */
  async #forEach(items: unknown[]): Promise<unknown[]> {
    const { id, control } = this.#node;
    const limit = control.concurrency === undefined ? undefined : new Limit(control.concurrency);
    const errors: CairnError[] = [];
    let left = items.length;
    const runItem = async (_: never, item: unknown, index: number) => {
      const accepted = () => this.#untilAccepted({ item, index }, index);
      // The items take over the node's own line of work, and the last gives it back.
      if (index > 0 && !limit?.isFull) this.#around.onWorking(1);
      try {
        return (await (limit ? limit.run(accepted) : accepted())).output;
      } catch (error) {
        if (control.continueOnError && !control.onFailure && !this.#isOutdated)
          return drop(error, Branch.current(id), id);
        errors.push(error as CairnError);
        return null;
      } finally {
        if (--left > 0 && left < (control.concurrency ?? Infinity)) this.#around.onWorking(-1);
      }
    };
    const outputs = await runPipeline(items, [runItem], { nullSkips: false });
    const [first] = errors;
    if (!first) return outputs;
    const message = `${errors.length} of ${items.length} items failed.\n${errors
      .slice(0, 5)
      .map((error) => error.message)
      .join('\n')}`;
    throw new CairnError(first.code, message, {
      hint: first.hint,
      details: first.details,
      cause: new AggregateError(errors),
    });
  }

  async #untilAccepted(ofItem: object, slot: number): Promise<Outcome> {
    const node = this.#node;
    const { maxRounds = DEFAULT_ROUNDS, onFailure } = node.control;
    const memory = this.#memory;
    let { round, attempt, feedback } = this.#start;
    for (;;) {
      round += 1;
      attempt += 1;
      memory.round = Math.max(memory.round, round);
      memory.attempt = Math.max(memory.attempt, attempt);
      const previous = memory.previous[slot] ?? null;
      const variables = { ...this.#around.variables, ...ofItem, round, attempt, previous, feedback: feedback ?? '' };
      try {
        return await this.#try(variables, { feedback, previous }, slot);
      } catch (error) {
        const isRetry = actionOf(error) === 'RETRY_CURRENT' && onFailure?.goto === undefined;
        if (this.#isOutdated || !(isRetry || hasCode(error, 'UNTIL_UNMET'))) throw blamed(error, node.id);
        if (attempt >= maxRounds) throw loopLimit(blamed(error, node.id), `It has had all ${maxRounds} of its rounds.`);
        if (isRetry) feedback = (error as CairnError).message;
      }
    }
  }

  async #try(given: object, told: Pick<StepContext, 'feedback' | 'previous'>, slot: number): Promise<Outcome> {
    const node = this.#node;
    const { id, control } = node;
    const { output, more, yields, halts } = await this.#act(node.action, given, { label: id, ...told });
    const self: Outcome = { ...more, status: 'succeeded', output, error: null };
    const variables = { ...given, self };
    if (node.output) self.output = node.output(variables);
    this.#memory.previous[slot] = self.output;
    if (node.until && !holds(node.until, variables, 'until'))
      throw new CairnError('UNTIL_UNMET', `\`${String(control.until).trim()}\` does not hold.`);
    if (node.check && yields === undefined)
      await this.#act(node.check, variables, {
        label: `${id}:check`,
        feedback: undefined,
        previous: null,
        judged: self,
      });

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

  #act(
    action: PlannedAction,
    variables: object,
    told: Pick<StepContext, 'label' | 'feedback' | 'previous' | 'judged'>,
  ): Promise<StepResult> {
    const { kind } = action;
    const { children, limit } = this.#around;
    const step = action.render(variables);
    const context: StepContext = {
      ...told,
      children,
      aliases: this.#node.control.aliases,
      reads: (variable) => action.variables.has(variable),
      computes: (field) => hasExpression(action.step[field]),
    };
    if (kind.waits) return this.#wait((signal) => kind.run(step, { ...context, signal }));
    const work = () => (this.#isOutdated ? Promise.reject(outdated()) : kind.run(step, context));
    return limit ? limit.run(work) : work();
  }

  async #wait<T>(open: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.#isOutdated) throw outdated();
    if (!this.#waits)
      process.getBuiltinModule('node:events').setMaxListeners(0, (this.#waits = new AbortController()).signal);
    this.#around.onWorking(-1);
    try {
      return await open(this.#waits.signal);
    } finally {
      this.#around.onWorking(1);
    }
  }
}

export function loopLimit(error: unknown, bound: string): CairnError {
  return new CairnError('LOOP_LIMIT', `${bound} ${Object(error).message}`, {
    hint: 'Mend the cause or raise the limit, and resume the run.',
    cause: error,
  });
}

/** A verdict on a step's answer is that step's failure, and a resume asks it again. */
function blamed(error: unknown, id: string): unknown {
  if (hasCode(error, 'QA_REJECTED', 'QA_FAILED', 'UNTIL_UNMET', 'INVALID_OUTPUT'))
    (error as CairnError).stepKey ??= Branch.current(id).last?.key;
  return error;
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
