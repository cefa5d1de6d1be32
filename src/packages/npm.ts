import { CairnError, hasCode } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import { runProcess } from '../process/run.ts';

const SILENCE_MS = 5 * 60_000;
/** npm's own pauses between tries add up to 70 seconds, in which it prints nothing. */
const QUICK_RETRIES = ['--fetch-retry-mintimeout=500', '--fetch-retry-maxtimeout=2000'];

const LOG_IN = 'Log in with `cairn auth login`.';
const FAILURES: [RegExp, code: string, hint: string][] = [
  [
    /^(?:E404|ETARGET|ENOVERSIONS)$/,
    'UNKNOWN_PACKAGE',
    'Check the name and the registry. `cairn search` finds packages, and a private one needs `cairn auth login`.',
  ],
  [/^(?:ENEEDAUTH|E401)$/, 'NOT_LOGGED_IN', LOG_IN],
  [/^EOTP$/, 'OTP_REQUIRED', 'Give the one-time password with --otp.'],
  [
    /^(?:E409|EPUBLISHCONFLICT)$|cannot publish over/i,
    'VERSION_CONFLICT',
    'One version cannot have two contents. Raise the version.',
  ],
  [/^E403$/, 'REGISTRY_REFUSED', `See who you are with \`cairn auth whoami\`. ${LOG_IN}`],
  [/^EINTEGRITY$|^Z_|^TAR_/, 'PACKAGE_DAMAGED', 'Nothing was written. Try again, or tell whoever runs the registry.'],
];

export interface NpmCall {
  project: Project;
  registry?: string;
  /** The package that it is about. */
  name?: string;
  signal?: AbortSignal;
}

/** Runs the user's npm, with their configuration and the project's, and gives what it prints. */
export async function npm(args: string[], { project, signal, ...where }: NpmCall): Promise<string> {
  let stdout = '';
  let stderr = '';
  const { exitCode } = await runProcess({
    command: 'npm',
    args: [...args, ...registryFlags(where), '--json', '--ignore-scripts', '--no-update-notifier', ...QUICK_RETRIES],
    cwd: project.root,
    env: project.env,
    signal: signal ?? new AbortController().signal,
    silenceMs: SILENCE_MS,
    onStdout: (text) => (stdout += text),
    onStderr: (text) => (stderr += text),
  }).catch((error: unknown) => {
    throw hasCode(error, 'COMMAND_NOT_FOUND') ? npmMissing() : error;
  });
  if (exitCode === 0) return stdout;

  const lines = [...stderr.matchAll(/^npm (?:error|ERR!) (?!code |errno |syscall |A complete log)(.+)$/gm)];
  const reason = lines[0]?.[1] ?? stderr.trim().slice(-1000);
  const npmCode = /^npm (?:error|ERR!) code (\S+)/m.exec(stderr)?.[1] ?? '';
  const [, code = 'REGISTRY_FAILED', hint = 'Check the address of the registry, and that it can be reached.'] =
    FAILURES.find(([pattern]) => pattern.test(npmCode) || pattern.test(reason)) ?? [];
  throw new CairnError(code, `npm ${args[0]} failed: ${reason}`, { hint });
}

export async function npmJson<Result>(args: string[], call: NpmCall): Promise<Result> {
  const text = await npm(args, call);
  try {
    return JSON.parse(text);
  } catch {
    throw new CairnError('REGISTRY_FAILED', `npm ${args[0]} printed no JSON.`, { hint: 'Run it yourself to see why.' });
  }
}

/** In npm, the registry of a scope wins over `--registry`. */
export function registryFlags({ registry, name }: Pick<NpmCall, 'registry' | 'name'>): string[] {
  if (registry === undefined) return [];
  const scope = scopeOf(name);
  return [`--registry=${registry}`, ...(scope ? [`--${scope}:registry=${registry}`] : [])];
}

export function scopeOf(name: string | undefined): string | undefined {
  return /^@[^/]+/.exec(name ?? '')?.[0];
}

export function npmMissing(): CairnError {
  return new CairnError('COMMAND_NOT_FOUND', 'A registry is reached through npm, which is not on the PATH.', {
    hint: 'Install Node.js, which comes with it. Tarballs and git need no npm.',
  });
}
