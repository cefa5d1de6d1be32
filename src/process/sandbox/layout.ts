import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import type { Environment } from '../../core/project.ts';
import { Mounts, realPath } from './mounts.ts';
import { credentialPaths, homeOf, isWithin, SHARED_FOLDERS } from './paths.ts';
import { covers, type Policy } from './profile.ts';

export interface Layout {
  policy: Policy;
  workspace: string;
  /** The project's root, and Cairn's state. */
  root: string;
  stateDir: string;
  env: Environment;
  /** What the program itself needs, whatever the policy says. */
  reads: string[];
  writes: string[];
  folders: OwnFolder[];
  /** Stays read-only inside what is writable. */
  protect: string[];
}

/** A folder in which an agent keeps its settings among its working files. It sees the settings, and cannot change them. */
export interface OwnFolder {
  dir: string;
  /** The file that holds its login. */
  login?: string;
  /** The entries that it must write, and that start empty each time. */
  fresh?: RegExp;
  /** The entries that hold sessions, and where the run keeps each. */
  kept?: Record<string, string>;
}

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/opt', '/nix', '/sys', '/home/linuxbrew'];
const NEEDED_FROM_RUN = ['/etc/resolv.conf', '/run/current-system'];

/** From the widest rule to the most particular. */
export function layOut(layout: Layout): Mounts {
  const { policy, workspace, root, stateDir, env } = layout;
  const mounts = new Mounts();
  const readsAll = policy.read.includes('/');
  for (const path of readsAll ? ['/'] : SYSTEM) mounts.show(path);
  for (const path of SHARED_FOLDERS) mounts.makePrivate(path);
  const searched = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  for (const path of [...NEEDED_FROM_RUN, ...searched, ...(readsAll ? [homeOf(env), root] : [])]) {
    if (!SHARED_FOLDERS.includes(path)) mounts.show(path);
  }

  const secrets = [...credentialPaths(env), stateDir].filter((path) => existsSync(path));
  const grant = (isDue: (path: string) => boolean) => {
    for (const path of policy.write.filter(isDue)) mounts.show(made(checked(path, workspace)), 'write');
    for (const path of policy.read.filter(isDue)) mounts.show(checked(path, workspace));
  };
  grant((path) => !covers(secrets, path));
  for (const path of secrets) mounts.hide(path);
  // A profile may name a credential, but of Cairn's state only its own worktree.
  const isOwn = (path: string) => isWithin(workspace, stateDir) && isWithin(path, workspace);
  grant((path) => covers(secrets, path) && (!isWithin(path, stateDir) || isOwn(path)));

  for (const folder of layout.folders) mountOwnFolder(mounts, folder);
  for (const path of layout.reads) mounts.show(path);
  for (const path of layout.writes) mounts.show(path, 'write');
  for (const path of layout.protect) mounts.protect(path);
  if (!mounts.isVisible(workspace)) mounts.makeEmpty(workspace);
  return mounts;
}

/** A program with what it loads: its package's neighbours, if npm installed it. */
export function installationOf(program: string): string[] {
  const modules = /^.*?\/node_modules(?=\/)/.exec(realPath(program) ?? '');
  return [...(modules ?? []), program];
}

function mountOwnFolder(mounts: Mounts, { dir, login, fresh, kept = {} }: OwnFolder): void {
  const real = realPath(made(dir, 0o700))!;
  mounts.makePrivate(dir);
  for (const name of readdirSync(real)) {
    const source = realPath(join(real, name));
    if (!source || (name !== login && fresh?.test(name))) continue;
    // A login that is renewed must be saved, or the user's own copy would stop working.
    const isRenewed = name === login && /refresh/i.test(readFileSync(source, 'utf8'));
    mounts.bind(source, join(real, name), isRenewed ? 'write' : 'read');
  }
  for (const [name, store] of Object.entries(kept)) mounts.bind(made(store, 0o700), join(real, name), 'write');
}

function made(path: string, mode?: number): string {
  if (!existsSync(path)) mkdirSync(path, { recursive: true, mode });
  return path;
}

/** An earlier step may have put a link where this one is granted a folder. */
function checked(path: string, workspace: string): string {
  let existing = path;
  while (!existsSync(existing)) existing = dirname(existing);
  if (!isWithin(existing, workspace) || isWithin(realPath(existing)!, realPath(workspace)!)) return path;
  throw new CairnError('SANDBOX_REFUSED', `The profile names ${path}, which is a link out of the workspace.`, {
    hint: 'Remove the link, or name its target in the profile.',
  });
}
