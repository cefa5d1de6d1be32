import type { Environment, Sandbox } from '../agents/agent.ts';
import { type Duration, toMilliseconds } from '../core/duration.ts';
import { CairnError } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { digest } from '../core/key.ts';
import type { Project } from '../core/project.ts';
import type { StepOptions } from '../engine/effect.ts';
import { expect, STEP_OPTIONS } from '../engine/options.ts';
import { type Pass, perPass } from '../engine/pass.ts';
import type { Task } from '../engine/task.ts';
import type { Executor } from '../executors/executor.ts';
import type { Site } from '../executors/local.ts';
import { isSurelySecret, looksSecret } from '../process/secrets.ts';
import type { ArtifactOptions } from './artifacts/index.ts';

/** What agent calls and commands have in common. */
export interface ProcessOptions extends StepOptions, ArtifactOptions {
  /** Variables to add. A secret among them is kept out of the journal and out of the step's key. */
  env?: Environment;
  /** How long an attempt may print nothing. */
  silence?: Duration;
  /** A built-in profile, or the path of a profile file. */
  sandbox?: Sandbox | (string & {});
  /** In a run with workers, the queue whose workers take it. `local` keeps it on the coordinator. */
  queue?: string;
}

export const PROCESS_OPTIONS = [...STEP_OPTIONS, 'env', 'silence', 'sandbox', 'queue', 'artifacts', 'uses'];

const QUEUE = /^\w[\w.:/-]{0,199}$/;
const DEFAULT_TIMEOUT_MS = 60 * 60_000;
const DEFAULT_SILENCE_MS = 15 * 60_000;

export function checkProcessOptions({ env = {}, silence, sandbox, queue }: ProcessOptions): void {
  expect(isRecord(env), 'env', 'a map of names to values', env);
  for (const [name, value] of Object.entries(env))
    expect(value === undefined || typeof value === 'string', `env.${name}`, 'a text', value);
  if (silence !== undefined) expect(toMilliseconds(silence, 'silence') > 0, 'silence', 'more than 0', silence);
  expect(sandbox === undefined || typeof sandbox === 'string', 'sandbox', 'a name or a path', sandbox);
  expect(
    queue === undefined || (typeof queue === 'string' && QUEUE.test(queue)),
    'queue',
    'a name such as "gpu"',
    queue,
  );
}

/** @internal Where the attempts of a pass go, if not all of them run here. */
export const routingOf = perPass((): { executor?: Executor; queue?: string } => ({}));

/** The queue whose workers take a step's attempts, if any do. */
export function queueOf(pass: Pass, options: ProcessOptions): string | undefined {
  const { executor, queue } = routingOf(pass);
  const chosen = options.queue ?? queue;
  return executor && chosen !== 'local' ? chosen : undefined;
}

export function withDefaultTimeout<Options extends ProcessOptions>(pass: Pass, options: Options): Options {
  return { ...options, timeout: options.timeout ?? pass.project.config.timeout ?? DEFAULT_TIMEOUT_MS };
}

/** The variables as they count towards a key. From here on, the secrets among them are masked everywhere. */
export function declareEnv(pass: Pass, env: Environment | undefined): Environment | undefined {
  // The workflow may have loaded a .env file since the run began.
  pass.secrets.learn({ ...pass.project.env, ...env });
  if (!env) return undefined;
  // A name such as CACHE_KEY may hold plain data, which must count although it is masked.
  const counted = (name: string, value = '') =>
    !looksSecret(name, value)
      ? value
      : isSurelySecret(name, value) || value === pass.project.env[name]
        ? ''
        : digest(value);
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, counted(name, value)]));
}

export function silenceOf({ config }: Project, silence: Duration | undefined): number {
  return toMilliseconds(silence ?? config.silence ?? DEFAULT_SILENCE_MS, 'silence');
}

/** @internal Left out of the declarations, which would otherwise need `@types/node`. */
export function siteOf(task: Task, { silence }: ProcessOptions, cwd: string, env: Environment): Site {
  const { dir: runDir, scratchDir, secrets, project, run } = task.pass;
  const { sandbox } = task.pass.history.options;
  // A step that takes no `sandbox` would start its program with the user's own access.
  if (sandbox && task.effect.external && !('sandbox' in Object(task.effect.identity))) {
    throw new CairnError(
      'SANDBOX_REFUSED',
      `This kind of step cannot be held to the run's sandbox, "${sandbox.name}".`,
      {
        hint: 'Use an agent call or a command in its place, or resume with `--sandbox none`.',
      },
    );
  }
  return {
    stepKey: task.key,
    signal: task.signal,
    cwd,
    env: { ...env, PWD: cwd, CAIRN_RUN: run.id },
    silenceMs: silenceOf(project, silence),
    runDir,
    scratchDir,
    secrets,
  };
}
