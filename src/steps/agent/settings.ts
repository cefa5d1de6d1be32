import type { Agent, Settings } from '../../agents/agent.ts';
import { customAgent } from '../../agents/registry.ts';
import { hasCode } from '../../core/errors.ts';
import type { Config } from '../../core/project.ts';

const CLAUDE_ALIAS = /^(?:sonnet|opus|haiku|fable)(?:\[1m\])?$/;

/** The settings for one agent: the step's own, over those of its entry in the configuration, with the alias resolved. */
export function settingsFor(name: string, agent: Agent, asked: Settings, config: Config): Settings {
  const custom = customAgent(name, config);
  const system = [custom?.system, asked.system].filter(Boolean).join('\n\n') || undefined;
  const model = resolveModel(asked.model ?? custom?.model, [name, agent.name], config);
  return { ...asked, model, effort: asked.effort ?? custom?.effort, system };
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
