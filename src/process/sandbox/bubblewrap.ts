import { delimiter, isAbsolute } from 'node:path';
import { toErrorData } from '../../core/errors.ts';
import type { Environment } from '../../core/project.ts';
import type { Lack } from '../../core/sandbox.ts';
import { runProcess } from '../run.ts';
import type { Program } from '../types.ts';
import { findProgram } from '../which.ts';
import { Mounts } from './mounts.ts';

interface Walls {
  mounts: Mounts;
  hasNetwork: boolean;
}

const TRIAL_MS = 20_000;
const trials = new Map<string, Promise<string | Lack>>();

/** The path of a bubblewrap that works. Each is tried once. */
export async function findBubblewrap({ PATH = '' }: Environment): Promise<string | Lack> {
  if (process.platform !== 'linux') {
    return { why: 'bubblewrap runs only on Linux', fix: 'Work on Linux: in a container, a virtual machine or WSL 2.' };
  }
  // npm puts a project's own programs on the PATH, and a step can write those.
  const trusted = PATH.split(delimiter).filter((dir) => isAbsolute(dir) && !dir.includes('/node_modules/'));
  const path = findProgram('bwrap', { PATH: trusted.join(delimiter) });
  if (!path) return { why: 'bubblewrap is not installed', fix: 'Install the package bubblewrap.' };
  if (!trials.has(path)) trials.set(path, tryOut(path));
  return trials.get(path)!;
}

/** It needs no `--die-with-parent` or `--new-session`: every program is supervised, and has no terminal. */
export function inBubblewrap(bubblewrap: string, program: Program, { mounts, hasNetwork }: Walls): Program {
  const args = [
    ...['--unshare-user-try', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'],
    // Root needs this one to make a sandbox inside the sandbox, as Codex does.
    ...(process.getuid?.() === 0 ? ['--cap-add', 'CAP_SETFCAP'] : []),
    ...(hasNetwork ? [] : ['--unshare-net']),
    ...mounts.toArguments(),
    ...['--chdir', program.cwd, '--', program.command, ...program.args],
  ];
  return { ...program, command: bubblewrap, args };
}

async function tryOut(path: string): Promise<string | Lack> {
  const mounts = new Mounts();
  mounts.show('/');
  let said = '';
  const hear = (text: string) => (said += text);
  const exit = await runProcess({
    ...inBubblewrap(path, { command: path, args: ['--version'], cwd: '/', env: {} }, { mounts, hasNetwork: false }),
    signal: AbortSignal.timeout(TRIAL_MS),
    onStdout: hear,
    onStderr: hear,
  }).catch((error: unknown) => void hear(toErrorData(error).message));
  if (exit?.exitCode === 0) return path;
  return {
    why: `bubblewrap does not work here (${said.trim().split('\n')[0]})`,
    fix: 'Allow it to make user namespaces: see docs/sandbox.md.',
  };
}
