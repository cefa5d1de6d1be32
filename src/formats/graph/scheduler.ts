import { CairnError, toErrorData } from '../../core/errors.ts';
import type { Path } from '../../core/schema/values.ts';
import { plural } from '../../core/text.ts';
import type { Workflow } from '../../core/workflow.ts';
import { Branch } from '../../engine/branch.ts';
import { Heard } from '../../engine/heard.ts';
import { drop } from '../../steps/fan-out.ts';
import { Execution, type Memory, type Outcome, type Surroundings } from './execution.ts';
import { loopLimit } from './failures.ts';
import type { StepResult } from './kind.ts';
import { Limit } from './limit.ts';
import type { Node, Plan, Reading } from './plan.ts';
import { routeOf } from './routing.ts';

export interface Stage {
  plan: Plan;
  children: ReadonlyMap<string, Workflow>;
  /** The variables that are the same for every step. */
  constants: Surroundings['constants'];
  placeOf(path: Path): string;
  /** For a block: the limit of the graph around it, and why it is being done again. */
  limit?: Limit;
  feedback?: string;
}

interface State extends Memory {
  /** Its needs that have no outcome. */
  unmet: number;
  /** Set from its start until work is sent back to it. */
  execution?: Execution;
  outcome?: Outcome;
  sentBack: number;
  /** Of its latest execution, and of the one that last sent work back to it. */
  branch?: Branch;
  sender?: Branch;
}

/**
 * Starts each node when its needs are met, and sends work back. All that it knows comes from steps' results in the
 * order of their hand-back, so a replay takes it through the same states.
 */
export class Scheduler {
  readonly #stage: Stage;
  readonly #branch: Branch;
  readonly #states: State[];
  readonly #limit: Limit | undefined;
  readonly #failures = new Map<Node, CairnError>();
  /** Nodes that work was sent back to. They start once no outdated execution runs, so that two never write at once. */
  readonly #held = new Set<Node>();
  #outdated = 0;
  #running = 0;
  /** The lines of work that can do more than wait. */
  #working = 0;
  #haltedBy: Node | undefined;
  #isOver = false;
  #onOver = () => {};

