import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Pool } from '../../../src/agents/warm/pool.ts';
import { temporaryDir } from '../harness/files.js';
import { startModel } from '../harness/model.js';
import { startTurn } from '../harness/turn.js';

/** A repository, a scripted model and an agent that is pointed at both. `WARM=0` gives each turn a process of its own. */
export async function setUp({ agent, cli }, script, files) {
  const model = await startModel(script);
  const cwd = temporaryDir({ '.cairn/.gitignore': '*', ...files });
  execFileSync('git', ['init', '--quiet'], { cwd });
  const pool = process.env.WARM === '0' ? undefined : new Pool();
  const place = { cwd, env: cli.env(model.url), stateDir: join(cwd, '.cairn'), pool };
  onTestFinished(() => pool?.close());
  const start = (turn, more) => startTurn(agent, { prompt: 'Do it.', ...turn }, { ...place, ...more });
  return {
    ...place,
    requests: model.requests,
    bodies: model.bodies,
    start,
    sent: () => model.requests.map((request) => request.text).join('\n'),
    async run(turn) {
      const started = start(turn);
      const { text } = await started.reply;
      return { ...started, text };
    },
  };
}

/** A script that makes these tool calls in order and then answers. Side requests, as for a title, offer no tools. */
export function calling(...calls) {
  return ({ tools, toolResults }) => (tools.length > 0 && calls[toolResults.length]) || 'Done.';
}

export function skill(name, text) {
  return `---\nname: ${name}\ndescription: ${text}\n---\n\n${text}\n`;
}
