import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { addUsage, NO_USAGE } from '../../../src/core/usage.ts';

/** Starts one turn. Its `events`, `log` and `usage` fill in while `reply` is pending. */
export function startTurn(
  agent,
  turn,
  { cwd, env, stateDir, pool, silenceMs = 100_000, mask = String, signal = new AbortController().signal },
) {
  const started = { events: [], log: '', usage: NO_USAGE, session: undefined };
  started.reply = agent.turn(turn, {
    cwd,
    env,
    signal,
    stateDir,
    pool,
    silenceMs,
    scratchDir: mkdtempSync(join(stateDir, 'scratch-')),
    mask,
    log: (text) => (started.log += text),
    report(event) {
      started.events.push(event);
      if (event.type === 'usage') started.usage = addUsage(started.usage, event.usage);
      if (event.type === 'session') started.session = event.id;
    },
  });
  return started;
}
