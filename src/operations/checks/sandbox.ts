import { type Plan, planAgent, planCommand } from '../../agents/enforcement.ts';
import { checkAgentName, CLI_NAMES, loadAgent } from '../../agents/registry.ts';
import { CairnError } from '../../core/errors.ts';
import type { Project } from '../../core/project.ts';
import type { Profile } from '../../core/sandbox.ts';
import { findBubblewrap } from '../../process/sandbox/bubblewrap.ts';
import { toPolicy } from '../../process/sandbox/profile.ts';
import type { Holding } from '../sandbox.ts';
import type { Finding } from './check.ts';

export async function checkSandbox({ env }: Project): Promise<Finding> {
  const found = await findBubblewrap(env);
  const more = '`cairn sandbox show workspace-write` has each limit.';
  if (typeof found === 'string') return { status: 'ok', detail: `${found} confines agents and commands. ${more}` };
  const withShell = process.platform === 'darwin' ? 'Claude Code and Codex get' : 'Codex gets';
  const detail = [
    `Only each agent's own controls hold it: ${found.why}.`,
    `Only ${withShell} a shell, and exec, command: and acp: are refused under a profile.`,
    more,
  ];
  return { status: 'warning', detail: detail.join('\n'), fix: found.fix };
}

export async function holdingsOf(profile: Profile, project: Project, only?: string): Promise<Holding[]> {
  const { cwd, env, config } = project;
  if (only !== undefined) checkAgentName(only, config);
  const policy = toPolicy([profile], cwd, env)!;
  const names = only === undefined ? [...new Set([...CLI_NAMES, ...Object.keys(config.agents ?? {})])] : [only];
  return Promise.all([
    ...names.map(async (name) => holding(name, planAgent(await loadAgent(name, project), policy, cwd, env))),
    ...(only === undefined ? [holding('exec', planCommand('exec', policy, env))] : []),
  ]);
}

async function holding(subject: string, planning: Promise<Plan>): Promise<Holding> {
  try {
    const { enforcement, shortfall } = await planning;
    return { subject, enforcement, shortfall };
  } catch (error) {
    if (!(error instanceof CairnError)) throw error;
    return { subject, refused: `${error.message} ${error.hint}` };
  }
}
