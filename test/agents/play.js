import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { join as quote } from 'shlex';
import { temporaryDir } from '../real/harness/files.js';
import { startTurn } from '../real/harness/turn.js';

export function commandLineOf(fixture) {
  return quote([process.execPath, fileURLToPath(new URL(`fixtures/${fixture}`, import.meta.url))]);
}

/** Starts a turn with a stand-in for the agent's CLI, alone on the PATH, that acts out `steps`. */
export function play(agent, steps, turn = {}, { program = agent.name, env, ...context } = {}) {
  const cwd = temporaryDir();
  const bin = join(cwd, 'bin');
  mkdirSync(bin);
  if (/^[\w-]+$/.test(program)) {
    writeFileSync(join(bin, program), `#!/bin/sh\nexec ${commandLineOf('play.mjs')} "$@"`, { mode: 0o755 });
  }
  const place = { cwd, stateDir: cwd, env: { PATH: bin, HOME: cwd, PLAY: JSON.stringify(steps), ...env }, ...context };
  const started = startTurn(agent, { prompt: 'Do it.', ...turn }, place);
  return Object.assign(started, { cwd, start: () => JSON.parse(readFileSync(join(cwd, 'started.json'), 'utf8')) });
}
