import { CairnError } from '../core/errors.ts';
import { runProcess } from '../process/run.ts';

export interface GitOptions {
  cwd: string;
  env: Record<string, string | undefined>;
  stdin?: string;
  /** The exit codes that are answers, not failures. */
  accept?: number[];
}

const SILENCE_MS = 10 * 60_000;

export async function git(args: string[], { accept = [0], ...options }: GitOptions) {
  let stdout = '';
  let stderr = '';
  const { exitCode } = await runProcess({
    ...options,
    command: 'git',
    args,
    signal: new AbortController().signal,
    silenceMs: SILENCE_MS,
    onStdout: (text) => (stdout += text),
    onStderr: (text) => (stderr += text),
  });
  if (exitCode !== null && accept.includes(exitCode)) return { stdout: stdout.trimEnd(), exitCode };
  throw new CairnError('GIT_FAILED', `git ${args.join(' ')} failed: ${stderr.trim()}`);
}
