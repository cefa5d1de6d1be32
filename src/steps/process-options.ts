import type { Environment, Sandbox } from '../agents/agent.ts';
import { type Duration, toMilliseconds } from '../core/duration.ts';
import { isRecord } from '../core/json.ts';
import { didYouMean } from '../core/suggest.ts';
import type { StepOptions } from '../engine/effect.ts';
import { expect, STEP_OPTIONS } from '../engine/options.ts';
import type { Pass } from '../engine/pass.ts';
import type { Task } from '../engine/task.ts';
import type { Site } from '../executors/local.ts';
import { looksSecret } from '../process/secrets.ts';

/** What agent calls and commands have in common. */
export interface ProcessOptions extends StepOptions {
  /** Variables to add. A secret among them is kept out of the journal and out of the step's key. */
  env?: Environment;
  /** How long an attempt may print nothing. */
  silence?: Duration;
  sandbox?: Sandbox;
}

export const PROCESS_OPTIONS = [...STEP_OPTIONS, 'env', 'silence', 'sandbox'];

const DEFAULT_TIMEOUT_MS = 60 * 60_000;
const DEFAULT_SILENCE_MS = 15 * 60_000;
const SANDBOXES = ['workspace-write', 'readonly', 'locked-down', 'none'];

export function checkProcessOptions({ env = {}, silence, sandbox }: ProcessOptions): void {
  expect(isRecord(env), 'env', 'a map of names to values', env);
  for (const [name, value] of Object.entries(env))
    expect(value === undefined || typeof value === 'string', `env.${name}`, 'a text', value);
  if (silence !== undefined) expect(toMilliseconds(silence, 'silence') > 0, 'silence', 'more than 0', silence);
  if (sandbox !== undefined && !SANDBOXES.includes(sandbox)) {
    expect(
      false,
      'sandbox',
      `one of ${SANDBOXES.join(', ')}`,
      sandbox,
      didYouMean(String(sandbox), SANDBOXES) || undefined,
    );
  }
}

export function withDefaultTimeout<Options extends ProcessOptions>(pass: Pass, options: Options): Options {
  return { ...options, timeout: options.timeout ?? pass.project.config.timeout ?? DEFAULT_TIMEOUT_MS };
}

/** The variables as they count towards a key. From here on, the secrets among them are masked everywhere. */
export function declareEnv(pass: Pass, env: Environment | undefined): Environment | undefined {
  if (!env) return undefined;
  pass.secrets.learn(env);
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, looksSecret(name) ? '' : value]));
}

/** @internal Left out of the declarations, which would otherwise need `@types/node`. */
export function siteOf(task: Task, { silence }: ProcessOptions, cwd: string, env: Environment): Site {
  const { dir: runDir, scratchDir, secrets, project, run } = task.pass;
  const silenceMs = toMilliseconds(silence ?? project.config.silence ?? DEFAULT_SILENCE_MS, 'silence');
  return {
    stepKey: task.key,
    signal: task.signal,
    cwd,
    env: { ...env, PWD: cwd, CAIRN_RUN: run.id },
    silenceMs,
    runDir,
    scratchDir,
    secrets,
  };
}
