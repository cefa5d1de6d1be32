import type { Agent, Environment, Settings } from '../../agents/agent.ts';
import { AGENT_VARIABLES } from '../../agents/homes.ts';
import { customAgent } from '../../agents/registry.ts';
import { hasCode } from '../../core/errors.ts';
import type { RunOptions } from '../../core/events.ts';
import type { Config, Project } from '../../core/project.ts';
import { confinedEnvironment } from '../../process/sandbox/environment.ts';
import { BUILT_INS, nearestBuiltIn, toPolicy } from '../../process/sandbox/profile.ts';
import { withoutSecrets } from '../../process/secrets.ts';
import type { NamedSandbox } from '../sandbox.ts';

const CLAUDE_ALIAS = /^(?:sonnet|opus|haiku|fable)(?:\[1m\])?$/;

/** Marks the processes of an agent step, so that they cannot start runs of their own. */
export const STEP_VARIABLE = 'CAIRN_STEP';

/** The settings for one agent: the step's own, over those of its entry in the configuration, with the alias resolved. */
export function settingsFor(name: string, agent: Agent, asked: Settings, config: Config): Settings {
  const custom = customAgent(name, config);
  const system = [custom?.system, asked.system].filter(Boolean).join('\n\n') || undefined;
  const model = resolveModel(asked.model ?? custom?.model, [name, agent.name], config);
  return { ...asked, model, effort: asked.effort ?? custom?.effort, system };
}

/** The step's profile, or else the default for this kind of agent, within the run's. */
export function limitsFor(
  agent: Agent,
  named: NamedSandbox | undefined,
  run: RunOptions,
  workspace: string,
  env: Environment,
) {
  const own = named || agent.ownProgram ? named?.profile : BUILT_INS['workspace-write'];
  const policy = toPolicy([own, run.sandbox], workspace, env);
  return { policy, sandbox: named || run.sandbox ? nearestBuiltIn(policy, workspace) : undefined };
}

/** For a script written for another tool, whose settings are wishes: leaves out those that this agent refuses. */
export function withoutRefused(agent: Agent, settings: Settings, onDropped: (name: string) => void): Settings {
  const kept = { ...settings };
  for (const name of ['model', 'effort'] as const) {
    if (settings[name] === undefined || accepts(agent, { [name]: settings[name] })) continue;
    kept[name] = undefined;
    onDropped(name);
  }
  return kept;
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

function resolveModel(model: string | undefined, agentNames: string[], { models = {} }: Config): string | undefined {
  if (model === undefined) return undefined;
  const alias = Object.hasOwn(models, model) ? models[model] : undefined;
  if (typeof alias === 'string') return alias;
  const mapped = agentNames.map((name) => alias?.[name]).find(Boolean);
  if (mapped) return mapped;
  // An alias that means nothing to this agent leaves it its default model.
  return (CLAUDE_ALIAS.test(model) ? agentNames.includes('claude') : alias === undefined) ? model : undefined;
}

function accepts(agent: Agent, settings: Settings): boolean {
  try {
    agent.check?.(settings);
    return true;
  } catch (error) {
    if (hasCode(error, 'UNSUPPORTED_OPTION')) return false;
    throw error;
  }
}
