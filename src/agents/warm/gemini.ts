import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { TurnContext } from '../agent.ts';
import { type GeminiSettings, readGeminiSettings, userHome } from '../gemini-home.ts';
import { gemini, geminiProgram, OVERFLOW, TOOLS } from '../gemini.ts';
import { guardsCommands, guardsReads, loadWriteGuard } from '../guard.ts';
import { appendBounded } from '../lines.ts';
import type { Outcome } from '../program.ts';
import { promptWithSystem, readSettings } from '../settings.ts';
import { accessOf } from '../tools.ts';
import { connectAcp, failureOf, follow, type Message, type Response } from './acp.ts';
import { inAndAbove } from './key.ts';
import type { Call, WarmMode } from './mode.ts';

const SYSTEM_SETTINGS = ['/etc/gemini-cli/settings.json', '/Library/Application Support/GeminiCli/settings.json'];
const RETRY = /^\[Retry \d+\/\d+\] ([^]*)\. Retrying in \d+s\.\.\.$/;
const DENIED = /denied by policy|canceled by the user|not.in.workspace/i;
const CUT_OFF: Outcome = { code: 'AGENT_TRANSIENT', message: 'its answer broke off' };

/** As a server it runs no hook on its tools, closes no MCP server, attaches no `@path` and counts no subagent's tokens. */
export const warmGemini: WarmMode = {
  suits(turn, context) {
    const access = accessOf(gemini, turn, context);
    if (!access || guardsCommands(access) || guardsReads(access) || isExtended(context)) return false;
    const named = `${turn.system} ${turn.prompt}`.match(/(?<=(?<!\\)@)[^\s,;!?()[\]{}'"]*[^\s,;!?()[\]{}'".]/g) ?? [];
    return !access.read || !named.some((path) => existsSync(resolve(context.cwd, path)));
  },
  loads: ({ cwd, env }) => [
    ...inAndAbove(cwd, ['.env', '.gemini/.env', '.gemini/settings.json', '.gemini/policies']),
    ...['settings.json', '.env', 'GEMINI.md'].map((name) => join(userHome(env), '.gemini', name)),
  ],
  async launch(turn, context) {
    const access = accessOf(gemini, turn, context)!;
    const program = await geminiProgram(turn, context, { asks: access.edit ? TOOLS.edit : [] });
    const refuseWrite = await loadWriteGuard(access, context.cwd);
    const mayWrite = (path: string) => access.edit && !refuseWrite(path);
    return {
      ...program,
      args: ['--acp', ...program.args],
      // With a login that has lapsed, it would open a browser.
      env: { ...program.env, NO_BROWSER: 'true' },
      connect: (channel) => connectAcp(channel, context.cwd, { prompt: (call, say) => prompt(call, say, mayWrite) }),
    };
  },
};

function isExtended({ cwd, env }: TurnContext): boolean {
  const files = [join(cwd, '.gemini/settings.json'), env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ?? SYSTEM_SETTINGS].flat();
  // A confined step gets none of the user's MCP servers.
  const own = { ...readGeminiSettings(env), mcpServers: {} };
  const extensions = join(userHome(env), '.gemini/extensions');
  return (
    (existsSync(extensions) && readdirSync(extensions).some((name) => !name.endsWith('.json'))) ||
    [own, ...files.map((file) => readSettings<GeminiSettings>(file))].some(
      // An edit that a model mends can fail when it is shown to Cairn, and then succeed unasked.
      ({ hooks, mcpServers, tools }) =>
        Object.keys({ ...hooks, ...mcpServers }).length > 0 || tools?.disableLLMCorrection === false,
    )
  );
}

async function prompt(
  call: Call,
  say: (text: string) => Promise<Response>,
  mayWrite: (path: string) => boolean,
): Promise<Outcome> {
  const { progress } = call;
  const titles = new Map<string, string>();
  let text = '';
  let tokens = 0;
  // Whether the model's last response is complete, and no tool call has followed it.
  let isFinished = false;
  let brokenStreams = 0;

  const beginResponse = () => {
    // It says nothing of a call to a tool that it does not offer, and just asks the model again.
    if (isFinished) progress.denied('a tool that is not offered');
    if (isFinished) [text, isFinished, brokenStreams] = ['', false, 0];
  };
  call.listen(({ method, params }: Message) => {
    if (method === 'session/request_permission') {
      const { kind, content } = params.toolCall;
      const paths = (content ?? []).flatMap((item) => (item.type === 'diff' ? [item.path] : []));
      return kind === 'edit' && paths.length > 0 && paths.every(mayWrite);
    }
    if (method !== 'session/update') return;
    const { update } = params;
    const piece = follow(update, call);
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        beginResponse();
        if (!text) progress.activity('Writing');
        text = appendBounded('gemini', text, piece);
        return;
      case 'agent_thought_chunk': {
        const retry = update.content.type === 'text' && RETRY.exec(update.content.text);
        if (retry) [text, isFinished] = ['', false];
        if (retry) progress.retrying({ message: retry[1]! });
        // When its last try breaks too, it calls that the end of the turn.
        if (update._meta?.retry) brokenStreams += 1;
        return;
      }
      case 'usage_update':
        beginResponse();
        isFinished = true;
        tokens += update.used;
        return;
      case 'tool_call':
        titles.set(update.toolCallId, update.title);
        progress.activity(update.title);
        [text, isFinished, brokenStreams] = ['', false, 0];
        return;
      case 'tool_call_update':
        if (update.status === 'failed' && DENIED.test(JSON.stringify(update.content))) {
          progress.denied(update.kind ?? 'tool', titles.get(update.toolCallId));
        }
        [text, isFinished, brokenStreams] = ['', false, 0];
    }
  });

  const response = await say(await promptWithSystem(call.turn));
  // Of a turn that fails, only the sum is known.
  const { inputTokens = tokens, outputTokens = 0, thoughtTokens = 0 } = response.result?.usage ?? {};
  progress.used({ inputTokens, outputTokens: outputTokens + (thoughtTokens ?? 0), costUsd: null });
  if (response.result?.stopReason === 'max_tokens') return OVERFLOW;
  // A gateway may report no tokens, and then nothing marks the end of a response.
  const isWhole = brokenStreams < 2 && (isFinished || (tokens === 0 && brokenStreams === 0));
  return failureOf(response) ?? (text && isWhole ? { text } : CUT_OFF);
}
