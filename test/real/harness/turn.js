import { addUsage, NO_USAGE } from '../../../src/core/usage.ts';
import { temporaryDir } from './files.js';

/** Starts one turn. Its `events`, `log` and `usage` fill in while `reply` is pending. */
export function startTurn(agent, turn, { cwd, env, stateDir, signal = new AbortController().signal }) {
  const started = { events: [], log: '', usage: NO_USAGE, session: undefined };
  started.reply = agent.turn(turn, {
    cwd,
    env,
    signal,
    stateDir,
    silenceMs: 100_000,
    scratchDir: temporaryDir(),
    log: (text) => (started.log += text),
    report(event) {
      started.events.push(event);
      if (event.type === 'usage') started.usage = addUsage(started.usage, event.usage);
      if (event.type === 'session') started.session = event.id;
    },
  });
  return started;
}
