import { runProcess, type Exit } from '../process/run.ts';
import type { Agent, Environment, Turn, TurnContext } from './agent.ts';
import { logEvents, type PieceOf } from './event-log.ts';
import { parseObject, splitLines } from './lines.ts';
import { explainEvent, explainMissing, keepLastWords, processOptions, settle, type Outcome } from './program.ts';
import { trackProgress, type Progress } from './progress.ts';
import { asPlainText } from './settings.ts';
import type { WarmMode } from './warm/mode.ts';
import type { Pool } from './warm/pool.ts';

/** How long a CLI may take to exit after its last event. Some hang on an MCP server or a background job. */
const LINGER_MS = 5000;

/** A CLI that takes a prompt on stdin and prints one JSON event a line. */
interface JsonCli<Event> extends Omit<Agent, 'turn'> {
  program: NonNullable<Agent['program']>;
  launch(turn: Turn, context: TurnContext): Promise<Launch>;
  reader(progress: Progress, turn: Turn, context: TurnContext, launch: Launch): Reader<Event>;
  /** For a CLI that starts slowly, and can hold many conversations in one process. */
  warm?(): Promise<WarmMode>;
}

export interface Launch {
  /** In place of the program's usual name. */
  command?: string;
  args: string[];
  /** Added to the step's environment. */
  env?: Environment;
  stdin: string;
  /** The id of the session, for a CLI that is told it. */
  session?: string;
}

export interface Reader<Event> {
  /** Gives the outcome at the event that ends the turn. */
  event(event: Event): Outcome | void;
  pieceOf?: PieceOf<Event>;
  stderr?(line: string): void;
  /** Called once the program has exited. May give the outcome, for a CLI that has no last event. */
  exited?(exit: Exit): Outcome | void;
}

export function jsonCliAgent<Event>({ launch, reader, warm, ...description }: JsonCli<Event>): Agent {
  const agent: Agent = {
    keepsSessions: true,
    home: description.name,
    ...description,
    async turn(turn, context) {
      agent.check?.(turn);
      const pool = context.pool as Pool | undefined;
      const reply = warm && (await pool?.turn(agent, await warm(), turn, context));
      if (reply) return reply;
      const launched = { command: description.program.command, ...(await launch(turn, context)) };
      const events = reader(trackProgress(agent, context), turn, context, launched);
      return settle(agent, await readOutcome(agent, launched, events, context));
    },
  };
  return agent;
}

async function readOutcome<Event>(
  agent: Agent,
  launch: Launch & { command: string },
  reader: Reader<Event>,
  context: TurnContext,
): Promise<Outcome> {
  const stop = new AbortController();
  const cancel = () => stop.abort(context.signal.reason);
  const lingered = new Error('The agent did not exit after its last event');
  const lastWords = keepLastWords(context);
  const log = logEvents(context.log);
  let outcome: Outcome | undefined;
  let linger: NodeJS.Timeout | undefined;

  const stdout = splitLines(agent.name, (line) => {
    const event = parseObject<Event>(line);
    if (event) log.event(line, reader.pieceOf?.(event));
    else log.aside(line);
    // An event that was cut off may quote anything, so it explains nothing.
    if (!event) return line.startsWith('{') ? undefined : lastWords.add(`${line}\n`);
    outcome = readEvent(agent, reader, event) ?? outcome;
    if (outcome) linger ??= setTimeout(() => stop.abort(lingered), LINGER_MS);
  });
  const stderr = splitLines(agent.name, (line) => {
    log.aside(line);
    reader.stderr?.(line);
  });

  context.signal.throwIfAborted();
  context.signal.addEventListener('abort', cancel);
  let exit: Exit = { exitCode: 0, signal: null };
  try {
    exit = await runProcess({
      ...processOptions(agent, launch, context),
      stdin: asPlainText(launch.stdin),
      signal: stop.signal,
      onStdout: stdout.write,
      onStderr(text) {
        lastWords.add(text);
        stderr.write(text);
      },
    });
    stdout.flush();
  } catch (error) {
    if (error !== lingered) throw explainMissing(agent, launch.command, error);
  } finally {
    clearTimeout(linger);
    log.end(stdout.unfinished(), stderr.unfinished());
    context.signal.removeEventListener('abort', cancel);
  }
  outcome = reader.exited?.(exit) ?? outcome;
  return !outcome || ('text' in outcome && exit.exitCode !== 0) ? lastWords.explain(exit) : outcome;
}

function readEvent<Event>(agent: Agent, reader: Reader<Event>, event: Event): Outcome | void {
  try {
    return reader.event(event);
  } catch (error) {
    throw explainEvent(agent, error);
  }
}
