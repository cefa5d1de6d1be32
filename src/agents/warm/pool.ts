import { isWithin } from '../../process/sandbox/paths.ts';
import type { Agent, Reply, Turn, TurnContext } from '../agent.ts';
import type { WarmMode } from './mode.ts';
import type { WarmProcess } from './process.ts';

/** Besides the one that is starting. Each holds hundreds of megabytes. */
const MAX_IDLE_PROCESSES = 2;

/** The warm processes of one run. Turns share one if all that is fixed at its start is the same for them. */
export class Pool {
  readonly #processes = new Set<WarmProcess>();
  /** The keys with which a process could not start a conversation. */
  readonly #unusable = new Set<string>();

  /** Gives nothing, and has spent nothing, if the turn must have a process of its own. */
  async turn(agent: Agent, mode: WarmMode, turn: Turn, context: TurnContext): Promise<Reply | undefined> {
    // A step's MCP servers must end with it, and its skills be in sight of no other.
    const bringsItsOwn = Object.keys(turn.mcp ?? {}).length > 0 || Boolean(turn.skills?.length);
    if (bringsItsOwn || process.platform === 'win32' || mode.suits?.(turn, context) === false) return undefined;
    const [{ keyOf }, { WarmProcess }] = await Promise.all([import('./key.ts'), import('./process.ts')]);
    context.signal.throwIfAborted();
    const key = keyOf(agent, mode, turn, context);
    if (key === undefined || this.#unusable.has(key)) return undefined;

    const warm =
      [...this.#processes].find((other) => other.key === key && other.hasRoom) ??
      this.#add(new WarmProcess(key, agent, mode, turn, context));
    const reply = await warm.take(turn, context);
    if (!reply && !warm.hasOpened && !turn.session) this.#unusable.add(key);
    return reply;
  }

  /** Ends the processes that work in `dir`, or all. */
  async close(dir?: string): Promise<void> {
    const due = [...this.#processes].filter(({ cwd }) => dir === undefined || isWithin(cwd, dir));
    await Promise.all(due.map((warm) => warm.end()));
  }

  #add(warm: WarmProcess): WarmProcess {
    const idle = [...this.#processes].filter(({ isIdle }) => isIdle);
    for (const oldest of idle.slice(0, -MAX_IDLE_PROCESSES)) void oldest.end();
    this.#processes.add(warm);
    void warm.ended.then(() => this.#processes.delete(warm));
    return warm;
  }
}
