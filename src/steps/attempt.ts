import { Pool } from '../agents/warm/pool.ts';
import { MAX_TIMER_MS, toMilliseconds } from '../core/duration.ts';
import { excerpt } from '../core/text.ts';
import { type Pass, perPass } from '../engine/pass.ts';
import type { Task } from '../engine/task.ts';
import { type Attempt, type AttemptEvent, type Executor, type Job, MAX_DENIALS } from '../executors/executor.ts';
import { LocalExecutor } from '../executors/local-executor.ts';
import { noteActivity } from '../executors/step-log.ts';
import { sourcePath } from '../workspace/shipped.ts';
import { type ProcessOptions, queueOf, routingOf, silenceOf } from './process-options.ts';
import { type NamedSandbox, profileFilesOf } from './sandbox.ts';

export const localExecutorOf = perPass(({ project, run, dir: runDir, scratchDir, secrets, kept }): Executor => {
  const pool = new Pool();
  kept.add(pool);
  return new LocalExecutor({ project, runId: run.id, runDir, scratchDir, secrets, pool });
});

export function executorOf(pass: Pass): Executor {
  return routingOf(pass).executor ?? localExecutorOf(pass);
}

/** What the jobs of commands and of agent calls have in common. */
export function jobOf({ pass, effect }: Task, options: ProcessOptions, named?: NamedSandbox): Job {
  const { project, history } = pass;
  const { env, silence } = options;
  const { file, sandbox: run } = history.options;
  const adapters = Object.values(project.config.agents ?? {}).map(({ adapter }) => adapter);
  const sources = [file, ...profileFilesOf(project), ...adapters].filter((path) => typeof path === 'string');
  const silenceMs = silenceOf(project, silence);
  return {
    env,
    sandbox: { named: named && { profile: named.profile }, run },
    sources: sources.map((path) => sourcePath(project.root, path)),
    silenceMs: Number.isFinite(silenceMs) ? silenceMs : undefined,
    queue: queueOf(pass, options),
    setup: effect.files!.workspace.setup ?? project.config.worktreeSetup,
  };
}

/** Journals what the executor reports of a task's present attempt. */
export function attemptOf(task: Task, follow?: (event: AttemptEvent) => void): Attempt {
  const { pass, key, signal, effect } = task;
  let denials = 0;
  const tell = (activity: string) => {
    noteActivity(pass.dir, key, activity);
    pass.observer.onActivity?.(key, activity);
  };
  const report = (event: AttemptEvent) => {
    if (event.type === 'usage') task.note({ usage: event.usage });
    else if (event.type === 'sandbox') task.note({ sandbox: event.enforcement });
    else if (event.type === 'notice') pass.notice(event.text);
    else if (event.type === 'activity') tell(excerpt(pass.secrets.mask(event.text), 200));
    else if (event.type === 'denied' && ++denials <= MAX_DENIALS)
      task.note({ denied: { tool: pass.toLabel(event.tool), input: event.input && pass.toLabel(event.input) } });
    follow?.(event);
  };
  const { timeout, once = false, artifacts = [], uses = [] }: ProcessOptions = effect.options;
  return {
    ...{ stepKey: key, workspace: effect.files!.workspace.dir, signal, report, once },
    artifacts: [...artifacts, ...uses].map((file) => (typeof file === 'string' ? file : file.path)),
    ticket: task.record.ticket ?? undefined,
    async keep(ticket) {
      task.note({ ticket });
      await pass.committed();
    },
    takeTimeLimit() {
      task.stopClock();
      return Math.min(toMilliseconds(timeout!, 'timeout'), MAX_TIMER_MS);
    },
  };
}
