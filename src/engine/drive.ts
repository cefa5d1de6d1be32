import { existsSync, rmSync } from 'node:fs';
import { blamedSteps, hasCode } from '../core/errors.ts';
import { fromJsonText, toJsonText } from '../core/result.ts';
import { summarize, type Summary } from '../core/summary.ts';
import type { Workflow } from '../core/workflow.ts';
import type { Run } from '../journal/journal.ts';
import { newOwner, type Owner, retire } from '../journal/owner.ts';
import { Branch } from './branch.ts';
import { type Claim, claim, openingEvents } from './claim.ts';
import type { Workspace } from './effect.ts';
import { invoke } from './invoke.ts';
import { Monitor } from './monitor.ts';
import { type Ending, type Observer, Pass } from './pass.ts';
import { Scope } from './scope.ts';

export interface DriveRequest extends Claim {
  workflow: Workflow;
  /** Already checked against the workflow's schema. */
  input: unknown;
  keepAll?: boolean;
  dedicated?: boolean;
  observer?: Observer;
  /** Gives the workspace, before each pass runs the workflow. */
  prepare(pass: Pass): Promise<Workspace>;
}

/** Owns a run from its claim to its release. */
export class Drive {
  readonly run: Run;
  readonly summary: Promise<Summary>;
  readonly #request: DriveRequest;
  readonly #owner: Owner | undefined;
  readonly #preview: Pass['preview'];
  #pass!: Pass;
  #root: Branch | undefined;
  #released = false;

  static async start(request: DriveRequest): Promise<Drive> {
    const owner = newOwner(request.dedicated === true);
    return new Drive(request, await claim(request, owner), owner);
  }

  /** Replays the workflow with nothing started and nothing stored. */
  static preview(request: DriveRequest, run: Run, onStep: NonNullable<Pass['preview']>): Promise<Summary> {
    const { history } = request;
    for (const [event] of openingEvents(request)) history.apply({ ...event, seq: history.lastSeq, at: Date.now() });
    return new Drive(request, run, undefined, onStep).summary;
  }

  private constructor(request: DriveRequest, run: Run, owner: Owner | undefined, preview?: Pass['preview']) {
    this.run = run;
    this.#request = request;
    this.#owner = owner;
    this.#preview = preview;
    this.summary = this.#drive().finally(() => owner && retire(owner));
  }

  get pass(): Pass {
    return this.#pass;
  }

  interrupt(): void {
    this.#pass.end({ status: 'interrupted' });
  }

  /** Ends the run as if the workflow had thrown. */
  fail(error: unknown): void {
    this.#pass.end(failure(this.#pass, this.#root, error));
  }

  /** A workflow may start a step now and await it later. A no is too important to wait for that. */
  noteUnhandled(error: unknown, promise: unknown): void {
    if (blamedSteps(error).length === 0 || hasCode(error, 'REJECTED')) this.fail(error);
    else this.#pass.unhandled.set(promise, error);
  }

  /** For a process that is exiting and gets no further turn. Gives nothing if the run had already been let go. */
  endNow(ending: Ending): Summary | undefined {
    if (this.#released) return undefined;
    const pass = this.#pass;
    pass.end(ending);
    pass.appendReused();
    pass.writer.commitNow();
    this.#appendEnding(pass);
    pass.writer.commitNow();
    return this.#summarize(pass);
  }

  async #drive(): Promise<Summary> {
    for (let request = this.#request; ;) {
      const pass = (this.#pass = new Pass({ ...request, run: this.run, owner: this.#owner, preview: this.#preview }));
      const monitor = new Monitor(pass);
      try {
        void this.#runWorkflow(pass);
        await pass.drained;
        await pass.closeKept();
        if (request.reason === 'resume' && !pass.hasWorked) sayNothingRan(pass);
        await pass.committed();
        this.#appendEnding(pass);
        await pass.committed();
        const summary = this.#summarize(pass);
        if (await this.#release(summary, monitor)) return summary;
      } finally {
        monitor.stop();
      }
      request = { ...request, reason: 'continue', options: {}, redo: undefined };
      await claim(request, this.#owner!);
    }
  }

  async #runWorkflow(pass: Pass): Promise<void> {
    const { workflow, input, prepare } = this.#request;
    // Until it has a branch, nothing else shows that the pass is under way.
    pass.busy += 1;
    try {
      const workspace = await prepare(pass).finally(() => (pass.busy -= 1));
      if (pass.ending) return;
      this.#root = new Branch(pass, { scope: new Scope(), workspace, children: [] });
      const output = toJsonText(await this.#root.run(() => invoke(workflow, input)), 'output', { exact: false });
      // Node tells of a late handler only on its next tick.
      if (pass.unhandled.size > 0) await new Promise(setImmediate);
      for (const unhandled of pass.unhandled.values()) throw unhandled;
      sayAbandoned(pass, this.#root);
      pass.end({ status: 'succeeded', output: output && pass.secrets.maskJson(output) });
    } catch (error) {
      pass.end(failure(pass, this.#root, error));
    }
  }

  #appendEnding(pass: Pass): void {
    const { output, ...ending } = pass.ending!;
    if (ending.status === 'succeeded' && pass.history.failures.length > 0) ending.status = 'partial';
    if (ending.status === 'failed') ending.retry = [...(ending.retry ?? []), ...pass.unseenFailures];
    pass.append({ type: 'pass.ended', ...ending }, output);
  }

  #summarize({ history, ending }: Pass): Summary {
    const summary = summarize(this.run.id, history, fromJsonText(ending!.output));
    // The history lacks the ending only if the store is broken.
    return history.status === 'running' ? { ...summary, status: 'interrupted', error: ending!.error ?? null } : summary;
  }

  /** Keeps the run if a wait was settled as the pass ended: whoever settled it saw an owner, and left the rest to it. */
  async #release(summary: Summary, monitor: Monitor): Promise<boolean> {
    const { journal } = this.#request;
    const owner = this.#owner;
    if (!owner) return true;
    const release = () => {
      if (!journal.isOwnedBy(this.run, owner)) return true;
      if (summary.status === 'waiting' && (monitor.hasMissedNews() || this.#pass.startsOver)) return false;
      if (existsSync(this.#pass.scratchDir)) rmSync(this.#pass.scratchDir, { recursive: true, force: true });
      journal.setOwner(this.run, undefined);
      if (!monitor.readDecisions()) journal.keepSummary(this.run, summary);
      return true;
    };
    // If the store cannot be told, the owner's retirement or death frees the run.
    return (this.#released = await journal.database.transaction(release).catch(() => true));
  }
}

function failure(pass: Pass, root: Branch | undefined, error: unknown): Ending {
  const stepKey = blamedSteps(error).find((key) => pass.history.steps.has(key));
  return {
    status: 'failed',
    error: pass.describe(error, 'WORKFLOW_FAILED'),
    stepKey,
    retry: root?.stepsToRetry(error),
  };
}

function sayAbandoned(pass: Pass, root: Branch): void {
  if (pass.ending || !root.isAwaiting) return;
  pass.notice(
    'The workflow returned before all of its steps had finished, and the rest were cancelled. Is an `await` missing?',
  );
}

function sayNothingRan(pass: Pass): void {
  if (pass.ending?.status !== 'succeeded' && pass.ending?.status !== 'failed') return;
  pass.notice(
    `Nothing had to run: the journal answered every step. To run some again: \`cairn resume ${pass.run.id} --redo LABEL\`.`,
  );
}
