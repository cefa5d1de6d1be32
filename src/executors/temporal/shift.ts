import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { customAgent, loadAgent } from '../../agents/registry.ts';
import { timedOut } from '../../core/duration.ts';
import { type CairnError, hasCode, toErrorData } from '../../core/errors.ts';
import type { Project } from '../../core/project.ts';
import type { Secrets } from '../../process/secrets.ts';
import { partsOf, toState } from '../../workspace/checkout.ts';
import type { Job } from '../executor.ts';
import { type LocalAttempt, LocalExecutor } from '../local-executor.ts';
import { checkSetup, setupChanged } from '../setup.ts';
import { stepLogFile } from '../step-log.ts';
import type { Copies } from './copies.ts';
import type { Copy } from './copy.ts';
import { movePaths, notPortable, unpackTurn } from './luggage.ts';
import { jobIn, type Order, type Report, type Work } from './protocol.ts';
import type { Pulse } from './pulse.ts';
import { refuseSecrets, withValues } from './secrets.ts';

export interface Workplace {
  name: string;
  project: Project;
  secrets: Secrets;
  copies: Copies;
}

/** One attempt on a worker, from the order to the report. The local executor does the work, in a copy of the files. */
export class Shift {
  /** It holds the objects of the edits until `end`. */
  copy: Copy | undefined;
  readonly #place: Workplace;
  readonly #order: Order;
  readonly #pulse: Pulse;
  readonly #cancelled: AbortSignal;
  #key = '';
  #isReusable = false;

  constructor(place: Workplace, order: Order, pulse: Pulse, cancelled: AbortSignal) {
    this.#place = place;
    this.#order = order;
    this.#pulse = pulse;
    this.#cancelled = cancelled;
  }

