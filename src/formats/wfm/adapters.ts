import { dirname, resolve } from 'node:path';
import { shellWord } from '../../core/text.ts';
import { asText } from '../graph/expressions.ts';
import type { Action, Control } from '../graph/model.ts';
import { expression, literal } from '../graph/templates.ts';
import { adapterOf, type Job, promptOf, requestOf, timeoutOf } from './job.ts';

export interface Adapted {
  action: Action;
  /** An expression for what the adapter adds to the step's output. */
  payload: string;
  onFailure?: Control['onFailure'];
}

/** wfm reaches each through ACP. Where Cairn drives the CLI itself, that needs no bridge and gets a sandbox. */
const PRESETS = new Map([
  ['claude-code', { agent: 'claude', command: 'claude-code-acp', args: [] }],
  ['codex', { agent: 'codex', command: 'codex-acp', args: [] }],
  ['opencode', { agent: 'opencode', command: 'opencode', args: ['acp'] }],
  ['gemini', { agent: 'gemini', command: 'gemini', args: ['--experimental-acp'] }],
  ['kimi', { agent: undefined, command: 'kimi', args: ['acp'] }],
]);

const SANDBOXES = new Map([
  ['deny', 'locked-down'],
  ['reads-only', 'readonly'],
]);

const MOCK_RESULTS = new Map([
  ['retry', ['QA_REJECTED', 'RETRY_CURRENT']],
  ['rollback', ['QA_REJECTED', 'ROLLBACK_PREVIOUS']],
  ['restart', ['QA_REJECTED', 'RESTART_ALL']],
  ['yield', ['YIELD_EXTERNAL', 'PROCEED']],
  ['fail', ['FAILED', 'PROCEED']],
]);

export function adapt(job: Job): Adapted {
  const adapter = adapterOf(job);
  if (job.step.kind !== 'task' || adapter === 'mock') return mock(job);
  if (adapter === 'pi-agent') return pi(job);
  const real = job.task.payload?.useRealAdapter ? acp(job) : undefined;
  if (real) return real;
  const lack = job.task.payload?.useRealAdapter ? '`acpCommand` or `acpAgent`' : '`useRealAdapter: true`';
  job.warn(`Step "${job.step.key}" is simulated: it names ${adapter}, but its payload lacks ${lack}.`);
  return mock(job);
}

function mock(job: Job): Adapted {
  const { step, task, objective } = job;
  const { mockResult: given, delayMs, feedback } = task.payload ?? {};
  const mockResult = step.kind === 'approval' ? 'success' : asText(given ?? 'success').toLowerCase();
  const [status = 'SUCCESS', action = 'PROCEED'] = MOCK_RESULTS.get(mockResult) ?? [];
  const priming = { skills: task.init?.skills ?? [], mcps: task.init?.mcps ?? [] };
  const delay = Number(delayMs) > 0 ? `${Math.ceil(Number(delayMs))}ms` : undefined;
  return {
    action: {
      value: {
        execution_status: status,
        qa_routing: { action, feedback_reason: literal(asText(feedback)) },
        mutated_payload: { objective, ...literal({ priming, mockResult }) },
      },
      envelope: true,
      simulated: step.kind === 'task' || undefined,
      delay,
      timeout: delay && timeoutOf(job),
    },
    payload: 'self.output',
  };
}

function pi(job: Job): Adapted {
  const { init = {}, payload = {} } = job.task;
  const command = payload.command?.trim() || variable('WFM_PI_AGENT_COMMAND', job) || 'pi';
  const { args = [], runDir } = payload;
  if (command === 'pi' && args.length === 0 && !runDir) {
    return {
      action: {
        ...agent(job, promptOf(job)),
        using: 'pi',
        model: literal(init.model) || undefined,
        envelope: 'optional',
      },
      payload: 'type(self.output) == map ? self.output : {"response": self.output}',
    };
  }
  const flags = [
    ...(init.model ? ['--model', init.model] : []),
    ...(init.systemPrompts ?? []).flatMap((prompt) => ['--append-system-prompt', prompt]),
  ];
  const program = literal([command, ...args.map(String), '--print', '--no-session', ...flags]);
  return {
    action: {
      program,
      prompt: promptOf(job),
      request: requestOf(job),
      runDir: literal(runDir) || undefined,
      timeout: timeoutOf(job),
    },
    payload: 'self.output',
  };
}

function acp(job: Job): Adapted | undefined {
  const { init = {}, payload = {} } = job.task;
  const preset = PRESETS.get(payload.acpAgent ?? '') ?? PRESETS.get(adapterOf(job));
  const own = payload.acpCommand?.trim() || variable('WFM_ACP_COMMAND', job);
  const command = own || preset?.command;
  if (!command) return undefined;

  const cli = own || payload.acpArgs?.length ? undefined : preset?.agent;
  const program = /[\\/]/.test(command) && !payload.cwd ? resolve(dirname(job.context.file), command) : command;
  const commandLine = [program, ...(payload.acpArgs?.length ? payload.acpArgs : (preset?.args ?? []))]
    .map(shellWord)
    .join(' ');
  const sandbox = SANDBOXES.get(String(payload.acpPermissions));
  const authMethod = payload.acpAuthMethod ?? variable('WFM_ACP_AUTH_METHOD', job);
  const acpEnv = {
    ...(sandbox && { CAIRN_ACP_PERMISSIONS: String(payload.acpPermissions) }),
    ...(authMethod && { CAIRN_ACP_AUTH_METHOD: literal(authMethod) }),
  };
  const urls = (init.mcps ?? []).filter((entry) => /^https?:\/\//i.test(entry));
  const isReplaced = Boolean(payload.prompt?.trim());
  const action = agent(job, isReplaced ? literal(payload.prompt!) : promptOf(job), cli ? {} : acpEnv);
  return {
    action: {
      ...action,
      system: isReplaced ? undefined : action.system,
      using: cli ?? `acp:${commandLine}`,
      sandbox: cli && sandbox,
      cwd: literal(payload.cwd) || expression('workflow.dir'),
      // The CLIs take only plain names for servers.
      mcp:
        urls.length > 0
          ? literal(Object.fromEntries(urls.map((url, index) => [cli ? `server${index + 1}` : url, { url }])))
          : undefined,
    },
    payload: '{"stopReason": "end_turn", "output": self.output.trim()}',
    onFailure: { only: ['AGENT_REFUSED'] },
  };
}

function agent(job: Job, prompt: string, ownEnv: Record<string, string> = {}) {
  const { init = {}, payload = {} } = job.task;
  const system = [...(init.systemPrompts ?? []), ...job.skills.map(({ content }) => content)].join('\n\n');
  // An agent gets no secret unless its step gives it one.
  const required = (payload.requiredEnv ?? []).map((name) => [name, expression(`env[?${JSON.stringify(name)}]`)]);
  const env: Record<string, string> = { ...Object.fromEntries(required), ...ownEnv };
  return {
    agent: prompt,
    system: literal(system) || undefined,
    env: Object.keys(env).length > 0 ? env : undefined,
    timeout: timeoutOf(job),
  };
}

function variable(name: string, { context: { files, project } }: Job): string | undefined {
  return files.variable(name, project.env)?.trim();
}