  constructor(stage: Stage, branch: Branch) {
    const { nodes, graph } = stage.plan;
    this.#stage = stage;
    this.#branch = branch;
    this.#limit = graph.concurrency === undefined ? stage.limit : new Limit(graph.concurrency);
    this.#states = nodes.map(({ needs }) => ({
      unmet: needs.length,
      round: 0,
      attempt: 0,
      feedback: needs.length === 0 ? stage.feedback : undefined,
      previous: [],
      accepted: [],
      sentBack: 0,
    }));
  }

  async run(): Promise<StepResult> {
    const over = new Promise<void>((resolve) => (this.#onOver = resolve));
    for (const node of this.#stage.plan.nodes) this.#startIfReady(node);
    await over;

    const [first, ...others] = this.#failures.values();
    if (first) throw Object.assign(first, { cause: new AggregateError([first.cause, ...others]) });
    return { output: this.#output(), halts: this.#haltedBy !== undefined };
  }

  #output(): unknown {
    const { nodes, outputs } = this.#stage.plan;
    if (outputs) return outputs.render({ ...this.#stage.constants, ...this.#results(outputs.reading, nodes) });
    const last = this.#haltedBy ?? nodes.findLast((node) => this.#state(node).outcome?.status !== 'skipped');
    return last ? this.#outcomeOf(last).output : null;
  }

  #startIfReady(node: Node): void {
    const state = this.#state(node);
    if (state.unmet > 0 || state.execution || this.#haltedBy || this.#isOver) return;
    const execution = new Execution(node, state, {
      constants: this.#stage.constants,
      results: this.#results(node.reading, node.needs),
      children: this.#stage.children,
      limit: this.#limit,
      onWorking: this.#onWorking,
      runBlock: (plan, constants, feedback) => {
        const placeOf = (path: Path) => this.#stage.placeOf(['steps', node.index, ...path]);
        const stage = { ...this.#stage, plan, constants, placeOf, feedback, limit: this.#limit };
        return new Scheduler(stage, Branch.current(node.id)).run();
      },
    });
    state.execution = execution;
    this.#running += 1;
    this.#working += 1;
    const failed = (error: unknown, branch: Branch) => () => this.#fail(node, execution, error, branch);
    const run = (branch: Branch) => {
      this.#link(node, branch);
      return execution.run().then((outcome) => () => this.#succeed(node, execution, outcome));
    };
    this.#branch
      .fork(undefined, run, failed)
      .then((conclude) => {
        this.#running -= 1;
        if (execution.isOutdated) this.#outdated -= 1;
        if (!this.#isOver) conclude();
        if (this.#outdated === 0 && this.#held.size > 0) this.#release();
        this.#onWorking(-1);
      })
      .catch((error: unknown) => this.#branch.pass.halt(error));
  }

  /** Its steps follow those of its needs, whatever else has finished meanwhile. */
  #link(node: Node, branch: Branch): void {
    const state = this.#state(node);
    const before = state.sender ? [state.sender] : node.needs.map((need) => this.#state(need).branch!);
    if (before.length > 0) branch.heard = Heard.all(before.map(({ heard }) => heard));
    Object.assign(state, { branch, sender: undefined });
  }

  /** After a failure the other branches go on, but no wait holds back the news. */
  readonly #onWorking = (change: number): void => {
    this.#working += change;
    const isEnding = (this.#failures.size > 0 || this.#haltedBy !== undefined) && this.#outdated === 0;
    this.#isOver ||= this.#running === 0 || (isEnding && this.#working === 0);
    if (this.#isOver) this.#onOver();
  };

  #succeed(node: Node, execution: Execution, outcome: Outcome): void {
    if (execution.isOutdated) return;
    if (execution.halts) this.#haltedBy ??= node;
    this.#state(node).outcome = outcome;
    for (const follower of node.followers) {
      this.#state(follower).unmet -= 1;
      this.#startIfReady(follower);
    }
  }

  #fail(node: Node, execution: Execution, thrown: unknown, branch: Branch): void {
    const state = this.#state(node);
    const route = this.#haltedBy ? undefined : routeOf(node, thrown);
    const reason = `Step "${node.id}" sent the work back: ${toErrorData(thrown).message}`;
    if (execution.isOutdated) {
      // Two checks of the same work may fail together, and the next try should hear of both.
      const target = typeof route?.to === 'object' && this.#held.has(route.to) && this.#state(route.to);
      if (target) target.feedback += `\n\n${reason}`;
      return;
    }
    if (route?.to && state.sentBack < route.limit) {
      state.sentBack += 1;
      return this.#sendBack(node, route.to, reason);
    }

    let error = thrown;
    if (route)
      error = loopLimit(
        thrown,
        route.to
          ? `It has sent the work back ${plural(route.limit, 'time')}, which is its limit.`
          : 'It cannot roll back before the first step.',
      );
    if (!node.control.continueOnError) return void this.#failures.set(node, this.#explain(node, error));
    drop(error, branch, node.id);
    this.#succeed(node, execution, { status: 'failed', output: null, error: toErrorData(error).message });
  }

  /** Forgets the target and all that has followed from it. */
  #sendBack(sender: Node, to: Node | 'start', feedback: string): void {
    const targets = to === 'start' ? this.#stage.plan.nodes.filter(({ needs }) => needs.length === 0) : [to];
    this.#state(sender).outcome = undefined;
    const reached = new Set(targets);
    for (const node of reached) {
      const state = this.#state(node);
      const { execution, outcome } = state;
      if (sender !== to || node !== sender) state.accepted = [];
      if (!execution) continue;
      if (!outcome && node !== sender && !this.#failures.delete(node)) {
        execution.outdate();
        this.#outdated += 1;
      }
      for (const follower of outcome ? node.followers : []) {
        this.#state(follower).unmet += 1;
        reached.add(follower);
      }
      const attempt = node === sender && to !== 'start' ? state.attempt : 0;
      Object.assign(state, { execution: undefined, outcome: undefined, feedback, attempt });
    }
    for (const target of targets) {
      this.#held.add(target);
      this.#state(target).sender = this.#state(sender).branch;
    }
  }

  #release(): void {
    const held = [...this.#held];
    this.#held.clear();
    for (const node of held) this.#startIfReady(node);
  }

  #results({ steps, variables }: Reading, needs: Node[]): Surroundings['results'] {
    return {
      steps: {
        ...(this.#stage.constants.steps as object),
        ...Object.fromEntries(Array.from(steps, (node) => [node.id, this.#outcomeOf(node)])),
      },
      earlier: variables.has('earlier') ? this.#outputsUpTo(needs) : null,
    };
  }

  #outputsUpTo(nodes: Node[]): object {
    const reached = new Set(nodes);
    for (const node of reached) for (const need of node.needs) reached.add(need);
    const inOrder = [...reached].sort((a, b) => a.index - b.index);
    return Object.fromEntries(inOrder.map((node) => [node.id, this.#outcomeOf(node).output]));
  }

  /** What the kind gives is there, as `null`, even if the step did not run. */
  #outcomeOf(node: Node): Outcome {
    const { outcome = { status: 'skipped', output: null, error: null } } = this.#state(node);
    if (outcome.status === 'succeeded') return outcome;
    const gives = [...(node.action.kind.gives ?? []), ...(node.control.isolation ? ['change'] : [])];
    return { ...Object.fromEntries(gives.map((field) => [field, null])), ...outcome };
  }

  #explain(node: Node, error: unknown): CairnError {
    const { code, message, hint, details } = toErrorData(error, 'STEP_FAILED');
    return new CairnError(code, `Step "${node.id}": ${message}`, {
      hint,
      details,
      place: this.#stage.placeOf(['steps', node.index]),
      cause: error,
    });
  }

  #state({ index }: Node): State {
    return this.#states[index]!;
  }
}
