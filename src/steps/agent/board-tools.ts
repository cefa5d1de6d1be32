import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import type { McpServer } from '../../agents/agent.ts';
import { CairnError } from '../../core/errors.ts';
import type { Task } from '../../engine/task.ts';
import { STEP_VARIABLE } from '../../executors/access.ts';
import { startProcess } from '../../process/run.ts';

/**
 * Serves the board to a step's agent for as long as `work` takes. Cairn starts the server, not the agent: so it is
 * outside the sandbox, where it can write to the journal, and the agent has no say in whose name it acts.
 */
export async function withBoardTools<T>(task: Task, work: (server: McpServer) => Promise<T>): Promise<T> {
  const { project, run } = task.pass;
  const token = randomUUID();
  const stop = new AbortController();
  let onAddress: (url: string) => void;
  let lastWords = '';
  const address = new Promise<string>((resolve) => (onAddress = resolve));
  const { stdin, exited } = startProcess({
    command: process.execPath,
    args: [createRequire(import.meta.url).resolve('#dist/board-server')],
    cwd: project.cwd,
    env: { ...project.env, CAIRN_DIR: project.stateDir, CAIRN_RUN: run.id, [STEP_VARIABLE]: `${run.id}/${task.key}` },
    signal: AbortSignal.any([task.signal, stop.signal]),
    onStdout: (line) => onAddress(line.trim()),
    onStderr: (text) => (lastWords = text),
  });
  stdin.end(token);
  const died = exited.then(() => {
    throw new CairnError('TOOL_FAILED', `The server of the board's tools did not start. ${lastWords}`.trim());
  });
  try {
    return await work({ url: await Promise.race([address, died]), headers: { Authorization: `Bearer ${token}` } });
  } finally {
    stop.abort();
    await died.catch(() => {});
  }
}
