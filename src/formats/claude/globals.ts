import { CairnError, hasCode } from '../../core/errors.ts';
import type { Schema } from '../../core/schema/types.ts';
import { Branch } from '../../engine/branch.ts';
import { askAgent } from '../../steps/agent/agent.ts';
import type { AgentOptions } from '../../steps/agent/options.ts';
import { drop, parallel, pipeline } from '../../steps/fan-out.ts';
import { log, phase } from '../../steps/progress.ts';
import { agentType } from './agent-types.ts';

export type ChildCaller = (reference: string | { scriptPath: string }, args?: unknown) => Promise<unknown>;

/** Scripts build these with spreads and wrappers, so any may be `null` and unknown ones are passed over. */
interface ScriptOptions extends Pick<AgentOptions, 'label' | 'phase' | 'model' | 'effort' | 'using'> {
  schema?: Schema;
  stallMs?: number;
  agentType?: string;
  isolation?: string;
}

const REPAIRS = 4;

/** Everything that a Claude Code script can see by name. It replaces these globals, and is no security boundary. */
export function scriptGlobals(args: unknown, workflow: ChildCaller): Record<string, unknown> {
  const { pass } = Branch.current('A script');
  const total = pass.history.options.budget ?? null;
  // Counts only what the script has been handed, so that a replay takes the same turns.
  const spent = () => pass.replay.outputTokens;
  const remaining = () => (total === null ? Infinity : Math.max(0, total - spent()));

  async function agent(prompt: string, options?: ScriptOptions): Promise<unknown> {
    const branch = Branch.current('agent()');
    if (remaining() === 0)
      throw new CairnError('BUDGET_SPENT', `The script has used its ${total} output tokens.`, {
        hint: `Raise it with \`cairn resume ${pass.run.id} --budget N\`.`,
      });
    const answer = askAgent(prompt, translate(branch, options ?? {}), { lenient: true });
    return await answer.catch((error: unknown) => {
      if (hasCode(error, 'INVALID_OUTPUT', 'INVALID_SCHEMA', 'STALLED')) throw error;
      return drop(error, branch, 'agent');
    });
  }

  return {
    agent,
    parallel: (tasks: unknown[]) => parallel(tasks.map((task) => () => (typeof task === 'function' ? task() : task))),
    pipeline,
    phase,
    log,
    args,
    workflow,
    budget: { total, spent, remaining },
    console: { log, info: log, warn: log, error: log, debug: log },
    Date: ReplayableDate,
    Math: Object.create(Math, { random: { value: () => refuse('Math.random()') } }),
    process: undefined,
  };
}

function translate({ pass }: Branch, given: ScriptOptions): AgentOptions {
  const options: ScriptOptions = Object.fromEntries(
    Object.entries(given).filter(([, value]) => value != null && value !== ''),
  );
  const { label, phase: title, schema, using, stallMs, isolation } = options;
  const type = options.agentType === undefined ? {} : agentType(pass, options.agentType);
  const model = options.model === 'inherit' ? undefined : (options.model ?? type.model);
  return {
    ...type,
    label,
    phase: title,
    schema,
    using,
    isolation: isolation === 'none' ? undefined : (isolation as 'worktree' | undefined),
    model,
    effort: options.effort ?? type.effort,
    silence: stallMs,
    repairs: REPAIRS,
  };
}

const ReplayableDate = new Proxy(Date, {
  apply: () => refuse('Date()'),
  construct: (target, values, newTarget) =>
    values.length === 0 ? refuse('new Date()') : Reflect.construct(target, values, newTarget),
  get: (target, name) => (name === 'now' ? () => refuse('Date.now()') : Reflect.get(target, name)),
});

function refuse(expression: string): never {
  throw new CairnError('NOT_REPLAYABLE', `${expression} would give another value on resume.`, {
    hint: 'Pass the value in through `args`.',
  });
}
