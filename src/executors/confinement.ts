import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Confinement } from '../agents/agent.ts';
import { inBubblewrap } from '../process/sandbox/bubblewrap.ts';
import { installationOf, type Layout, layOut } from '../process/sandbox/layout.ts';
import { isWithin } from '../process/sandbox/paths.ts';
import { covers, type Policy } from '../process/sandbox/profile.ts';
import { PROTECTED_NAMES, watchProtected } from '../process/sandbox/protected.ts';
import { explainStartError } from '../process/start-errors.ts';
import type { Program } from '../process/types.ts';
import { findProgram } from '../process/which.ts';
import type { Repository } from './repository.ts';

/** The limits of one attempt, and what is needed to enforce them. */
export interface Bounds extends Pick<Layout, 'workspace' | 'root' | 'stateDir' | 'env'> {
  policy: Policy;
  /** Absent where only an agent's own controls can hold it. */
  bubblewrap?: string;
  repository: Repository;
  /** The files that Cairn itself runs or obeys: the workflow, adapters, profiles. */
  sources: string[];
  onDenied(path: string): void;
}

export type Needs = Partial<Pick<Layout, 'reads' | 'writes' | 'folders'>> & { keepsNetwork?: boolean };

/** The usual caches are read-only, and these tools stop at that. */
const PRIVATE_FOLDERS = {
  TMPDIR: '/tmp',
  npm_config_cache: '/tmp/.npm',
  GOCACHE: '/tmp/.go',
  UV_CACHE_DIR: '/tmp/.uv',
};

/** Runs `work`, which starts its program through `confinement.wrap` if it is given one. */
export async function confine<T>(
  bounds: Bounds,
  needs: Needs,
  work: (confinement: Confinement) => Promise<T>,
): Promise<T> {
  const { policy, workspace, root, bubblewrap, repository } = bounds;
  const named = [workspace, root].flatMap((dir) => PROTECTED_NAMES.map((name) => join(dir, name)));
  const forGit = covers(policy.write, workspace) ? repository.writes : [];
  const writable = [...policy.write, ...forGit];
  // A worktree lies inside `.cairn`, and its commits go into `.git`.
  const protect = [...new Set([...named, bounds.stateDir, ...repository.protect, ...bounds.sources])].filter(
    (path) => covers(writable, path) && !isWithin(workspace, path),
  );

  const wrap = (program: Program, ownFolders = needs.writes ?? []): Program => {
    const reads = [
      ...installationOf(locate(program)),
      ...(covers(policy.read, workspace) ? [...repository.reads, ...modulesAbove(workspace, root)] : []),
      ...(policy.read.includes('/') ? [repository.top ?? workspace] : []),
      ...(needs.reads ?? []),
    ];
    const writes = [...forGit, ...ownFolders];
    const env = { ...program.env, ...bounds.env, PATH: program.env.PATH };
    const mounts = layOut({ ...bounds, env, reads, writes, protect, folders: needs.folders ?? [] });
    const confined = { ...program, env: { ...program.env, ...PRIVATE_FOLDERS } };
    return inBubblewrap(bubblewrap!, confined, { mounts, hasNetwork: needs.keepsNetwork || policy.network === 'any' });
  };

  const lookLast = watchProtected(protect, bounds.onDenied);
  try {
    return await work({ protect, writable, wrap: bubblewrap ? wrap : undefined });
  } finally {
    lookLast();
  }
}

/** Inside the sandbox, a program that is missing would look like one that failed. */
function locate(program: Program): string {
  const { command, cwd, env } = program;
  const path = command.includes('/') ? resolve(cwd, command) : command;
  const found = existsSync(cwd) && findProgram(path, env);
  if (found) return found;
  const code = path !== command && existsSync(path) ? 'EACCES' : 'ENOENT';
  throw explainStartError(Object.assign(new Error(`exec ${command}`), { code }), program);
}

function modulesAbove(dir: string, root: string): string[] {
  if (dir === root || !isWithin(dir, root)) return [];
  return [join(dirname(dir), 'node_modules'), ...modulesAbove(dirname(dir), root)];
}
