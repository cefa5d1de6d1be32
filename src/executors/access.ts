import type { Agent, Environment, Settings } from '../agents/agent.ts';
import { AGENT_VARIABLES } from '../agents/homes.ts';
import { customAgent } from '../agents/registry.ts';
import type { Project } from '../core/project.ts';
import { confinedEnvironment } from '../process/sandbox/environment.ts';
import { BUILT_INS, nearestBuiltIn, toPolicy } from '../process/sandbox/profile.ts';
import { withoutSecrets } from '../process/secrets.ts';
import type { Job } from './executor.ts';

/** Marks the processes of an agent step, so that they cannot start runs of their own. */
export const STEP_VARIABLE = 'CAIRN_STEP';

/** The step's profile, or else the default for this kind of agent, within the run's. */
export function limitsFor(agent: Agent, { named, run }: Job['sandbox'], workspace: string, env: Environment) {
  const own = named || agent.ownProgram ? named?.profile : BUILT_INS['workspace-write'];
  const policy = toPolicy([own, run], workspace, env);
  return { policy, sandbox: named || run ? nearestBuiltIn(policy, workspace) : undefined };
}

/** Of the secrets, only those of the provider that it will call, and those that it is given by name. */
export function environmentFor(
  name: string,
  agent: Agent,
  { model, policy }: Settings,
  { env, config }: Project,
  given?: Environment,
): Environment {
  const custom = customAgent(name, config);
  const whole = { ...env, ...custom?.env, ...given };
  const allowed = [...(agent.credentials?.(model, whole) ?? []), ...(custom?.secrets ?? [])];
  if (policy)
    return confinedEnvironment(
      policy,
      env,
      { ...custom?.env, ...given },
      { secrets: allowed, settings: agent.home ? AGENT_VARIABLES : undefined },
    );
  return { ...withoutSecrets(env, allowed), ...custom?.env, ...given };
}

export function billingNotices(name: string, agent: Agent, env: Environment, model?: string): string[] {
  const variable = agent.billing?.(env, model);
  return variable
    ? [`${name} will bill the API key in ${variable}, not a subscription. Unset it to use your login.`]
    : [];
}
