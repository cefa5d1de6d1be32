import { join, resolve } from 'node:path';
import type { Agent, Reply } from '../../agents/agent.ts';
import { customAgent } from '../../agents/registry.ts';
import { CairnError, fromErrorData, hasCode } from '../../core/errors.ts';
import { digest } from '../../core/key.ts';
import { partsOf, toState } from '../../workspace/checkout.ts';
import { Repository } from '../../workspace/repository.ts';
import type { RunRefs } from '../../workspace/run-refs.ts';
import {
  type Attempt,
  attemptLost,
  type CommandJob,
  type Executor,
  type Job,
  type Output,
  type TurnJob,
} from '../executor.ts';
import type { Machine } from '../local-executor.ts';
import { StepLog, stepLogFile } from '../step-log.ts';
import type { Exchange } from './exchange.ts';
import { Follower, type Ticket } from './follower.ts';
import { notPortable, packTurn } from './luggage.ts';
import { type Home, Original } from './original.ts';
import { RemoteRefs } from './remote-refs.ts';
import { protectedIn, refuseTrespass } from './protection.ts';
import { type Edits, jobIn, type Order, type Report, type Work } from './protocol.ts';
import { withoutValues } from './secrets.ts';
import type { Server } from './server.ts';
import { Watch } from './watch.ts';

/** With the pause before a retry, a dead worker's attempt is with another in 11 s. */
const HEARTBEAT_TIMEOUT_MS = 10_000;
/** A step that kills its worker must not take all of them with it. */
const MAX_WORKERS = 4;
/** An overloaded server can strand an activity in its queue, so one that nobody has taken by then is sent anew. */
const QUEUED_MS = 2 * 60_000;
/** The worker keeps the step's own time limit. This much more is for fetching, setting up and pushing. */
const MARGIN_MS = 60 * 60_000;
/** These would fail every step alike, and a resume goes on from them with nothing repeated. */
const HALTING = ['TEMPORAL_FAILED', 'REMOTE_FAILED', 'UNCOMMITTED_WORK', 'SECRET_IN_FILES', 'GIT_FAILED'];

export interface Coordinator extends Machine, Home {
  refs: RunRefs;
  server: Server;
  exchange: Exchange;
  /** Takes the jobs that name no queue, and the agents that start no program. */
  local: Executor;
  /** Counts the passes of the run. */
  pass: number;
  /** Of the attempts whose ending the journal lacks. */
  tickets(): Ticket[];
  notice(text: string): void;
  halt(error: unknown): void;
}

/** Runs each attempt as an activity on a worker, which outlives this process. */
export class TemporalExecutor implements Executor {
  readonly #coordinator: Coordinator;
  readonly #refs: RemoteRefs;
  readonly #watch: Watch;
  readonly #originals = new Map<string, Promise<Original>>();
  readonly #protected = new Map<string, Promise<string[]>>();
  readonly #counts = new Map<string, number>();
  readonly #underWay = new Set<string>();

