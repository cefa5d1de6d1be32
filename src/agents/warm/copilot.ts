import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { inHome } from '../../process/sandbox/paths.ts';
import { copilotProgram, type Event, reader } from '../copilot.ts';
import { appendBounded } from '../lines.ts';
import type { Outcome } from '../program.ts';
import { promptWithSystem } from '../settings.ts';
import { connectAcp, failureOf, follow, type Message, type Response } from './acp.ts';
import { inAndAbove } from './key.ts';
import type { Call, WarmMode } from './mode.ts';

type Usage = { type: 'assistant.usage'; data: { inputTokens?: number; outputTokens?: number } };
/** An event of its JSON mode. One of more than 32 KB comes without its data. */
type Raw = { method: 'github.com/copilot/sessionEvent'; params: (Event | Usage) & { dataOmitted?: string } };

/** In plain ACP its errors and notices look like the answer, and its retries do not show. */
const EVENTS = `assistant.message assistant.usage tool.execution_start tool.execution_complete model.call_failure
  session.error`.split(/\s+/);
const PROJECT_FILES = `AGENTS.md CLAUDE.md GEMINI.md .github/copilot-instructions.md .github/instructions
  .github/copilot .github/agents`.split(/\s+/);
/** Its modes differ in when they trust a project to start these. */
const PROJECT_PROGRAMS = ['.mcp.json', '.github/mcp.json', '.github/hooks', '.github/extensions'];
const USER_FILES = ['settings.json', 'mcp-config.json', 'copilot-instructions.md', 'instructions', 'hooks', 'agents'];
const GO_ON = 'That tool call was denied, and nobody can allow it. Go on without it.';

export const warmCopilot: WarmMode = {
  // As a server it ignores `--no-custom-instructions`. A stand-in need not have that mode at all.
  suits: ({ instructions }, { cwd, env }) =>
    instructions !== false && !env.WF_COPILOT_BIN && !inAndAbove(cwd, PROJECT_PROGRAMS).some(existsSync),
  loads: ({ cwd, env }) => [
    ...inAndAbove(cwd, PROJECT_FILES),
    ...USER_FILES.map((name) => join(env.COPILOT_HOME ?? inHome('.copilot', env), name)),
  ],
  async launch(turn, context) {
    const program = await copilotProgram(turn, context);
    const wishes = { 'github.com/copilot': { events: EVENTS } };
    return {
      ...program,
      args: ['--acp', ...program.args],
      connect: (channel) => connectAcp(channel, context.cwd, { wishes, prompt }),
    };
  },
};

async function prompt(call: Call, say: (text: string) => Promise<Response>): Promise<Outcome> {
  const { session, turn, context, progress } = call;
  const events = reader(progress, turn, context, { session });
  let streamed = '';
  // Whether the last thing that happened was a message or an error, and not a tool call.
  let hasSpoken = false;
  let isRefused = false;

  const onEvent = (event: Raw['params']) => {
    if (event.type === 'assistant.usage') {
      const { inputTokens = 0, outputTokens = 0 } = event.data;
      return progress.used({ inputTokens, outputTokens, costUsd: null });
    }
    hasSpoken ||= event.type === 'assistant.message' || event.type === 'session.error';
    if (event.type === 'model.call_failure') streamed = '';
    if (!event.dataOmitted) events.event(event);
    else if (event.type === 'assistant.message') events.event({ ...event, data: { content: streamed } });
    else if (event.type === 'session.error') events.event({ ...event, data: { message: 'The request failed' } });
  };
  call.listen((message: Message | Raw) => {
    if (message.method === 'github.com/copilot/sessionEvent') return onEvent(message.params);
    // It asks only for what its flags do not allow.
    if (message.method === 'session/request_permission') return void (isRefused = true);
    if (message.method !== 'session/update') return;
    const { update } = message.params;
    streamed = appendBounded('copilot', streamed, follow(update, call));
    // It reports the size of its context before each request.
    if (update.sessionUpdate === 'usage_update') streamed = '';
    if (update.sessionUpdate === 'tool_call') hasSpoken = false;
  });

  let response = await say(await promptWithSystem(turn));
  // A refusal ends its turn, where in JSON mode the model would hear of it and go on.
  while (isRefused && !hasSpoken && !failureOf(response)) {
    isRefused = false;
    response = await say(GO_ON);
  }
  const usage = response.result?.usage;
  if (usage) progress.usedInAll({ ...usage, costUsd: null });
  // It drops events when they pile up.
  const unheard: Outcome = { code: 'AGENT_TRANSIENT', message: 'it stopped without an answer' };
  return failureOf(response) ?? ((hasSpoken && events.event({ type: 'result', exitCode: 0 })) || unheard);
}
