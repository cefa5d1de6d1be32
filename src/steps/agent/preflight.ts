import type { Settings } from '../../agents/agent.ts';
import { planAgent } from '../../agents/enforcement.ts';
import { checkAgentName, isSimulated, loadAgent } from '../../agents/registry.ts';
import { CairnError } from '../../core/errors.ts';
import type { RunOptions } from '../../core/events.ts';
import type { Project } from '../../core/project.ts';
import type { PlannedCall } from '../../core/workflow.ts';
import { billingNotices, environmentFor, limitsFor, STEP_VARIABLE } from '../../executors/access.ts';
import { findSandbox, type NamedSandbox } from '../sandbox.ts';
import { firstInstalled, isLeftToHost, namedDefault, whyMissing } from './installed.ts';
import { type AgentOptions, checkAgentOptions } from './options.ts';
import { settingsFor } from './settings.ts';

/**
 * Finds, without starting any agent, what would stop a run half way, and gives what a person should be told first.
 * A resume may need no agent any more, so only a new run requires that they are installed.
 */
export async function preflight(
  project: Project,
  options: RunOptions,
  calls: PlannedCall[],
  { isNew }: { isNew: boolean },
) {
  const named = namedDefault(options, project);
  if (named !== undefined) checkAgentName(named, project.config);
  if (!options.mock) refuseNesting(project);
  if (!options.mock && !isSimulated(named, project.config)) checkRequiredEnv(project);

  const notices = new Set<string>();
  for (const call of calls) {
    const { options: asked, certain } = call;
    try {
      checkAgentOptions(asked, project.config);
      const files = [call.place, options.file];
      const sandbox = typeof asked.sandbox === 'string' ? findSandbox(project, files, asked.sandbox) : undefined;
      if (options.mock || isLeftToHost(options, project) || !certain || !isNew) continue;
      if (asked.skills && !isSimulated([(asked as AgentOptions).using ?? named].flat()[0], project.config))
        (await import('../skill/needs.ts')).checkPlanned(project, files, asked, [sandbox?.profile, options.sandbox]);
      const names = [(asked as AgentOptions).using ?? named ?? (await firstInstalled(project))].flat();
      const checks = await Promise.all(names.map((name) => checkAgent(project, options, name, asked, sandbox)));
      const first = checks.find(({ missing }) => !missing);
      if (!first) throw checks[0]!.missing;
      for (const notice of first.notices) notices.add(notice);
    } catch (error) {
      if (error instanceof CairnError) error.place ??= call.place;
      throw error;
    }
  }
  return [...notices];
}

async function checkAgent(
  project: Project,
  options: RunOptions,
  name: string,
  asked: AgentOptions,
  sandbox?: NamedSandbox,
) {
  const agent = await loadAgent(name, project);
  const limits = limitsFor(agent, { named: sandbox, run: options.sandbox }, project.cwd, project.env);
  const own: Settings = { ...asked, ...limits, skills: asked.skills?.map((skill) => ({ name: skill, dir: skill })) };
  const settings = settingsFor(name, agent, own, project.config);
  agent.check?.(settings);
  if (settings.policy && agent.ownProgram) await planAgent(agent, settings.policy, project.cwd, project.env);
  const env = environmentFor(name, agent, settings, project, asked.env);
  return {
    missing: await whyMissing(agent, project.cwd, env),
    notices: billingNotices(name, agent, env, settings.model),
  };
}

function refuseNesting({ env }: Project): void {
  if (!env[STEP_VARIABLE]) return;
  throw new CairnError(
    'NESTED_RUN',
    'This is an agent step of another run, and a run started here would escape its budget.',
    {
      hint: `Do the task directly. The workflow's author can allow runs here with \`env: { ${STEP_VARIABLE}: '' }\`.`,
    },
  );
}

export function checkRequiredEnv({ config, env }: Project): void {
  const unset = config.requiredEnv?.filter((name) => !env[name]) ?? [];
  if (unset.length === 0) return;
  throw new CairnError(
    'MISSING_VARIABLE',
    `cairn.config.json requires ${unset.join(', ')}, and the environment lacks that.`,
    {
      hint: `Set it with \`export ${unset[0]}=...\`.`,
    },
  );
}
