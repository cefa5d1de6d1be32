import type { Turn, TurnContext } from '../agent.ts';
import type { PieceOf } from '../event-log.ts';
import type { Command, Outcome } from '../program.ts';
import type { Progress } from '../progress.ts';

/** What is particular to one CLI when it runs as a server, with many conversations in one process. */
export interface WarmMode {
  /** Whether it honours this turn as well as a process of its own would. */
  suits?(turn: Turn, context: TurnContext): boolean;
  /** It takes a step's `system` at its start, and not with the prompt. */
  fixesSystem?: boolean;
  /** The files and folders that it reads only once. A change to one calls for a new process. */
  loads(context: TurnContext): string[];
  /** Gets the process's first turn, with a `scratchDir` that lasts as long as the process. */
  launch(turn: Turn, context: TurnContext): Promise<Command & { connect(channel: Channel): Promise<Server> }>;
}

/** The running process, as its protocol needs it. */
export interface Channel {
  write(line: string): void;
  onLine(listener: (line: string) => void): void;
  /** Passes a message to the turn that has this session, and to no other. Gives what its listener does. */
  deliver(session: string | undefined, message: object, piece: ReturnType<PieceOf<object>>): unknown;
  /** Ends the process. */
  fail(error: unknown): void;
  /** Aborted when the process has ended. */
  signal: AbortSignal;
}

export interface Server {
  /** Starts a session, or loads this one, and gives its id. It spends nothing. */
  open(session: string | undefined): Promise<string>;
  prompt(call: Call): Promise<Outcome>;
  /** Makes `prompt` settle soon. It may be called again until then. */
  cancel(session: string): unknown;
  close?(session: string): Promise<unknown>;
}

/** One turn, in an open session. */
export interface Call {
  session: string;
  turn: Turn;
  context: TurnContext;
  progress: Progress;
  /** Aborted once the turn has failed or was cancelled. */
  signal: AbortSignal;
  /** If the listener throws, this turn fails. */
  listen<Message>(listener: (message: Message) => unknown): void;
  /** Says when each tool call runs, which tells whose processes are whose. */
  tool(id: string, isRunning: boolean): void;
}
