import type { Agent } from './agent.ts';
import { checkOwnProgram, cliBehind, splitCommandLine } from './command-line.ts';

/** Any Agent Client Protocol server, started anew for each turn. */
export function acpAgent(commandLine: string): Agent {
  const name = `acp:${commandLine}`;
  const program = splitCommandLine(name, commandLine);
  const agent: Agent = {
    name,
    program: { command: program.command },
    ownProgram: { needsNetwork: true },
    home: cliBehind(commandLine),
    // A server that turns out not to keep them reports AGENT_SESSION_LOST.
    keepsSessions: true,
    check: (settings) => checkOwnProgram(name, settings),
    async turn(turn, context) {
      agent.check!(turn);
      const { runAcpTurn } = await import('./acp-turn.ts');
      return runAcpTurn(agent, program, turn, context);
    },
  };
  return agent;
}
