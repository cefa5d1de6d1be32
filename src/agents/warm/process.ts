import { mkdtempSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode, toErrorData } from '../../core/errors.ts';
import { startProcess } from '../../process/run.ts';
import type { Agent, Reply, Turn, TurnContext } from '../agent.ts';
import { classify } from '../failures.ts';
import { splitLines } from '../lines.ts';
import { keepLastWords, processOptions } from '../program.ts';
import { sharedEnvironment } from './key.ts';
import { Leftovers } from './leftovers.ts';
import type { Server, WarmMode } from './mode.ts';
import { SharedTurn } from './turn.ts';

/** More at once would wait for its one thread, and would all be lost with it. */
const MAX_TURNS_AT_ONCE = 8;
/** Gemini never frees a session, which takes about 7 MB. */
const MAX_TURNS = 40;
const IDLE_MS = 30_000;
const START_MS = 60_000;

const LEFTOVER_NOTE =
  "[A process that this step may have started still runs. Another step's command ran at the same moment, so it is ended with that step.]\n";

/** One running CLI, and the turns that share it. After any failure it takes no more, and ends with its last. */
export class WarmProcess {
  readonly key: string;
  readonly cwd: string;
  /** Resolves once it and its descendants are gone, with the error if one could not be ended. */
  readonly ended: Promise<unknown>;
  hasOpened = false;
  readonly #agent: Agent;
  readonly #server: Promise<Server>;
  readonly #turns = new Set<SharedTurn>();
  readonly #stop = new AbortController();
  #leftovers: Leftovers | undefined;
  #turnsLeft = MAX_TURNS;
  #idle: NodeJS.Timeout | undefined;

  constructor(key: string, agent: Agent, mode: WarmMode, first: Turn, context: TurnContext) {
    this.key = key;
    this.cwd = context.cwd;
    this.#agent = agent;
    const scratchDir = mkdtempSync(join(dirname(context.scratchDir), 'warm-'));
    const { confinement } = context;
    const wrap = confinement?.wrap;
    const own: TurnContext = {
      ...context,
      scratchDir,
      env: sharedEnvironment(context.env),
      signal: this.#stop.signal,
      silenceMs: 0,
      confinement: wrap ? { ...confinement, wrap: (program) => wrap(program, [scratchDir]) } : confinement,
    };
    let onReady: (server: Server) => void;
    this.#server = new Promise((resolve) => (onReady = resolve));
    this.ended = this.#run(mode, first, own, onReady!).catch((error: unknown) => {
      this.#fail(error);
      try {
        rmSync(scratchDir, { recursive: true, force: true });
      } catch {
        // It goes with the run's other scratch files.
      }
      return hasCode(error, 'PROCESS_SURVIVED') ? error : undefined;
    });
  }

  get hasRoom(): boolean {
    return this.#turnsLeft > 0 && this.#turns.size < MAX_TURNS_AT_ONCE;
  }

  get isIdle(): boolean {
    return this.#turnsLeft > 0 && this.#turns.size === 0;
  }

  /** Gives nothing if the turn never got as far as its prompt. */
  async take(turn: Turn, context: TurnContext): Promise<Reply | undefined> {
    const shared = new SharedTurn(this.#agent, turn, context);
    clearTimeout(this.#idle);
    this.#turnsLeft -= 1;
    this.#turns.add(shared);
    let reply: Reply | undefined;
    try {
      return (reply = await shared.run(this.#server));
    } finally {
      this.hasOpened ||= shared.session !== undefined;
      if (!reply) this.#turnsLeft = 0;
      await this.#release(shared, context);
    }
  }

  end(): Promise<unknown> {
    this.#fail('it was ended');
    return this.ended;
  }

  async #release(shared: SharedTurn, { log }: TurnContext): Promise<void> {
    const isLast = this.#turnsLeft <= 0 && this.#turns.size === 1;
    // A turn that cannot be stopped goes on spending and editing, which is worse than what the others lose.
    if (!(await shared.stop({ isLast }))) this.#fail('a step that shared its process did not stop');
    this.#turns.delete(shared);
    shared.log.end();

    const isOver = () => this.#stop.signal.aborted || (this.#turnsLeft <= 0 && this.#turns.size === 0);
    const atWork = [...this.#turns].map(({ tools }) => tools);
    const left = isOver() ? [] : ((await this.#leftovers?.sweep(shared.tools, atWork)) ?? []);
    if (left.length > 0 && this.#turns.size === 0) this.#turnsLeft = 0;

    if (isOver()) {
      const survivor = await this.end();
      if (survivor) throw survivor;
    } else if (this.#turns.size === 0) {
      clearTimeout(this.#idle);
      this.#idle = setTimeout(() => void this.end(), IDLE_MS);
    } else if (left.some((offshoot) => shared.tools.mayHaveStarted(offshoot))) log(LEFTOVER_NOTE);
  }

  /** Throws why it ended. */
  async #run(mode: WarmMode, first: Turn, context: TurnContext, onReady: (server: Server) => void): Promise<never> {
    const { connect, ...program } = await mode.launch(first, context);
    const lastWords = keepLastWords(context);
    let onLine = (_line: string) => {};
    const { stdin, exited } = startProcess({
      ...processOptions(this.#agent, program, context),
      onStart: (family, root) => (this.#leftovers = new Leftovers(family, root)),
      onStdout: splitLines(this.#agent.name, (line) => onLine(line)).write,
      // It may speak of any of the conversations, so it goes into no step's log.
      onStderr: lastWords.add,
    });
    const overdue = setTimeout(() => this.#fail('it did not start'), START_MS);
    connect({
      signal: this.#stop.signal,
      write: (line) => void stdin.write(`${line}\n`),
      onLine: (listener) => (onLine = listener),
      deliver: (id, message, piece) =>
        id && [...this.#turns].find(({ session }) => session === id)?.receive(message, piece),
      fail: (error) => this.#fail(error),
    })
      .then(onReady, (error: unknown) => this.#fail(error))
      .finally(() => clearTimeout(overdue));
    throw lastWords.explain(await exited.finally(() => clearTimeout(overdue))).message;
  }

  /** None of its turns is known to be at fault, so each is tried again, in its own session. */
  #fail(cause: unknown): void {
    if (this.#stop.signal.aborted) return;
    const message = typeof cause === 'string' ? cause : toErrorData(cause).message;
    const error = classify(this.#agent, { code: 'AGENT_TRANSIENT', message });
    this.#turnsLeft = 0;
    clearTimeout(this.#idle);
    this.#stop.abort(error);
    for (const shared of this.#turns) shared.lose(error);
  }
}
