import { stripVTControlCharacters } from 'node:util';
import { CairnError } from '../core/errors.ts';
import { type Exit, runProcess } from '../process/run.ts';
import type { Program } from '../process/types.ts';
import type { Agent, Environment, Reply, TurnContext } from './agent.ts';
import { classify, isLimitNotice, type Failure } from './failures.ts';

const KEPT_LENGTH = 8000;
const TELLING_LINES = 8;
const PREPARE_MS = 60_000;

const preparations = new Map<string, Promise<unknown>>();

export type Outcome = Reply | Failure;

export interface Command {
  command: string;
  args: string[];
  /** Added to the step's environment. */
  env?: Environment;
}

/** Gives the reply, or throws the classified failure. */
export function settle(agent: Agent, outcome: Outcome): Reply {
  if (typeof ('text' in outcome ? outcome.text : outcome.message) !== 'string')
    throw classify(agent, { message: 'it ended with an event in a form that Cairn does not know' });
  if (!('text' in outcome)) throw classify(agent, outcome);
  if (isLimitNotice(outcome.text)) throw classify(agent, { message: outcome.text, code: 'AGENT_QUOTA' });
  return outcome;
}

/** Keeps the end of what a program said outside its events, which is where it explains an early exit. */
export function keepLastWords({ mask }: Pick<TurnContext, 'mask'>) {
  let tail = '';
  return {
    add(text: string) {
      tail = mask(tail + text).slice(-KEPT_LENGTH);
    },
    explain({ exitCode, signal }: Exit): Failure {
      const lines = stripVTControlCharacters(tail)
        .split(/\r?\n/)
        .filter((line) => line.trim() && !/^\s+at /.test(line));
      const ending = `it ${signal ? `was ended by ${signal}` : `exited with ${exitCode}`} before it finished`;
      if (lines.length === 0) return { message: ending };
      return { message: `${lines.slice(-TELLING_LINES).join('\n').slice(-1500)} (${ending})` };
    },
  };
}

/** The options that every agent's process shares, with the program inside its sandbox. */
export function processOptions(agent: Agent, program: Command, context: TurnContext) {
  const { cwd, signal, silenceMs, confinement } = context;
  const plain = { command: program.command, args: program.args, cwd, env: { ...context.env, ...program.env } };
  try {
    return { ...(confinement?.wrap?.(plain) ?? plain), signal, silenceMs };
  } catch (error) {
    throw explainMissing(agent, program.command, error);
  }
}

/** Runs a program that fills `folder`, once for all turns. If it fails, the turn itself will say why. */
export function prepareOnce(folder: string, program: () => Program): Promise<unknown> {
  const prepare = async () =>
    runProcess({ ...program(), onStdout() {}, onStderr() {}, signal: AbortSignal.timeout(PREPARE_MS) });
  if (!preparations.has(folder))
    preparations.set(
      folder,
      prepare().catch(() => {}),
    );
  return preparations.get(folder)!;
}

export function explainMissing(agent: Agent, command: string, error: unknown): unknown {
  if (!(error instanceof CairnError && error.code === 'COMMAND_NOT_FOUND')) return error;
  const missing = classify(agent, { code: 'AGENT_MISSING', message: `${command} was not found` });
  if (agent.program?.install) missing.hint = `Install it: ${agent.program.install}`;
  return missing;
}

/** For what a reader of events throws. */
export function explainEvent(agent: Agent, cause: unknown): unknown {
  if (!(cause instanceof TypeError)) return cause;
  return new CairnError('AGENT_FAILED', `${agent.name} printed an event in a form that Cairn does not know`, {
    hint: 'Update both, or install the version that docs/agents.md lists.',
    cause,
  });
}