  /** A failure of the step is part of the report. It throws only what another worker might get past. */
  async work(): Promise<Report> {
    const { name, secrets } = this.#place;
    const outcome: Pick<Report, 'value' | 'error' | 'wasCutOff' | 'edits'> = {};
    const fail = (thrown: unknown) => {
      const { message, details, place: _ours, ...error } = toErrorData(thrown, 'STEP_FAILED');
      const said = `On the worker ${name}: ${message}`;
      outcome.error = { ...error, message: said, details: { ...details, worker: name } };
      outcome.wasCutOff = this.#cancelled.aborted;
    };
    const work = await this.#prepare().catch((error: unknown) => {
      if (hasCode(error, 'GIT_FAILED')) throw error;
      return void fail(error);
    });
    if (work) {
      outcome.value = await this.#perform(work).catch(fail);
      outcome.edits = await this.#gather(fail).catch((error: unknown) => void fail(error));
    }
    const { edits, ...told } = outcome;
    // A path in a result may become part of the next step's key.
    const moved = this.copy ? movePaths(told, { from: this.copy.top, to: this.#order.files.top }) : told;
    return { ...this.#pulse.whole(), ...secrets.maskData(moved), edits };
  }

  end(): void {
    const { copy } = this;
    if (!copy) return;
    for (const name of ['skills', 'run/logs']) rmSync(join(copy.dir, name), { recursive: true, force: true });
    if (this.#isReusable) this.#place.copies.putBack(this.#key, copy);
    else this.#place.copies.discard(copy);
  }

  async #prepare(): Promise<Work> {
    const { project, copies } = this.#place;
    const { runId, stepKey, files } = this.#order;
    const configured = Object.values(project.config.agents ?? {}).map(({ env }) => env);
    const work = withValues(this.#order, Object.assign({}, ...configured, project.env));
    const job = jobIn(work);
    this.#key = JSON.stringify([runId, files.top, files.prefix, files.branch, job.setup]);
    const { copy, isNew } = await copies.take(
      this.#key,
      files,
      'turn' in work ? work.turn.turn.session?.at : undefined,
    );
    this.copy = copy;
    this.#pulse.logFile = stepLogFile(join(copy.dir, 'run'), stepKey);
    if (isNew && job.setup) await this.#setUp(job.setup, job);
    await copy.restore(files);
    return work;
  }

  async #setUp(command: string, { silenceMs }: Job): Promise<void> {
    const { project, secrets } = this.#place;
    const { files: sent, setupOn: state = sent.state } = this.#order;
    const files = { ...sent, state };
    const copy = this.copy!;
    await copy.restore(files);
    const job = {
      argv: ['sh', '-c', command],
      cwd: '.',
      env: { CAIRN_PROJECT: project.root },
      sandbox: {},
      sources: [],
    };
    const output = await this.#executor(project).command({ ...job, silenceMs }, this.#attempt(this.#cancelled));
    checkSetup(command, output, secrets);
    const after = await copy.capture(files);
    if (after !== state)
      throw setupChanged(await copy.repository.changedPaths(partsOf(state).tree, partsOf(after).tree));
    await copy.newlyIgnored();
  }

  async #perform(work: Work): Promise<unknown> {
    const { files, timeoutMs } = this.#order;
    const { dir, top } = this.copy!;
    const paths = { from: files.top, to: top };
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(timedOut(timeoutMs)), timeoutMs);
    const attempt = this.#attempt(AbortSignal.any([this.#cancelled, limit.signal]));
    try {
      if ('command' in work) {
        const { stdin, ...job } = work.command;
        return await this.#executor(this.#place.project).command({ ...movePaths(job, paths), stdin }, attempt);
      }
      const { name } = work.turn;
      const { config, env } = this.#place.project;
      const own = customAgent(name, config)?.env;
      const custom = work.custom && { ...movePaths(work.custom, paths), adapter: work.custom.adapter };
      const agents = custom ? { [name]: { ...custom, env: { ...own, ...custom.env } } } : {};
      const project = { ...this.#place.project, config: { agents } };
      const job = unpackTurn(work, { workspace: attempt.workspace, dir: join(dir, 'skills'), env }, paths);
      const reply = await this.#executor(project).turn(await loadAgent(name, project), job, attempt);
      return { text: reply?.text };
    } finally {
      clearTimeout(timer);
    }
  }

  async #gather(fail: (error: CairnError) => void): Promise<Report['edits']> {
    const { files, runId, stepKey } = this.#order;
    const copy = this.copy!;
    const [state, strays, ignored] = await Promise.all([
      copy.capture(files),
      copy.strayRefs(files),
      copy.newlyIgnored(),
    ]);
    this.#isReusable = strays.length === 0;
    for (const path of ignored.slice(0, 3))
      this.#pulse.report({ type: 'notice', text: `Git ignores ${path}, so it stays on the worker that made it.` });
    if (strays.length > 0) fail(notPortable(`it changed ${strays.slice(0, 5).join(', ')}, and only HEAD comes back`));
    if (state === files.state) return undefined;

    const sent = partsOf(files.state);
    const { tree } = partsOf(state);
    const head = strays.length > 0 ? sent.head : partsOf(state).head;
    const parents = head === sent.head ? [files.commit] : [files.commit, head];
    // No two attempts may share a ref, or one would be removed when the other is spent.
    const commit = await copy.repository.scaffold(
      tree,
      parents,
      `Step ${stepKey} of ${runId}, in ${copy.id} at ${Date.now()}`,
    );
    await refuseSecrets(copy.repository, files.commit, commit, this.#place.secrets);
    return { base: files, state: toState(head, tree), commit };
  }

  #executor(project: Project): LocalExecutor {
    const { id: place, dir, pool } = this.copy!;
    const folders = { runDir: join(dir, 'run'), scratchDir: join(dir, 'scratch') };
    return new LocalExecutor({
      ...folders,
      project,
      place,
      pool,
      runId: this.#order.runId,
      secrets: this.#place.secrets,
    });
  }

  #attempt(signal: AbortSignal): LocalAttempt {
    const { stepKey, files } = this.#order;
    return { stepKey, workspace: resolve(this.copy!.top, files.prefix), signal, report: this.#pulse.report };
  }
}