  constructor(coordinator: Coordinator) {
    const { exchange, server, tickets, notice } = (this.#coordinator = coordinator);
    this.#refs = new RemoteRefs(exchange, () => new Set([...this.#underWay, ...tickets().map(({ id }) => id)]));
    this.#watch = new Watch(server, notice);
  }

  command(job: CommandJob, attempt: Attempt): Promise<Output> {
    if (job.queue === undefined) return this.#coordinator.local.command(job, attempt);
    return this.#run(job, attempt, (sources) => ({ command: { ...job, sources } })) as Promise<Output>;
  }

  turn(agent: Agent, job: TurnJob, attempt: Attempt): Promise<Reply> {
    const { local, project } = this.#coordinator;
    if (agent.simulated || agent.pulls || job.queue === undefined) return local.turn(agent, job, attempt);
    return this.#run(job, attempt, (sources) => packTurn({ ...job, sources }, project)) as Promise<Reply>;
  }

  async #run(job: Job, attempt: Attempt, pack: (sources: string[]) => Work): Promise<unknown> {
    const { runDir, secrets, halt } = this.#coordinator;
    const { stepKey, signal } = attempt;
    const ticket = (attempt.ticket as Ticket | undefined) ?? { id: this.#nextId(stepKey) };
    const queue = job.queue!;
    const timeoutMs = attempt.takeTimeLimit();
    const log = new StepLog(stepLogFile(runDir, stepKey), secrets);
    this.#underWay.add(ticket.id);
    try {
      const sources = [...job.sources, ...(await this.#protectedIn(attempt.workspace))];
      if (!attempt.ticket) await this.#send(pack(sources), attempt, { id: ticket.id, queue, timeoutMs });
      const report = await this.#collect(ticket.id, queue, attempt, new Follower(attempt, ticket, log));
      if (!report) return await this.#run(job, { ...attempt, ticket: undefined }, pack);
      await this.#takeIn(report, ticket.id, sources, attempt);
      if (report.wasCutOff) throw await this.#giveUp(attempt, 'it was cancelled');
      if (report.error) throw fromErrorData(report.error);
      return report.value;
    } catch (error) {
      if (hasCode(error, ...HALTING) && !Object(error).details?.worker) halt(error);
      throw signal.aborted ? signal.reason : error;
    } finally {
      this.#underWay.delete(ticket.id);
      log.close();
    }
  }

  #nextId(stepKey: string): string {
    const { refs, pass } = this.#coordinator;
    const count = (this.#counts.get(stepKey) ?? 0) + 1;
    this.#counts.set(stepKey, count);
    return `${refs.prefix.replace('refs/', '')}/${stepKey}/${pass}.${count}`;
  }

  async #send(
    work: Work,
    attempt: Attempt,
    { id, queue, timeoutMs }: { id: string; queue: string; timeoutMs: number },
  ) {
    const { project, runId, secrets, repository, exchange, refs, pass, server } = this.#coordinator;
    const { stepKey, signal, workspace } = attempt;
    const own = 'turn' in work && customAgent(work.turn.name, project.config)?.env;
    const sealed = withoutValues(work, { ...own, ...project.env }, secrets);
    const original = await this.#originalOf(workspace);
    const ignored = await original.ignoredAmong(attempt.artifacts.map((path) => resolve(workspace, path)));
    if (ignored.length > 0) throw notPortable(`git ignores ${ignored.join(', ')}, which therefore does not travel`);

    const files = await original.capture();
    // The set-up has the worker's own access, and so must not run what a confined step has written.
    const setupOn = jobIn(work).setup && mayBeConfined(work) ? await original.lastTrusted(files) : undefined;
    const order: Order = { runId, stepKey, files, timeoutMs, setupOn, ...sealed };
    const envelope = await exchange.seal(repository, refs.sent(pass), JSON.stringify(order), files.commit);
    await this.#refs.send(id, envelope);
    signal.throwIfAborted();
    // Durable first, so that no activity exists that a later coordinator would not know of.
    await attempt.keep({ id });
    signal.throwIfAborted();
    const limits = {
      scheduleToStartTimeout: QUEUED_MS,
      heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
      startToCloseTimeout: timeoutMs + MARGIN_MS,
      retry: { maximumAttempts: attempt.once ? 1 : MAX_WORKERS, backoffCoefficient: 1 },
    };
    // It may have arrived although the call was cut off, and is then cancelled like any other.
    await server.start({ id, taskQueue: queue, args: [envelope], ...limits }, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  }

  /** `undefined` if no worker has taken it. */
  async #collect(id: string, queue: string, attempt: Attempt, follower: Follower): Promise<Report | undefined> {
    const { signal } = attempt;
    const ending = await this.#watch.untilEnded({ id, queue, signal, onProgress: (now) => follower.take(now) });
    if ('envelope' in ending) {
      const text = await this.#refs.receive(id, ending.envelope).catch(async (error: Error) => {
        const wasRemoved = attempt.ticket && error.message.includes("couldn't find remote ref");
        throw wasRemoved ? await this.#giveUp(attempt, 'its ref is no longer on the remote') : error;
      });
      const report: Report = JSON.parse(text);
      follower.take(report, { isLast: true });
      return report;
    }
    if (ending.wasNotTaken) return undefined;
    if (ending.isForgotten || attempt.once) throw await this.#giveUp(attempt, ending.lost);
    const message = `No worker finished the attempt, of up to ${MAX_WORKERS} that took it: ${ending.lost}`;
    throw new CairnError('WORKER_FAILED', this.#coordinator.secrets.mask(message), {
      hint: "See the workers' own output. A step that takes all of a worker's memory ends like this.",
    });
  }

  async #takeIn({ edits, events }: Report, id: string, guarded: string[], { workspace, stepKey }: Attempt) {
    if (!edits) return;
    const { repository, runDir } = this.#coordinator;
    const original = await this.#originalOf(workspace);
    const wasConfined = events.some(({ type }) => type === 'sandbox');
    // A sandbox keeps a step from moving the project's HEAD, and the worker's copy is not guarded like that.
    const mayCommit = !original.isProject || !wasConfined;
    const state = mayCommit ? edits.state : toState(partsOf(edits.base.state).head, partsOf(edits.state).tree);
    try {
      if (wasConfined) await refuseTrespass(repository, edits, guarded);
      await original.takeIn({ ...edits, state }, join(runDir, 'received', digest(id)));
    } catch (error) {
      if (!hasCode(error, 'EDIT_CONFLICT', 'SANDBOX_REFUSED')) throw error;
      throw await this.#setAside(edits, `${stepKey}-${id.split('/').at(-1)}-conflict`, error as CairnError);
    }
  }

  /** Keeps edits that were refused, and has the error say where. */
  async #setAside({ base, commit }: Edits, name: string, { code, message, hint, details }: CairnError) {
    const { repository, refs } = this.#coordinator;
    const ref = refs.change(name);
    await repository.setRef(ref, commit);
    const see = `See them with \`git diff ${base.commit.slice(0, 12)} ${ref}\`.`;
    return new CairnError(code, message, { hint: `${see} ${hint}`, details: { ...details, ref } });
  }

  /** Nothing is left to pick up. */
  async #giveUp({ keep }: Attempt, why: string): Promise<CairnError> {
    await keep(null);
    return attemptLost(why);
  }

  #protectedIn(workspace: string): Promise<string[]> {
    const find = async () => protectedIn((await this.#originalOf(workspace)).top, workspace, this.#coordinator.project);
    if (!this.#protected.has(workspace)) this.#protected.set(workspace, find());
    return this.#protected.get(workspace)!;
  }

  #originalOf(workspace: string): Promise<Original> {
    const find = async () =>
      new Original(this.#coordinator, await Repository.find(workspace, this.#coordinator.project.env));
    if (!this.#originals.has(workspace)) this.#originals.set(workspace, find());
    return this.#originals.get(workspace)!;
  }
}

/** An agent is confined unless its step says otherwise, and a command only if it says so. */
function mayBeConfined(work: Work): boolean {
  const { named, run } = jobIn(work).sandbox;
  return Boolean(run ?? (named ? named.profile : 'turn' in work));
}
