import type * as acp from '@agentclientprotocol/sdk';
import { startProcess } from '../process/run.ts';
import type { Agent, Reply, Turn, TurnContext } from './agent.ts';
import { converse } from './acp-session.ts';
import { acpPiece, logEvents } from './event-log.ts';
import { parseObject, splitLines } from './lines.ts';
import { explainMissing, keepLastWords, processOptions, settle } from './program.ts';

/** How long a server may take to save its session once its input is closed. Some never exit by themselves. */
const LINGER_MS = 1000;

/** Starts the server, has one exchange with it, and ends it. */
export async function runAcpTurn(
  agent: Agent,
  program: { command: string; args: string[] },
  turn: Turn,
  context: TurnContext,
): Promise<Reply> {
  const stop = new AbortController();
  const lastWords = keepLastWords(context);
  const log = logEvents(context.log);
  const stderr = splitLines(agent.name, log.aside);
  let incoming: ReadableStreamDefaultController<acp.AnyMessage> | undefined;
  const lines = splitLines(agent.name, (line) => {
    const message = parseObject<acp.AnyMessage>(line);
    if (message) log.event(line, acpPiece(message));
    else log.aside(line);
    if (message) incoming?.enqueue(message);
    else lastWords.add(`${line}\n`);
  });
  const { stdin, exited } = startProcess({
    ...processOptions(agent, program, context),
    signal: AbortSignal.any([context.signal, stop.signal]),
    onStdout: lines.write,
    onStderr(text) {
      stderr.write(text);
      lastWords.add(text);
    },
  });
  const stream: acp.Stream = {
    readable: new ReadableStream({
      start: (controller) => void (incoming = controller),
      cancel: () => (incoming = undefined),
    }),
    writable: new WritableStream({ write: (message) => void stdin.write(`${JSON.stringify(message)}\n`) }),
  };
  const ended = exited.then(lastWords.explain, (error: unknown) => {
    throw explainMissing(agent, program.command, error);
  });

  const [exchange] = await Promise.allSettled([Promise.race([converse(agent, stream, turn, context), ended])]);
  stdin.end();
  const linger = setTimeout(() => stop.abort(), LINGER_MS);
  const [ending] = await Promise.allSettled([ended]);
  clearTimeout(linger);
  incoming?.close();
  log.end(lines.unfinished(), stderr.unfinished());

  const isAnswered = exchange.status === 'fulfilled' && 'text' in exchange.value;
  // A server that is cancelled or stalls reports a failure of its own as it is ended. The cause says more.
  if (!isAnswered && ending.status === 'rejected' && ending.reason !== stop.signal.reason) throw ending.reason;
  if (exchange.status === 'rejected') throw exchange.reason;
  return settle(agent, exchange.value);
}
