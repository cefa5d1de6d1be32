import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { acpAgent } from '../../src/agents/acp.ts';
import { NO_USAGE } from '../../src/core/usage.ts';
import { commandLineOf, play } from './play.js';

const agent = acpAgent(commandLineOf('acp-server.mjs'));
const chunk = (text) => ({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const answering = (updates, result) => ({
  'session/prompt': { updates, result: { stopReason: 'end_turn', ...result } },
});
const failing = (error) => ({ 'session/prompt': { error } });

test('the answer is all the text after the last tool call', async () => {
  const pieces = Array.from({ length: 200 }, (_, index) => `${index} `);
  const call = { sessionUpdate: 'tool_call', toolCallId: '1', title: 'Read a.ts' };
  const turn = play(agent, answering([chunk('Let me look.'), call, ...pieces.map(chunk)]));
  expect(await turn.reply).toEqual({ text: pieces.join('') });
  expect(turn.events).toContainEqual({ type: 'activity', text: 'Read a.ts' });
});

test("a loaded session's history and earlier cost are not this turn's", async () => {
  const cost = { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: 3, currency: 'USD' } };
  const usage = { inputTokens: 5, cachedReadTokens: 10, outputTokens: 2, totalTokens: 17 };
  const steps = {
    'session/load': { updates: [chunk('Old.')], result: {} },
    ...answering([chunk('New.'), cost], { usage }),
  };
  const turn = play(agent, steps, { session: { id: 's1', usage: { ...NO_USAGE, costUsd: 2 } } });
  expect(await turn.reply).toEqual({ text: 'New.' });
  expect(turn.usage).toEqual({ inputTokens: 15, outputTokens: 2, costUsd: 1 });
});

test('the model is chosen through the options of the session', async () => {
  const configOptions = [
    { id: 'llm', name: 'Model', category: 'model', type: 'select', currentValue: 'a', options: [] },
  ];
  const steps = {
    'session/new': { result: { sessionId: 's1', configOptions } },
    'session/set_config_option': { result: { configOptions } },
    ...answering([chunk('Done.')]),
  };
  const turn = play(agent, steps, { model: 'b' });
  await turn.reply;
  expect(readFileSync(join(turn.cwd, 'requests.jsonl'), 'utf8')).toContain('"configId":"llm","value":"b"');
});

test('an answer that quotes an error passes', async () => {
  const text = 'The log says:\nError: rate limit reached';
  expect(await play(agent, answering([chunk(text)])).reply).toEqual({ text });
});

test.for([
  ['an error sent as the answer', answering([chunk('Error: 429 Too Many Requests')]), {}, 'AGENT_RATE_LIMIT'],
  ['a refusal', answering([], { stopReason: 'refusal' }), {}, 'AGENT_REFUSED'],
  ['an answer that is cut short', answering([chunk('Half')], { stopReason: 'max_tokens' }), {}, 'AGENT_FAILED'],
  ['a demand to log in', failing({ code: -32000, message: 'Who?' }), {}, 'AGENT_AUTH'],
  ['a crash', { 'session/prompt': { crash: 'Boom' } }, {}, 'AGENT_FAILED'],
  ['an effort that it cannot set', {}, { effort: 'low' }, 'UNSUPPORTED_OPTION'],
  ['a server that keeps no sessions', {}, { session: { id: 's1', usage: NO_USAGE } }, 'AGENT_SESSION_LOST'],
])('%s is a failure', async ([, steps, turn, code]) => {
  await expect(play(agent, steps, turn).reply).rejects.toMatchObject({ code });
});

test('silence is a failure', async () => {
  const { reply } = play(agent, { 'session/prompt': { hang: true } }, {}, { silenceMs: 500 });
  await expect(reply).rejects.toMatchObject({ code: 'STALLED' });
});

test('a server that does not exist is missing', async () => {
  await expect(play(acpAgent('absent'), {}).reply).rejects.toMatchObject({ code: 'AGENT_MISSING' });
});
