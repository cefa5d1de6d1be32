import { CairnError } from '../core/errors.ts';
import type { Enforcement, Lack } from '../core/sandbox.ts';
import { findBubblewrap } from '../process/sandbox/bubblewrap.ts';
import { allowsEveryCommand, type Policy } from '../process/sandbox/profile.ts';
import type { Agent, Environment } from './agent.ts';
import { toolsFor } from './tools.ts';

/** How something will be held to a policy on this machine. */
export interface Plan {
  bubblewrap?: string;
  enforcement: Enforcement;
  /** Why it gets less than the policy allows, and the fix. */
  shortfall?: string;
}

const held = (by: string) => ({ enforced: true, by });
const open = (by: string) => ({ enforced: false, by });
const ENV = held('Cairn');

/** `env` is the user's, in which bubblewrap is looked for. Throws if the agent would get more than the policy. */
export async function planAgent(agent: Agent, policy: Policy, workspace: string, env: Environment): Promise<Plan> {
  if (agent.ownProgram) return planOwnProgram(agent, policy, env);
  if (!agent.controls) {
    const left = open('left to the adapter');
    return { enforcement: { profile: policy.name, read: left, write: left, commands: left, network: left, env: ENV } };
  }
  const found = await findBubblewrap(env);
  const walls = typeof found === 'string' ? (agent.controls.whyUnwrappable?.(env) ?? found) : found;
  return planCli(agent, policy, workspace, walls);
}

/** For a program that has no controls of its own. */
export async function planCommand(subject: string, policy: Policy, env: Environment): Promise<Plan> {
  if (policy.commands.length === 0)
    throw refusal(subject, policy, 'it allows no commands', 'Choose a profile that does.');
  const bubblewrap = await findBubblewrap(env);
  if (typeof bubblewrap !== 'string') {
    throw refusal(
      subject,
      policy,
      bubblewrap.why,
      `${bubblewrap.fix} Or leave out the sandbox, to run it with your own access.`,
    );
  }
  const listed = held('Cairn checks the command line, but not what that command starts');
  const enforcement = {
    profile: policy.name,
    read: held('bubblewrap'),
    write: held('bubblewrap'),
    commands: allowsEveryCommand(policy) ? held('no limit') : listed,
    network: held(policy.network === 'any' ? 'no limit' : 'bubblewrap: no network at all'),
    env: ENV,
  };
  return { bubblewrap, enforcement, shortfall: hostsShortfall(subject, policy) };
}

export function refusal(subject: string, { name }: Policy, why: string, hint: string): CairnError {
  return new CairnError('SANDBOX_REFUSED', `${subject} cannot run under the sandbox "${name}": ${why}.`, { hint });
}

function planOwnProgram({ name, ownProgram }: Agent, policy: Policy, env: Environment): Promise<Plan> {
  const hint = (field: string) => `Use one of the agent CLIs, or a profile file with "${field}": { "mode": "any" }.`;
  if (!allowsEveryCommand(policy))
    throw refusal(name, policy, 'Cairn cannot limit the commands that it starts', hint('execute'));
  if (ownProgram?.needsNetwork && policy.network !== 'any') {
    throw refusal(
      name,
      policy,
      'it needs the network for its model, and nothing keeps its tools off it',
      hint('network'),
    );
  }
  return planCommand(name, policy, env);
}

function planCli(agent: Agent, policy: Policy, workspace: string, walls: string | Lack): Plan {
  const { name } = agent;
  const isWrapped = typeof walls === 'string';
  const { read, edit, web, shell } = toolsFor(agent, policy, workspace, isWrapped);
  const own = `${name}'s own sandbox`;
  const files = (hasTool: boolean) => {
    if (isWrapped) return held(shell === 'own' ? `bubblewrap and ${own}` : 'bubblewrap');
    return held(shell ? own : hasTool ? `${name}'s rules for its tools` : `${name} gets no such tool`);
  };
  const checked = allowsEveryCommand(policy)
    ? 'no limit'
    : 'Cairn checks each command line, but not what that command starts';
  const offline = `${name} gets no web tools, and ${shell ? 'its own sandbox holds its commands' : 'no shell'}`;
  const enforcement = {
    profile: policy.name,
    read: files(read),
    write: files(edit),
    commands: held(shell ? checked : `${name} gets no shell`),
    network: held(web ? 'no limit' : `${offline}. Its own process, hooks and MCP servers keep the network`),
    env: ENV,
  };
  const wouldGet = toolsFor(agent, policy, workspace, true);
  const lost = [
    wouldGet.read && !read && 'read tools',
    wouldGet.edit && !edit && 'edit tools',
    wouldGet.shell && !shell && 'shell',
  ].filter(Boolean);
  const shortfall =
    !isWrapped && lost.length > 0
      ? `${name} gets no ${lost.join(' and no ')} under the sandbox "${policy.name}": ${walls.why}. ${walls.fix}`
      : hostsShortfall(name, policy);
  return { bubblewrap: isWrapped ? walls : undefined, enforcement, shortfall };
}

function hostsShortfall(subject: string, { name, network }: Policy): string | undefined {
  if (network === 'any' || network.length === 0) return undefined;
  return `${subject} gets no network under the sandbox "${name}": nothing can hold it to a list of hosts. Use the mode "any" if it needs one.`;
}
