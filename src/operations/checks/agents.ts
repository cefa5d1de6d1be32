import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadAgent } from '../../agents/registry.ts';
import { formatDuration } from '../../core/duration.ts';
import { fromErrorData } from '../../core/errors.ts';
import type { RunOptions } from '../../core/events.ts';
import type { Project } from '../../core/project.ts';
import { excerpt } from '../../core/text.ts';
import type { Workflow } from '../../core/workflow.ts';
import { formatUsage } from '../../reports/narrate.ts';
import { billingNotices, environmentFor } from '../../executors/access.ts';
import { askAgent } from '../../steps/agent/agent.ts';
import { firstInstalled, namedDefault, whyMissing } from '../../steps/agent/installed.ts';
import { settingsFor } from '../../steps/agent/settings.ts';
import { Store } from '../context.ts';
import { launch } from '../launch.ts';
import { type Finding, probe } from './check.ts';

const greeting = (sandbox: string | undefined): Workflow => ({
  meta: { name: 'doctor' },
  run: () => askAgent('Reply with the single word OK.', { sandbox, retries: 0, timeout: '2m' }, { lenient: true }),
});

/** Whether an agent is installed, and how it would sign in. Only the names of keys are shown. */
export async function checkAgent(name: string, project: Project, model: string | undefined): Promise<Finding> {
  const { cwd, config } = project;
  const agent = await loadAgent(name, project);
  const settings = settingsFor(name, agent, { model }, config);
  const env = environmentFor(name, agent, settings, project);
  const missing = await whyMissing(agent, cwd, env);
  if (missing) return { status: 'absent', detail: 'Not installed.', fix: agent.program?.install ?? missing.hint };
  // A person's own program might take `--version` for a task.
  if (!agent.program?.install) return { status: 'ok', detail: agent.name };

  const { command, install } = agent.program;
  const version = await probe({ command, args: ['--version'], cwd, env });
  if (!version.works) return { status: 'warning', detail: `It does not start: ${version.said}`, fix: install };
  const [billing] = billingNotices(name, agent, env, settings.model);
  if (billing) return { status: 'warning', detail: version.said, fix: billing };
  const keys = agent.credentials?.(settings.model, env).filter((key) => env[key]) ?? [];
  const signIn = keys.length > 0 ? `with ${keys.join(', ')}` : 'with its own login, which only --live tests';
  return { status: 'ok', detail: `${version.said}, ${signIn}` };
}

/** A whole run of one call, in a store that is thrown away. */
export async function checkLive({ cwd, env, overrides }: Store, options: RunOptions): Promise<Finding> {
  const dir = mkdtempSync(join(tmpdir(), 'cairn-doctor-'));
  const store = new Store({ cwd, env, dir, config: overrides });
  try {
    const project = await store.project();
    const { ownProgram } = await loadAgent(namedDefault(options, project) ?? (await firstInstalled(project)), project);
    const workflows = new Map([['doctor', greeting(ownProgram ? undefined : 'locked-down')]]);
    const drive = await launch({ id: 'doctor', options, quiet: true }, { store, workflows });
    const { status, error, waits, simulated, output, usage, elapsedMs } = await drive.summary;
    if (error) throw fromErrorData({ ...error, place: undefined });
    if (status !== 'succeeded') return { status: 'failed', detail: `The call is ${status}: ${waits[0]?.label}` };
    if (simulated)
      return { status: 'warning', detail: 'The mock answered, not a model.', fix: 'Name an agent with `--agent`.' };
    const facts = `${formatDuration(elapsedMs)}, ${formatUsage(usage)}`;
    return { status: 'ok', detail: `It answered "${excerpt(String(output))}" (${facts}).` };
  } finally {
    await store.close();
    rmSync(dir, { recursive: true, force: true });
  }
}
