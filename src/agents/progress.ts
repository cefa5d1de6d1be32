import { isRecord } from '../core/json.ts';
import { addUsage, NO_USAGE, type Usage } from '../core/usage.ts';
import type { Agent, TurnContext } from './agent.ts';
import { classify, type Failure } from './failures.ts';

const MAX_LINE_LENGTH = 120;
const LONGEST_OWN_RETRY_MS = 5000;
/** The arguments that say the most about a tool call, in the spellings of all the CLIs. */
const TELLING_ARGUMENTS = ['command', 'pattern', 'file_path', 'filePath', 'path', 'url', 'query', 'description'];

export type Progress = ReturnType<typeof trackProgress>;

/** What an adapter tells as it reads a turn's events. */
export function trackProgress(agent: Pick<Agent, 'name' | 'login'>, context: Pick<TurnContext, 'report' | 'mask'>) {
  let sessionId: string | undefined;
  let reported = NO_USAGE;
  let isRetrying = false;

  const shorten = (text: string | undefined) => text && firstLine(context.mask(text));
  const activity = (text: string) => {
    isRetrying = false;
    if (text.trim()) context.report({ type: 'activity', text: shorten(text)! });
  };
  const used = (usage: Usage) => {
    // CLIs that do not know a model's price say 0.
    const known = {
      inputTokens: toAmount(usage.inputTokens),
      outputTokens: toAmount(usage.outputTokens),
      costUsd: toAmount(usage.costUsd) || null,
    };
    if (!known.inputTokens && !known.outputTokens && !known.costUsd) return;
    reported = addUsage(reported, known);
    context.report({ type: 'usage', usage: known });
  };

  return {
    activity,
    /** Adds to this turn's usage. */
    used,
    /** Takes a running total, of which earlier turns used `before`. */
    usedInAll(total: Usage, before = NO_USAGE) {
      used(subtract(subtract(total, before), reported));
    },
    session(id: string | undefined) {
      if (typeof id !== 'string' || !id || id === sessionId) return;
      sessionId = id;
      context.report({ type: 'session', id });
    },
    tool(name: string, input?: unknown) {
      activity(`${name} ${summarize(input)?.trim() ?? ''}`);
    },
    denied(tool: string, input?: unknown) {
      context.report({ type: 'denied', tool, input: shorten(summarize(input)) });
    },
    /**
     * A CLI gets one quick retry of its own, which also lets it renew an expired login. Anything more ends the turn:
     * left alone, CLIs retry for minutes, and only Cairn can slow down the other steps.
     */
    retrying(failure: Failure, delayMs = 0) {
      const resetAt = delayMs > LONGEST_OWN_RETRY_MS ? Date.now() + delayMs : undefined;
      const error = classify(agent, { resetAt, ...failure });
      if (isRetrying || resetAt || error.code === 'AGENT_QUOTA') {
        throw error.code === 'AGENT_FAILED' ? classify(agent, { ...failure, code: 'AGENT_TRANSIENT' }) : error;
      }
      activity(`Retrying: ${failure.message}`);
      isRetrying = true;
    },
  };
}

/** One NaN in a run's usage would switch its budget off. */
function toAmount(value: unknown): number {
  return typeof value === 'number' && value > 0 && value <= Number.MAX_SAFE_INTEGER ? value : 0;
}

function subtract(a: Usage, b: Usage): Usage {
  return {
    inputTokens: Math.max(0, a.inputTokens - b.inputTokens),
    outputTokens: Math.max(0, a.outputTokens - b.outputTokens),
    costUsd: a.costUsd === null ? null : Math.max(0, a.costUsd - (b.costUsd ?? 0)),
  };
}

function summarize(input: unknown): string | undefined {
  const candidates = isRecord(input) ? TELLING_ARGUMENTS.map((name) => input[name]) : [input];
  return candidates.find((value) => typeof value === 'string');
}

function firstLine(text: string): string {
  const line = text.trim().split('\n', 1)[0]!;
  if (line.length <= MAX_LINE_LENGTH) return line;
  return `${line.slice(0, line.lastIndexOf(' ', MAX_LINE_LENGTH) + 1)}…`;
}
