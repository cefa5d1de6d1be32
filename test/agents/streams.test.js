import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { claude } from '../../src/agents/claude.ts';
import { codex } from '../../src/agents/codex.ts';
import { copilot } from '../../src/agents/copilot.ts';
import { gemini } from '../../src/agents/gemini.ts';
import { splitLines } from '../../src/agents/lines.ts';
import { opencode } from '../../src/agents/opencode.ts';
import { pi } from '../../src/agents/pi.ts';
import { play } from './play.js';

const result = (more) => ({ type: 'result', subtype: 'success', is_error: false, result: 'Done.', ...more });
const retry = (error_status, retry_delay_ms = 500) => ({
  type: 'system',
  subtype: 'api_retry',
  error: 'unknown',
  error_status,
  retry_delay_ms,
});
const said = (text, usage) => ({ type: 'assistant', message: { id: text, content: [{ type: 'text', text }], usage } });

test('lines come out whole wherever the stream is cut', () => {
  const text = fc.string({ unit: fc.constantFrom('a', '\n', '\r', '\u2028', '😀', '"') });
  const property = fc.property(
    fc.array(text),
    fc.integer({ min: 1, max: 9 }),
    fc.constantFrom('\n', '\r\n'),
    (values, size, end) => {
      const stream = values.map((value) => JSON.stringify(value)).join(end);
      const seen = [];
      const lines = splitLines('agent', (line) => seen.push(JSON.parse(line)));
      for (let at = 0; at < stream.length; at += size) lines.write(stream.slice(at, at + size));
      lines.flush();
      expect(seen).toEqual(values);
    },
  );
  fc.assert(property, { seed: 1 });
});

describe.for([claude, codex, copilot, opencode, pi, gemini])('$name', (agent) => {
  test('fails when it exits with 0 and no result', async () => {
    const { reply } = play(agent, [{ stdout: 'All done!\n' }, { type: 'something.new' }]);
    await expect(reply).rejects.toMatchObject({ code: 'AGENT_FAILED', message: expect.stringContaining('All done!') });
  });

  test('says how to install it', async () => {
    const { reply } = play(agent, [], {}, { program: 'another' });
    await expect(reply).rejects.toMatchObject({
      code: 'AGENT_MISSING',
      hint: expect.stringContaining('npm install -g'),
    });
  });

  test('has no prompt and no MCP secret in its arguments', async () => {
    const mcp = {
      a: { command: 'a', env: { A_TOKEN: 'PRIVATE' } },
      b: { url: 'http://127.0.0.1/', headers: { key: 'PRIVATE' } },
    };
    const turn = play(agent, [], { prompt: 'PRIVATE', system: 'PRIVATE', mcp });
    await expect(turn.reply).rejects.toThrow();
    expect(turn.start().stdin).toContain('PRIVATE');
    expect(turn.start().args.join()).not.toContain('PRIVATE');
  });
});

test('banners, a BOM, unknown events and a last line with no end are no obstacle', async () => {
  const steps = [
    { stdout: 'Update available\r\n{broken\n[1]\n' },
    { type: 'new' },
    { stdout: `\uFEFF${JSON.stringify(result({ result: 'a\u2028b' }))}` },
  ];
  const turn = play(claude, steps);
  expect(await turn.reply).toEqual({ text: 'a\u2028b' });
  expect(turn.log).toContain('Update available');
});

