import { runProcess } from '../process/run.ts';
import type { Agent } from './agent.ts';
import { checkOwnProgram, cliBehind, splitCommandLine } from './command-line.ts';
import { appendBounded } from './lines.ts';
import { explainMissing, keepLastWords, processOptions, settle } from './program.ts';
import { promptWithSystem, unsupported } from './settings.ts';

/** Any program: the prompt on stdin, the answer on stdout. */
export function commandAgent(commandLine: string): Agent {
  const name = `command:${commandLine}`;
  const { command, args } = splitCommandLine(name, commandLine);
  const agent: Agent = {
    name,
    program: { command },
    ownProgram: { needsNetwork: false },
    home: cliBehind(commandLine),
    check(settings) {
      checkOwnProgram(name, settings);
      if (Object.keys(settings.mcp ?? {}).length > 0) {
        throw unsupported(name, 'MCP servers', 'Remove `mcp`, or use an agent CLI or an `acp:` agent.');
      }
    },
    async turn(turn, context) {
      agent.check!(turn);
      const lastWords = keepLastWords(context);
      let answer = '';
      const exit = await runProcess({
        ...processOptions(
          agent,
          { command, args, env: { CAIRN_MODEL: turn.model, CAIRN_EFFORT: turn.effort } },
          context,
        ),
        stdin: await promptWithSystem(turn),
        onStdout(text) {
          context.log(text);
          answer = appendBounded(name, answer, text);
        },
        onStderr(text) {
          context.log(text);
          lastWords.add(text);
        },
      }).catch((error: unknown) => {
        throw explainMissing(agent, command, error);
      });
      if (exit.exitCode === 0) return settle(agent, { text: answer.replace(/\r?\n$/, '') });
      // Some CLIs report a failure on stdout. Long output is work in progress, and its words say nothing of the cause.
      if (answer.length < 500) lastWords.add(`\n${answer}`);
      return settle(agent, lastWords.explain(exit));
    },
  };
  return agent;
}
