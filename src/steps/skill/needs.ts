import { basename } from 'node:path';
import { CairnError, hasCode } from '../../core/errors.ts';
import type { Project } from '../../core/project.ts';
import type { Profile } from '../../core/sandbox.ts';
import { findProgram } from '../../process/which.ts';
import type { AgentOptions } from '../agent/options.ts';
import { findSkill } from '../agent/skills.ts';
import { type Contract, isGuidance, readContract } from './contract.ts';

/** What a step offers its skills. */
interface Offer {
  env?: object | 'unknown';
  /** Left out where it is not known. */
  mcp?: object;
  /** The step's sandbox and the run's. */
  profiles?: (Profile | undefined)[];
}

/** What the skill needs and would not get, each as a phrase. */
export function unmetNeeds({ needs = {} }: Contract, { env }: Project, offer: Offer = {}): string[] {
  const { commands = [], env: variables = [], mcp = [], network } = needs;
  const closed = network ? offer.profiles?.find((profile) => profile?.network.length === 0) : undefined;
  return [
    ...commands.filter((name) => !findProgram(name, env)).map((name) => `the program ${name} on the PATH`),
    ...variables
      .filter((name) => !env[name] && offer.env !== 'unknown' && !(name in Object(offer.env)))
      .map((name) => `the variable ${name}`),
    ...mcp.filter((name) => offer.mcp && !(name in offer.mcp)).map((name) => `the MCP server ${name}`),
    ...(closed ? [`the network, which the sandbox ${closed.name} closes`] : []),
  ];
}

export function checkNeeds(dir: string, project: Project, offer?: Offer): void {
  const unmet = unmetNeeds(readContract(dir), project, offer);
  if (unmet.length === 0) return;
  throw new CairnError('SKILL_NEEDS', `The skill ${basename(dir)} needs ${unmet.join(', and ')}.`, {
    hint: `Provide that, and run the command again. \`cairn skill inspect ${dir}\` shows its contract.`,
  });
}

/** Before the first step. A skill that is not there yet may be one that a step writes. */
export function checkPlanned(
  project: Project,
  files: (string | undefined)[],
  asked: AgentOptions,
  profiles: Offer['profiles'],
): void {
  for (const name of asked.skills ?? []) {
    try {
      // Options that the text does not show may bring the variables.
      const env = 'env' in asked ? (asked.env ?? 'unknown') : {};
      checkNeeds(findSkill(project, files, name), project, { env, mcp: 'mcp' in asked ? asked.mcp : {}, profiles });
    } catch (error) {
      if (!hasCode(error, 'UNKNOWN_SKILL')) throw error;
    }
  }
}

/** As one of an agent's `skills`, it would be followed with no gate and no check. */
export function checkIsGuidance(dir: string): void {
  if (isGuidance(readContract(dir))) return;
  const name = basename(dir);
  throw new CairnError('INVALID_OPTION', `The skill ${name} has a contract, which an agent step would not keep.`, {
    hint: `Make it a step of its own: \`skill('${name}', input)\`, or in a graph \`skill: ${name}\`.`,
  });
}