test.for([
  ['an error with the subtype "success"', [result({ is_error: true, api_error_status: 500 })], 'AGENT_TRANSIENT'],
  ['a limit notice as the answer', [result({ result: 'Claude AI usage limit reached|4102444800' })], 'AGENT_QUOTA'],
  ['a refusal', [result({ stop_reason: 'refusal' })], 'AGENT_REFUSED'],
  ['a crash after the result', [result(), { exit: 1 }], 'AGENT_FAILED'],
  ['an event that is cut off', [{ stdout: '{"type":"result","result":"rate limit' }], 'AGENT_FAILED'],
  ['an event of an unknown shape', [{ type: 'assistant' }, result()], 'AGENT_FAILED'],
  ['a line with no end', [{ flood: true }], 'AGENT_FAILED'],
  ['a second retry', [retry(401), retry(401), { hang: true }], 'AGENT_AUTH'],
  ['retries with no status', [retry(null), retry(null), { hang: true }], 'AGENT_TRANSIENT'],
  ['a retry after a minute', [retry(429, 60_000), { hang: true }], 'AGENT_RATE_LIMIT'],
  ['a retry after an hour', [retry(429, 3_600_000), { hang: true }], 'AGENT_QUOTA'],
])('%s is a failure', async ([, steps, code]) => {
  await expect(play(claude, steps).reply).rejects.toMatchObject({ code });
});

test('text and then silence is a failure', async () => {
  const { reply } = play(claude, [said('Nearly'), { hang: true }], {}, { silenceMs: 500 });
  await expect(reply).rejects.toMatchObject({ code: 'STALLED' });
});

test('single retries that succeed do not end the turn', async () => {
  expect(await play(claude, [retry(500), said('One'), retry(500), result()]).reply).toEqual({ text: 'Done.' });
});

test('a CLI that hangs after its result is ended, and the result stands', async () => {
  expect(await play(claude, [result(), { hang: true }]).reply).toEqual({ text: 'Done.' });
});

test("the reset time of Claude Code's own event is used", async () => {
  const limit = { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 4102444800 } };
  const { reply } = play(claude, [limit, result({ is_error: true, result: "You've hit your limit" })]);
  await expect(reply).rejects.toMatchObject({ code: 'AGENT_QUOTA', details: { resetAt: 4102444800_000 } });
});

test('a turn that is cut off still reports its tokens, once, with the cost unknown', async () => {
  const message = said('One', { input_tokens: 5, cache_read_input_tokens: 100, output_tokens: 7 });
  const turn = play(claude, [message, message, { exit: 1 }]);
  await expect(turn.reply).rejects.toThrow('exited with 1');
  expect(turn.usage).toEqual({ inputTokens: 105, outputTokens: 7, costUsd: null });
});

test('a cost of 0 is unknown', async () => {
  const turn = play(claude, [result({ total_cost_usd: 0, usage: { input_tokens: 5 } })]);
  await turn.reply;
  expect(turn.usage).toEqual({ inputTokens: 5, outputTokens: 0, costUsd: null });
});

test('activity is one short line that cuts no word in half', async () => {
  const turn = play(claude, [said(`Using ${'k'.repeat(200)}\nmore`), result()]);
  await turn.reply;
  expect(turn.events).toEqual([{ type: 'activity', text: 'Using …' }]);
});

test('Codex is left to reconnect when it names no status', async () => {
  const notice = { type: 'error', message: 'Reconnecting... 2/5 (stream disconnected before completion)' };
  const answer = { type: 'item.completed', item: { type: 'agent_message', text: 'Done.' } };
  expect(await play(codex, [notice, notice, notice, answer, { type: 'turn.completed' }]).reply).toEqual({
    text: 'Done.',
  });
});

test('an answer that ran out of tokens is no answer', async () => {
  const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, cost: { total: 0 } };
  const message = { role: 'assistant', content: [{ type: 'text', text: 'Half' }], usage, stopReason: 'length' };
  await expect(play(pi, [{ type: 'message_end', message }, { type: 'agent_settled' }]).reply).rejects.toThrow(
    '"length"',
  );
});

test('WF_COPILOT_BIN replaces the copilot binary', async () => {
  const steps = [
    { type: 'assistant.message', data: { content: 'Done.' } },
    { type: 'result', exitCode: 0 },
  ];
  const { reply } = play(copilot, steps, {}, { program: 'my-copilot', env: { WF_COPILOT_BIN: 'my-copilot' } });
  expect(await reply).toEqual({ text: 'Done.' });
});
