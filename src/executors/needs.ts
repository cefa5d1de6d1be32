import { mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Agent, Turn, TurnContext } from '../agents/agent.ts';
import { HOMES, providerFiles } from '../agents/homes.ts';
import { installationOf } from '../process/sandbox/layout.ts';
import type { Needs } from './confinement.ts';

/** What an agent needs inside its sandbox, whatever the profile says: its model, its login and this turn's files. */
export function needsOf(agent: Agent, turn: Turn, context: TurnContext): Needs {
  const { env, stateDir, scratchDir } = context;
  const home = agent.home === undefined ? undefined : HOMES[agent.home]?.(env);
  // The user's own conversations stay out of sight, and the run keeps those of its confined steps.
  const store = agent.sessionsDir?.(context, turn.session?.id) ?? join(stateDir, agent.home ?? '');
  if (home?.writesState) mkdirSync(store, { recursive: true, mode: 0o700 });
  const servers = Object.values(turn.mcp ?? {}).flatMap((server) => ('command' in server ? [server.command] : []));
  return {
    keepsNetwork: !agent.ownProgram,
    folders: home?.folders.map(({ sessions = [], ...folder }) => ({
      ...folder,
      kept: Object.fromEntries(sessions.map((name) => [name, join(store, name)])),
    })),
    reads: [
      // Node runs the checks on its tools.
      ...[process.execPath, ...servers.filter(isAbsolute)].flatMap(installationOf),
      ...(home?.reads ?? []),
      ...((turn.policy?.read.includes('/') && home?.caches) || []),
      ...providerFiles(agent.credentials?.(turn.model, env) ?? [], env),
      ...[env.SSL_CERT_FILE, env.NODE_EXTRA_CA_CERTS].filter((path) => path !== undefined),
      ...(turn.skills ?? []).map(({ dir }) => dir),
    ],
    writes: [scratchDir, ...(home?.writesState ? [store] : [])],
  };
}
