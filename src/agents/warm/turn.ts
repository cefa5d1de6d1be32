import { once } from 'node:events';
import { watchSilence } from '../../process/silence.ts';
import { settlesWithin } from '../../process/supervise.ts';
import type { Agent, Reply, Turn, TurnContext } from '../agent.ts';
import { logEvents } from '../event-log.ts';
import { explainEvent, settle } from '../program.ts';
import { trackProgress } from '../progress.ts';
import { ToolTimes } from './leftovers.ts';
import type { Server } from './mode.ts';

/** How long a server may take to stop a turn and close its session. The last turn's process is ended anyway. */
const STOP_MS = { shared: 10_000, last: 1000 };
const CANCEL_AGAIN_MS = 250;

/** One turn in a warm process, with its own log, silence limit and cancellation. */
export class SharedTurn {
  readonly tools = new ToolTimes();
  readonly log: ReturnType<typeof logEvents>;
  session: string | undefined;
  readonly #agent: Agent;
  readonly #turn: Turn;
  readonly #context: TurnContext;
  readonly #failed = new AbortController();
  readonly #lost = new AbortController();
  readonly #silence: ReturnType<typeof watchSilence>;
  #server: Server | undefined;
  #prompt: Promise<unknown> | undefined;
  #listener: (message: never) => unknown = () => {};

  constructor(agent: Agent, turn: Turn, context: TurnContext) {
    this.#agent = agent;
    this.#turn = turn;
    this.#context = context;
    this.log = logEvents(context.log);
    this.#silence = watchSilence({ command: agent.name, silenceMs: context.silenceMs }, (error) =>
      this.#failed.abort(error),
    );
  }

  /** Gives nothing if no session could be opened. A process of its own then does the turn, or tells exactly why not. */
  async run(starting: Promise<Server>): Promise<Reply | undefined> {
    const [turn, context, { signal }] = [this.#turn, this.#context, this.#failed];
    const cancel = () => this.#failed.abort(context.signal.reason);
    context.signal.addEventListener('abort', cancel);
    const failure = once(signal, 'abort').then((): never => {
      throw signal.reason;
    });
    try {
      const opening = starting.then((server) => (this.#server = server).open(turn.session?.id));
      const session = (this.session = await Promise.race([opening, failure]).catch(() => undefined));
      context.signal.throwIfAborted();
      if (session === undefined) return undefined;

      const progress = trackProgress(this.#agent, context);
      progress.session(session);
      const prompt = (this.#prompt = this.#server!.prompt({
        ...{ session, turn, context, progress, signal },
        listen: (listener) => (this.#listener = listener),
        tool: (id, isRunning) => this.tools.note(id, isRunning),
      }));
      const outcome = await Promise.race([prompt, failure]);
      signal.throwIfAborted();
      return settle(this.#agent, outcome);
    } finally {
      this.#silence.stop();
      context.signal.removeEventListener('abort', cancel);
    }
  }

  receive(message: object, piece: string | undefined): unknown {
    this.#silence.reset();
    try {
      this.log.event(JSON.stringify(message), piece);
      return this.#listener(message as never);
    } catch (error) {
      return this.#failed.abort(explainEvent(this.#agent, error));
    }
  }

  /** Its process is ending. */
  lose(error: unknown): void {
    this.#failed.abort(error);
    this.#lost.abort();
  }

  /** Tells whether the server is surely done with it. */
  async stop({ isLast }: { isLast: boolean }): Promise<boolean> {
    const [server, session] = [this.#server!, this.session];
    if (session === undefined || this.#lost.signal.aborted) return true;
    const close = async () => {
      // A cancel that comes before the server has begun the work is lost.
      for (
        let waitMs = 0;
        !(await settlesWithin(this.#prompt ?? Promise.resolve(), waitMs));
        waitMs = CANCEL_AGAIN_MS
      ) {
        this.#lost.signal.throwIfAborted();
        await server.cancel(session);
      }
      await server.close?.(session);
    };
    const closed = close().then(
      () => true,
      () => false,
    );
    const over = Promise.race([closed, once(this.#lost.signal, 'abort').then(() => true)]);
    return (await settlesWithin(over, isLast ? STOP_MS.last : STOP_MS.shared)) && over;
  }
}
