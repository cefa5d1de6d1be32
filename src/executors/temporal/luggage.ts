import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { Environment, McpServer } from '../../agents/agent.ts';
import { customAgent } from '../../agents/registry.ts';
import { CairnError } from '../../core/errors.ts';
import { locations } from '../../core/key.ts';
import type { Project } from '../../core/project.ts';
import { findProgram } from '../../process/which.ts';
import { filesOfSkill } from '../../workspace/skill-files.ts';
import type { TurnJob } from '../executor.ts';
import type { TurnWork } from './protocol.ts';

const LOOPBACK = /^\w+:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])(?:[:/]|$)/i;

export function notPortable(why: string, otherwise = ''): CairnError {
  return new CairnError('NOT_PORTABLE', `This step cannot run on a worker: ${why}.`, {
    hint: `Give it \`queue: 'local'\`, to run it on the coordinator${otherwise && `, or ${otherwise}`}.`,
  });
}

/** Gathers what an agent's turn takes from this machine, and refuses what cannot travel. */
export function packTurn(job: TurnJob, { config }: Project): TurnWork {
  const custom = customAgent(job.name, config);
  if (typeof custom?.adapter === 'object')
    throw notPortable(`the adapter of ${job.name} exists only in this process`, 'put the adapter in a file');
  const servers = Object.entries(job.turn.mcp ?? {});
  for (const [name, server] of servers) {
    if ('url' in server && LOOPBACK.test(server.url))
      throw notPortable(`its MCP server "${name}" listens on this machine alone`);
  }
  const words = servers.flatMap(([, server]) => ('command' in server ? (server.args ?? []) : []));
  const skills = (job.turn.skills ?? []).map(({ dir }) =>
    filesOfSkill(dir).map((path) => {
      const file = join(dir, path);
      return { path, mode: statSync(file).mode, bytes: readFileSync(file, 'latin1') };
    }),
  );
  return { turn: job, custom, skills, needs: words.filter((word) => isAbsolute(word) && existsSync(word)) };
}

/** The job for a worker's `workspace`. Its skills go into `dir`. */
export function unpackTurn(
  { turn: job, skills, needs }: TurnWork,
  { workspace, dir, env }: { workspace: string; dir: string; env: Environment },
  paths: { from: string; to: string },
): TurnJob {
  const { prompt, system, schema, ...rest } = job.turn;
  const moved = movePaths({ ...job, turn: rest, needs }, paths);
  // An agent would go on without a server that does not start.
  const absent = [
    ...moved.needs.filter((path) => !existsSync(path)),
    ...Object.values(moved.turn.mcp ?? {}).flatMap((server) => missingProgram(server, workspace, env)),
  ];
  if (absent.length > 0)
    throw notPortable(`its MCP servers need ${absent.join(', ')}, which the worker lacks`, 'install that there');

  const unpacked = rest.skills?.map(({ name }, index) => {
    const folder = join(dir, String(index), name);
    for (const { path, mode, bytes } of skills[index]!) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), bytes, { encoding: 'latin1', mode });
    }
    return { name, dir: folder };
  });
  // A prompt is never rewritten, since "/app" may be a route as well as a folder.
  const namesFolder = `${system} ${prompt}`.search(locations([paths.from])) !== -1;
  const note = namesFolder ? `\n\n(On this machine, the folder ${paths.from} is at ${paths.to}.)` : '';
  return { ...moved, turn: { ...moved.turn, prompt: prompt + note, system, schema, skills: unpacked } };
}

/** Puts one checkout's path in place of the other's, in every text of a value. */
export function movePaths<T>(value: T, { from, to }: { from: string; to: string }): T {
  const pattern = locations([from]);
  return JSON.parse(JSON.stringify(value), (_key, item: unknown) =>
    typeof item === 'string' ? item.replace(pattern, () => to) : item,
  );
}

function missingProgram(server: McpServer, workspace: string, env: Environment): string[] {
  if ('url' in server) return [];
  const { command } = server;
  return findProgram(/[\\/]/.test(command) ? resolve(workspace, command) : command, { ...env, ...server.env })
    ? []
    : [command];
}
