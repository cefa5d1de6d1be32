import { join } from 'node:path';
import { credentialPaths, homeOf, isWithin } from '../process/sandbox/paths.ts';
import { allowsEveryCommand, BUILT_INS, covers, type Policy, toPolicy } from '../process/sandbox/profile.ts';
import { PROTECTED_NAMES } from '../process/sandbox/protected.ts';
import type { Agent, Turn, TurnContext } from './agent.ts';

/** The kinds of tool that an agent may be offered: only those that something holds to the policy. */
export interface Tools {
  read: boolean;
  edit: boolean;
  web: boolean;
  /** With what holds its commands. */
  shell: false | 'bubblewrap' | 'own';
}

export interface Access extends Tools {
  policy: Policy;
  isWrapped: boolean;
  protect: string[];
  writable: string[];
  /** For an agent that must hold its own reading: a list to keep within, or one to keep out of. */
  readable: string[];
  hidden: string[];
}

export function toolsFor(
  { controls }: Pick<Agent, 'controls'>,
  policy: Policy,
  workspace: string,
  isWrapped: boolean,
): Tools {
  const grants = (paths: string[]) => (isWrapped ? paths.length > 0 : covers(paths, workspace));
  const [read, edit, web] = [grants(policy.read), grants(policy.write), policy.network === 'any'];
  const isUnlisted = allowsEveryCommand(policy);
  const mayRun = isUnlisted || (controls?.checksCommands && (policy.commands === 'any' || policy.commands.length > 0));
  if (!mayRun) return { read, edit, web, shell: false };
  // An agent's own sandbox lets commands read nearly everything.
  const canHoldReads = isWrapped || policy.read.includes('/');
  if (isUnlisted && canHoldReads && controls?.confinesShell?.({ edit })) return { read, edit, web, shell: 'own' };
  // Inside bubblewrap, commands share the network that the agent needs for its model.
  return { read, edit, web, shell: isWrapped && web && 'bubblewrap' };
}

/** What a turn may do, or `undefined` if it has no limits. */
export function accessOf(
  agent: Pick<Agent, 'controls'>,
  turn: Turn,
  { cwd, env, confinement }: TurnContext,
): Access | undefined {
  const policy = turn.policy ?? toPolicy([BUILT_INS[turn.sandbox ?? 'workspace-write']], cwd, env);
  if (!policy) return undefined;
  const isWrapped = confinement?.wrap !== undefined;
  const { protect = PROTECTED_NAMES.map((name) => join(cwd, name)), writable = policy.write } = confinement ?? {};
  const readable = [
    cwd,
    ...policy.read.filter((path) => !isWithin(homeOf(env), path)),
    ...(turn.skills ?? []).map(({ dir }) => dir),
  ];
  const hidden = credentialPaths(env).filter((path) => !readable.some((other) => isWithin(other, path)));
  return { ...toolsFor(agent, policy, cwd, isWrapped), policy, isWrapped, protect, writable, readable, hidden };
}

/** An agent's names for the tools that it gets. */
export function toolNames(tools: Tools, names: Partial<Record<keyof Tools, string[]>>): string[] {
  return (['read', 'edit', 'web', 'shell'] as const).flatMap((kind) => (tools[kind] && names[kind]) || []);
}
