import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { claude } from '../../src/agents/claude.ts';
import { codex } from '../../src/agents/codex.ts';
import { copilot } from '../../src/agents/copilot.ts';
import { classify } from '../../src/agents/failures.ts';
import { gemini } from '../../src/agents/gemini.ts';
import { opencode } from '../../src/agents/opencode.ts';
import { pi } from '../../src/agents/pi.ts';
import { runProcess } from '../../src/process/run.ts';
import { startTurn } from '../real/harness/turn.js';
import { createProject } from '../support/project.js';
import { fuzz, fuzzGrowth, json, textOf, TIMEOUT_MS, unlessRefused } from './support.js';

// A process for each case would allow a hundredth of the cases. All above the process is the real thing.
vi.mock('../../src/process/run.ts');
vi.setConfig({ testTimeout: TIMEOUT_MS });

const piUsage = { input: 5, output: 7, cacheRead: 0, cacheWrite: 0, cost: { total: 0.1 } };
const tokens = { input: 5, output: 7, reasoning: 0, cache: { read: 0, write: 0 } };
const usage = { input_tokens: 5, output_tokens: 7 };
const input = { command: 'ls' };

/** For each CLI, a turn that uses a tool and answers `text`, and the events with which it reports trouble. */
const CLIS = [
  {
    agent: claude,
    turn: (text) => [
      { type: 'system', subtype: 'init', session_id: 's' },
      { type: 'assistant', message: { id: 'a', usage, content: [{ type: 'tool_use', name: 'Bash', input }] } },
      { type: 'user', message: { content: [{ type: 'tool_result', content: 'No', is_error: true }] } },
      { type: 'assistant', message: { id: 'b', content: [{ type: 'text', text }] } },
      { type: 'result', subtype: 'success', is_error: false, result: text, usage, total_cost_usd: 0.1 },
    ],
    trouble: [
      { type: 'system', subtype: 'api_retry', error: 'busy', error_status: 429, retry_delay_ms: 9000 },
      { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 4102444800 } },
      {
        type: 'result',
        is_error: true,
        errors: ['No'],
        permission_denials: [{ tool_name: 'Bash', tool_input: input }],
      },
    ],
  },
  {
    agent: codex,
    turn: (text) => [
      { type: 'thread.started', thread_id: 's' },
      { type: 'item.started', item: { type: 'command_execution', command: 'ls' } },
      { type: 'item.completed', item: { type: 'file_change', changes: [{ path: 'a' }] } },
      { type: 'item.completed', item: { type: 'agent_message', text } },
      { type: 'turn.completed', usage },
    ],
    trouble: [
      { type: 'error', message: 'Reconnecting... 429 ' },
      { type: 'turn.failed', error: { message: 'No' } },
    ],
  },
  {
    agent: copilot,
    turn: (content) => [
      { type: 'tool.execution_start', data: { toolCallId: 'a', toolName: 'bash', arguments: input } },
      { type: 'tool.execution_complete', data: { toolCallId: 'a', error: { code: 'denied', message: 'No' } } },
      { type: 'assistant.message', data: { content } },
      { type: 'result', exitCode: 0 },
    ],
    trouble: [
      { type: 'model.call_failure', data: { statusCode: 500, errorMessage: 'No' } },
      { type: 'session.error', data: { statusCode: 429, message: 'No' } },
    ],
  },
  {
    agent: opencode,
    turn: (text) => [
      { type: 'step_start', sessionID: 's' },
      { type: 'tool_use', part: { tool: 'bash', state: { input, error: 'rejected permission' } } },
      { type: 'text', part: { text } },
      { type: 'step_finish', part: { reason: 'stop', cost: 0.1, tokens } },
    ],
    trouble: [{ type: 'error', error: { name: 'APIError', data: { message: 'No', statusCode: 500 } } }],
  },
  {
    agent: pi,
    turn: (text) => [
      { type: 'session', id: 's' },
      { type: 'tool_execution_start', toolName: 'bash', args: input },
      {
        type: 'tool_execution_end',
        toolName: 'bash',
        isError: true,
        result: { content: [{ type: 'text', text: 'No' }] },
      },
      {
        type: 'message_end',
        message: { role: 'assistant', content: [{ type: 'text', text }], usage: piUsage, stopReason: 'stop' },
      },
      { type: 'agent_settled' },
    ],
    trouble: [
      { type: 'auto_retry_start', errorMessage: 'No', delayMs: 1 },
      { type: 'message_end', message: { role: 'assistant', usage: piUsage, stopReason: 'error', errorMessage: 'No' } },
    ],
  },
  {
    agent: gemini,
    turn: (content) => [
      { type: 'init', session_id: 's' },
      { type: 'tool_use', tool_id: 'a', tool_name: 'shell', parameters: input },
      { type: 'tool_result', tool_id: 'a', error: { type: 'policy_violation', message: 'No' } },
      { type: 'message', role: 'assistant', content },
      { type: 'result', status: 'success', stats: { ...usage, total_tokens: 12 } },
    ],
    trouble: [
      { type: 'error', severity: 'error', message: 'No' },
      { type: 'result', status: 'error', error: { message: 'No' } },
    ],
  },
];

