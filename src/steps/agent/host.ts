import { relative } from 'node:path';
import type { Agent, Settings } from '../../agents/agent.ts';
import { toMilliseconds } from '../../core/duration.ts';
import { CairnError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Enforcement } from '../../core/sandbox.ts';
import type { Task } from '../../engine/task.ts';
import { waitOn } from '../../engine/wait.ts';
import type { Question } from './dialogue.ts';
import type { AgentOptions } from './options.ts';
import { withSchema, withTranscript } from './prompts.ts';

/** What a host is asked to do. It is the proposal of the step's wait. */
export interface Offer extends Omit<Settings, 'sandbox' | 'policy'>, Pick<AgentOptions, 'using' | 'env'> {
  prompt: string;
  /** Relative to the project, which may move. */
  cwd: string;
  sandbox: Partial<Settings['policy']> & { name: string };
  /** `null` if a claim never runs out. */
  leaseMs: number | null;
  /** Why the last result was not accepted. */
  problem?: string;
}

const ON_TRUST = { enforced: false, by: "the host's word" };

/** Whether an earlier pass has offered the step, so that a host may be at work on it. */
export function wasOffered(task: Task): boolean {
  return task.info.continued === true && task.record.wait?.kind === 'host';
}

/** Holds a step until a host has handed something in. Each failure of the step makes it a new offer. */
export async function awaitHost(task: Task, question: Question, settings: Settings, options: AgentOptions) {
  const { pass, effect, failures } = task;
  const { workspace } = effect.files!;
  // A worktree that a host is working in is left alone, unless this replay has put its files back.
  if (!wasOffered(task) || workspace.isExposed) await task.handOut();

  const { policy, sandbox: _builtIn, ...wishes } = settings;
  const leaseMs = options.once ? Infinity : toMilliseconds(effect.options.timeout!, 'timeout');
  const offer: Offer = {
    ...wishes,
    prompt: withTranscript(withSchema(question.prompt, question.schema?.json), question.earlier),
    cwd: relative(pass.project.root, workspace.dir),
    sandbox: policy ?? { name: 'none' },
    using: options.using,
    env: options.env,
    leaseMs: Number.isFinite(leaseMs) ? leaseMs : null,
    problem: failures.at(-1)?.message,
  };
  await waitOn(task, {
    kind: 'host',
    about: failures.length,
    proposal: offer as unknown as Json,
    schema: (question.schema?.json ?? null) as Json,
  });
}

/** The host as an agent whose turn is what it has handed in, so that its answer is checked like any other. */
export function replyOf(task: Task, host: Agent, { policy }: Settings): Agent {
  const limits = { read: ON_TRUST, write: ON_TRUST, commands: ON_TRUST, network: ON_TRUST, env: ON_TRUST };
  if (policy) task.note({ sandbox: { profile: policy.name, ...limits } satisfies Enforcement });
  const { wait, settledSeq } = task.record;
  return {
    ...host,
    async turn(_turn, { log }) {
      const text: string = JSON.parse(task.pass.journal.value(settledSeq!)!);
      log(`${text}\n`);
      if (wait!.decision!.choice === 'fail') throw new CairnError('AGENT_FAILED', `The host gave up: ${text}`);
      return { text };
    },
  };
}
