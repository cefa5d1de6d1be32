import { join, resolve } from 'node:path';
import type { Environment } from '../../core/project.ts';
import type { Allowed, BuiltIn, Profile } from '../../core/sandbox.ts';
import { looksSecret } from '../secrets.ts';
import { credentialPaths, homeOf, isWithin, SHARED_FOLDERS } from './paths.ts';

/** A profile whose paths are absolute. */
export type Policy = Profile;

const env = { inherit: true, expose: [], deny: [] };
const reading = { read: ['/'], write: [], commands: 'any' as const, deniedCommands: [], network: [], env };

export const BUILT_INS: Record<BuiltIn, Profile | undefined> = {
  'workspace-write': { ...reading, name: 'workspace-write', write: ['.'], network: 'any' },
  readonly: { ...reading, name: 'readonly' },
  'locked-down': { ...reading, name: 'locked-down', read: [], commands: [] },
  none: undefined,
};

export function isBuiltIn(name: string): name is BuiltIn {
  return Object.hasOwn(BUILT_INS, name);
}

/** What all of the profiles allow in this workspace, or `undefined` if none limits anything. */
export function toPolicy(profiles: (Profile | undefined)[], workspace: string, env: Environment): Policy | undefined {
  const absolute = (path: string) =>
    /^~(\/|$)/.test(path) ? join(homeOf(env), path.slice(1)) : resolve(workspace, path);
  const [first, ...others] = profiles
    .filter((profile) => profile !== undefined)
    .map((profile) => {
      const read = [...profile.read, ...(profile.read.includes('/') ? ['.'] : []), ...profile.write];
      return { ...profile, read: [...new Set(read.map(absolute))], write: profile.write.map(absolute) };
    });
  return first && others.reduce((a, b) => intersect(a, b, [...credentialPaths(env), ...SHARED_FOLDERS]), first);
}

export function allowsCommand({ commands, deniedCommands }: Policy, line: string): boolean {
  return (commands === 'any' || commands.includes(line)) && !deniedCommands.includes(line);
}

export function allowsEveryCommand({ commands, deniedCommands }: Policy): boolean {
  return commands === 'any' && deniedCommands.length === 0;
}

export function covers(paths: string[], path: string): boolean {
  return paths.some((folder) => isWithin(path, folder));
}

/** The widest built-in that gives no more than the policy, for agents that know only those. */
export function nearestBuiltIn(policy: Policy | undefined, workspace: string): BuiltIn {
  if (!policy) return 'none';
  if (!covers(policy.read, workspace)) return 'locked-down';
  const isOpen = covers(policy.write, workspace) && policy.network === 'any' && allowsEveryCommand(policy);
  return isOpen ? 'workspace-write' : 'readonly';
}

function intersect(a: Policy, b: Policy, hidden: string[]): Policy {
  // A folder does not grant what is hidden below it, so neither profile can reveal what the other hides.
  const grants = (folder: string, path: string) =>
    isWithin(path, folder) && !hidden.some((secret) => isWithin(path, secret) && !isWithin(folder, secret));
  const within = (paths: string[], folders: string[]) =>
    paths.filter((path) => folders.some((folder) => grants(folder, path)));
  const common = (x: string[], y: string[]) => [...new Set([...within(x, y), ...within(y, x)])];
  return {
    name: a.name === b.name ? a.name : `${a.name} within ${b.name}`,
    read: common(a.read, b.read),
    write: common(a.write, b.write),
    commands: both(a.commands, b.commands),
    deniedCommands: [...a.deniedCommands, ...b.deniedCommands],
    network: both(a.network, b.network),
    env: {
      inherit: a.env.inherit && b.env.inherit,
      expose: [...new Set([...a.env.expose, ...b.env.expose])].filter((name) => passes(a, name) && passes(b, name)),
      deny: [...a.env.deny, ...b.env.deny],
    },
  };
}

function passes({ env: { inherit, expose } }: Policy, name: string): boolean {
  return expose.includes(name) || (inherit && !looksSecret(name));
}

function both(a: Allowed, b: Allowed): Allowed {
  if (a === 'any' || b === 'any') return a === 'any' ? b : a;
  return a.filter((item) => b.includes(item));
}