const answers = textOf([...'a \n\r"\\{}\u2028😀\0', '{"type":"result"}', 'rate limit']).map((text) => `A${text}`);
const noise = fc.constantFrom('', 'Update available', '{broken', '[1]', 'null', '{}', '{"type":"new"}', '\x1b[2K');
const toLines = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');
const WORDS = [
  ...' \n."=0{',
  ...[' message=failed ', ' error="', '" cause=', 'message="stream error"', ' small=false ', 'error.error='],
  ...['router: error=', 'Attempt 1 failed', 'status: 429', '\x1b[', 'at '],
];

function player(agent) {
  const { dir, env } = createProject({}, { git: false });
  return ({ stdout = '', stderr = '', exitCode = 0, pieceLength = Infinity }) => {
    runProcess.mockReset().mockImplementation(async ({ onStdout, onStderr }) => {
      for (let at = 0; at < stdout.length; at += pieceLength) onStdout(stdout.slice(at, at + pieceLength));
      onStderr(stderr);
      return { exitCode, signal: null };
    });
    return startTurn(agent, { prompt: 'Do it.' }, { cwd: dir, stateDir: dir, env });
  };
}

/** Puts `value` in place of one field, at any depth, of one event. */
function withField(events, choice, value) {
  const copy = structuredClone(events);
  const fieldsOf = (holder) =>
    Object.keys(holder).flatMap((key) => [
      [holder, key],
      ...(typeof holder[key] === 'object' ? fieldsOf(holder[key]) : []),
    ]);
  const fields = copy.flatMap(fieldsOf);
  const [holder, key] = fields[choice % fields.length];
  holder[key] = value;
  return copy;
}

describe.for(CLIS)('$agent.name', ({ agent, turn, trouble }) => {
  test('the answer is the same however the stream is cut up, and whatever lies between its events', () => {
    const play = player(agent);
    const ends = fc.constantFrom('\n', '\r\n');
    return fuzz(
      40,
      answers,
      fc.array(noise, { minLength: 5 }),
      ends,
      fc.integer({ min: 1, max: 99 }),
      async (text, between, end, pieceLength) => {
        const stdout = turn(text)
          .flatMap((event, index) => [between[index], JSON.stringify(event)])
          .join(end);
        expect(await play({ stdout, pieceLength }).reply).toEqual({ text });
      },
    );
  });

  test('a stream that is cut off gives no answer, whatever the exit code', () => {
    const play = player(agent);
    return fuzz(40, answers, fc.nat(), fc.nat(1), async (text, cut, exitCode) => {
      const whole = toLines(turn(text)).trimEnd();
      const { reply } = play({ stdout: whole.slice(0, cut % whole.length), exitCode });
      await expect(reply).rejects.toMatchObject({ code: expect.stringMatching(/^AGENT_/) });
    });
  });

  test('an event of another shape gives a text or a named failure, and a usage that can be added up', () => {
    const play = player(agent);
    const odd = fc.oneof(fc.constantFrom(undefined, null, '5', -1, 1e308, true, [], {}, { toString: 1 }), json);
    return fuzz(200, fc.subarray(trouble), fc.nat(), odd, async (troubles, choice, value) => {
      const events = turn('Done.').toSpliced(-1, 0, ...troubles);
      const started = play({ stdout: toLines(withField(events, choice, value)) });
      const { text = '' } = (await unlessRefused(() => started.reply)) ?? {};
      expect(text).toBeTypeOf('string');
      expect(started.session ?? '').toBeTypeOf('string');
      for (const amount of Object.values(started.usage))
        expect(amount ?? 0).toSatisfy((number) => Number.isFinite(number) && number >= 0);
    });
  });

  test('what it prints beside its events is read in linear time', () => {
    const play = player(agent);
    return fuzzGrowth(12, WORDS, (text) => unlessRefused(() => play({ stdout: text, stderr: `${text}\n` }).reply));
  });
});

test('a piece of an answer that is no text fails the turn', async () => {
  const stdout = toLines(CLIS.find(({ agent }) => agent === gemini).turn({ text: 'Done.' }));
  await expect(player(gemini)({ stdout }).reply).rejects.toMatchObject({ code: 'AGENT_FAILED' });
});

test('any message is classified, with a wait that can be waited', () => {
  const pieces = [
    ...[
      'usage limit ',
      'rate limit ',
      'try again in ',
      'resets ',
      'again at ',
      'limit reached|',
      ' at ',
      ' UTC',
      ' GMT+',
    ],
    ...['Feb ', '2026', '-13-45', ':99', 'pm', ' days ', ' (Mars/Base)', ' (Europe/Berlin)', 'ms', '9'.repeat(400)],
    ...'019. h',
  ];
  return fuzz(2000, textOf(pieces, 8), (words) => {
    const { details } = classify({ name: 'agent' }, { message: `rate limit ${words}` });
    const wait = details.resetAt ?? details.retryAfterMs ?? 0;
    expect(wait >= 0 && new Date(wait).getTime()).toBe(Math.trunc(wait));
  });
});
