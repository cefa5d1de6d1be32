import { resolve } from 'node:path';
import type { Agent, Environment } from '../../agents/agent.ts';
import { CLI_NAMES, loadAgent } from '../../agents/registry.ts';
import { CairnError } from '../../core/errors.ts';
import type { RunOptions } from '../../core/events.ts';
import type { Project } from '../../core/project.ts';

/** The default agent, if a person has named one. */
export function namedDefault(options: RunOptions, { env, config }: Project): string | undefined {
  return options.agent ?? (env.CAIRN_AGENT || config.agent);
}

/** Such a run starts no agent, whatever its steps name. */
export function isLeftToHost(options: RunOptions, project: Project): boolean {
  return namedDefault(options, project) === 'host';
}

export async function firstInstalled(project: Project): Promise<string> {
  for (const name of CLI_NAMES) {
    if (!(await whyMissing(await loadAgent(name, project), project.cwd, project.env))) return name;
  }
  throw new CairnError('AGENT_MISSING', `No agent CLI is on the PATH. Cairn looked for ${CLI_NAMES.join(', ')}.`, {
    hint: 'Install one, name another with `--agent`, or simulate the answers with `--mock`.',
  });
}

export async function whyMissing(
  { name, program }: Agent,
  cwd: string,
  env: Environment,
): Promise<CairnError | undefined> {
  if (!program) return undefined;
  const { findProgram } = await import('../../process/which.ts');
  const { command } = program;
  if (findProgram(/[\\/]/.test(command) ? resolve(cwd, command) : command, env)) return undefined;
  return new CairnError('AGENT_MISSING', `The agent ${name} needs the program "${command}", which was not found.`, {
    hint: program.install
      ? `Install it with \`${program.install}\`, or choose another agent.`
      : 'Check its path, and that it is executable.',
  });
}
