import { relative, resolve } from 'node:path';
import type { Agent, Environment, Reply } from '../agents/agent.ts';
import type { Plan } from '../agents/enforcement.ts';
import type { Pool } from '../agents/warm/pool.ts';
import { CairnError } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import { shellWord } from '../core/text.ts';
import { confinedEnvironment } from '../process/sandbox/environment.ts';
import { allowsCommand, type Policy, toPolicy } from '../process/sandbox/profile.ts';
import { billingNotices, environmentFor, limitsFor, STEP_VARIABLE } from './access.ts';
import type { Bounds } from './confinement.ts';
import {
  type Attempt,
  attemptLost,
  type CommandJob,
  type Executor,
  type Job,
  type Output,
  type TurnJob,
} from './executor.ts';
import { runCommand, runTurn, type Site } from './local.ts';
import type { Repository } from './repository.ts';

/** What the attempts of one run have on this machine. */
export interface Machine extends Pick<Site, 'runDir' | 'scratchDir' | 'secrets'> {
  project: Project;
  runId: string;
  /** On a worker, the name under which agents' sessions are kept. They can be continued nowhere else. */
  place?: string;
  /** Keeps agents warm. Whoever gives it closes it, before a workspace or `scratchDir` is removed. */
  pool?: Pool;
}

export type LocalAttempt = Pick<Attempt, 'stepKey' | 'workspace' | 'signal' | 'report' | 'ticket'>;

const enforcement = () => import('../agents/enforcement.ts');

/** Runs attempts as processes of this one, with this machine's variables, logins and sandbox. */
export class LocalExecutor implements Executor {
  readonly #machine: Machine;
  readonly #repositories = new Map<string, Promise<Repository>>();

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  async command(job: CommandJob, attempt: LocalAttempt): Promise<Output> {
    refuseTicket(attempt);
    const { env } = this.#machine.project;
    const cwd = resolve(attempt.workspace, job.cwd);
    const policy = toPolicy([job.sandbox.named?.profile, job.sandbox.run], attempt.workspace, env);
    if (!policy) return runCommand(job, this.#site(job, attempt, cwd, { ...env, ...job.env }));

    const bounds = await this.#bounds(job, attempt, policy, await planArguments(job.argv, policy, env));
    return runCommand(job, { ...this.#site(job, attempt, cwd, confinedEnvironment(policy, env, job.env)), bounds });
  }

  async turn(agent: Agent, job: TurnJob, attempt: LocalAttempt): Promise<Reply> {
    refuseTicket(attempt);
    const { project, runId, place } = this.#machine;
    if (job.turn.session && job.turn.session.at !== place)
      throw new CairnError('AGENT_SESSION_LOST', 'Its session is kept elsewhere, so it is told the conversation anew.');
    const { workspace, stepKey, report } = attempt;
    const turn = { ...job.turn, ...limitsFor(agent, job.sandbox, workspace, project.env) };
    const env = { [STEP_VARIABLE]: `${runId}/${stepKey}`, ...environmentFor(job.name, agent, turn, project, job.env) };
    for (const text of billingNotices(job.name, agent, env, turn.model)) report({ type: 'notice', text });

    const site = this.#site(job, attempt, workspace, env);
    if (turn.policy && !agent.simulated && !agent.pulls) {
      const plan = await (await enforcement()).planAgent(agent, turn.policy, workspace, project.env);
      site.bounds = await this.#bounds(job, attempt, turn.policy, plan);
    }
    if (!job.isAlone) site.pool = this.#machine.pool;
    return runTurn(agent, turn, site, (event) => report(event.type === 'session' ? { ...event, at: place } : event));
  }

  #site({ silenceMs = Infinity }: Job, { stepKey, signal }: LocalAttempt, cwd: string, given: Environment): Site {
    const { runId, runDir, scratchDir, secrets } = this.#machine;
    const env = { ...given, PWD: cwd, CAIRN_RUN: runId };
    return { stepKey, signal, cwd, env, silenceMs, runDir, scratchDir, secrets };
  }

  async #bounds({ sources }: Job, { workspace, report }: LocalAttempt, policy: Policy, plan: Plan): Promise<Bounds> {
    const { root, stateDir, env } = this.#machine.project;
    report({ type: 'sandbox', enforcement: plan.enforcement });
    if (plan.shortfall) report({ type: 'notice', text: plan.shortfall });

    const { inspectRepository } = await import('./repository.ts');
    const repositories = this.#repositories;
    if (!repositories.has(workspace)) repositories.set(workspace, inspectRepository(workspace, stateDir, env));
    return {
      ...{ policy, workspace, root, stateDir, env, sources },
      bubblewrap: plan.bubblewrap,
      repository: await repositories.get(workspace)!,
      onDenied(path) {
        const text = `${path} appeared while a confined step ran, and was renamed to end in ".denied-" and the time.`;
        report({ type: 'denied', tool: 'write', input: relative(workspace, path) });
        report({ type: 'notice', text });
      },
    };
  }
}

function refuseTicket({ ticket }: LocalAttempt): void {
  if (ticket) throw attemptLost('it went to a worker, and the step now runs here');
}

async function planArguments(argv: string[], policy: Policy, env: Environment): Promise<Plan> {
  const { planCommand, refusal } = await enforcement();
  const subject = `The command ${argv[0]}`;
  const line = argv.map(shellWord).join(' ');
  const plan = await planCommand(subject, policy, env);
  if (allowsCommand(policy, line)) return plan;
  const hint = 'Put that whole line in "execute.allow", and not in "execute.deny".';
  throw refusal(subject, policy, `it does not allow \`${line}\``, hint);
}
