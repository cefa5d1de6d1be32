import { checkAgentName, CLI_NAMES } from '../../agents/registry.ts';
import type { RunOptions } from '../../core/events.ts';
import type { Project } from '../../core/project.ts';
import { findWorkflow } from '../../formats/catalog.ts';
import { openWorkflow } from '../../formats/load.ts';
import { firstInstalled, namedDefault } from '../../steps/agent/installed.ts';
import { checkRequiredEnv, preflight } from '../../steps/agent/preflight.ts';
import { CONFIG_FILE, type Store } from '../context.ts';
import type { Check } from '../doctor.ts';
import { addressOf } from '../temporal/address.ts';
import { checkAgent, checkLive } from './agents.ts';
import { check, failedCheck, type Finding } from './check.ts';
import { checkGit, checkStore } from './machine.ts';
import { checkSandbox } from './sandbox.ts';

type Request = Pick<RunOptions, 'agent' | 'model' | 'temporal'> & {
  workflow?: string;
  queue?: string[];
  live?: boolean;
};

export async function runChecks({ workflow, live, queue = [], ...options }: Request, store: Store): Promise<Check[]> {
  let project: Project;
  try {
    project = await store.project();
  } catch (error) {
    return [failedCheck(CONFIG_FILE, error)];
  }
  const { config } = project;
  if (options.agent !== undefined) checkAgentName(options.agent, config);
  const file = workflow === undefined ? undefined : findWorkflow(workflow, project);

  const named = namedDefault(options, project);
  const modelOf = (name: string) => (name === (named ?? name) ? (options.model ?? config.model) : undefined);
  const agents = [...new Set([...CLI_NAMES, ...Object.keys(config.agents ?? {})])];
  // The variables have a check of their own.
  const apartFromVariables = { ...project, config: { ...config, requiredEnv: undefined } };
  const checks = await Promise.all([
    check('git', () => checkGit(project)),
    check('store', () => checkStore(store)),
    check('sandbox', () => checkSandbox(project)),
    // An agent that nothing uses stops no run. The last check says whether one is used.
    ...agents.map(async (name) => atMostWarning(await check(name, () => checkAgent(name, project, modelOf(name))))),
    check('variables', () => checkVariables(project)),
    file === undefined
      ? check('default agent', () => checkDefaultAgent(apartFromVariables, options))
      : check('workflow', () => checkWorkflow(file, apartFromVariables, options)),
  ]);
  const address = addressOf(options, config);
  if (address) checks.push(...(await (await import('./temporal.ts')).checkTemporal(address, project, queue)));
  const mayCall = live && checks.every(({ status }) => status !== 'failed');
  return mayCall ? [...checks, await check('live call', () => checkLive(store, options))] : checks;
}

function checkVariables(project: Project): Finding {
  checkRequiredEnv(project);
  const { requiredEnv = [] } = project.config;
  return { status: 'ok', detail: requiredEnv.length > 0 ? `Set: ${requiredEnv.join(', ')}.` : 'None is required.' };
}

async function checkDefaultAgent(project: Project, options: RunOptions): Promise<Finding> {
  await preflight(project, options, [{ place: '', options: {}, certain: true }], {
    isNew: !addressOf(options, project.config),
  });
  return {
    status: 'ok',
    detail: namedDefault(options, project) ?? `${await firstInstalled(project)}, the first found`,
  };
}

async function checkWorkflow(file: string, project: Project, options: RunOptions): Promise<Finding> {
  const { workflow, calls = [] } = await openWorkflow(file, project);
  await preflight(project, options, calls, { isNew: !addressOf(options, project.config) });
  const unknown = calls.find(({ certain }) => !certain);
  return unknown
    ? { status: 'warning', detail: `${workflow.meta.name} loads. Only a run shows the agent of ${unknown.place}.` }
    : { status: 'ok', detail: `${workflow.meta.name} loads, and has the agents that it needs.` };
}

function atMostWarning(found: Check): Check {
  return found.status === 'failed' ? { ...found, status: 'warning' } : found;
}
