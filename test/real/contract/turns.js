import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { NO_USAGE } from '../../../src/core/usage.ts';
import { temporaryDir } from '../harness/files.js';
import { silence, TOKENS } from '../harness/model.js';
import { serveEcho } from './echo.js';
import { calling, setUp, skill } from './setup.js';

const PATIENCE = { timeout: 90_000 };
const ECHO_SERVER = fileURLToPath(new URL('echo-server.js', import.meta.url));

/**
 * What every agent does, be it a CLI or an ACP server. A subject has the `agent`, its `cli` from the harness, the
 * `costUsd` of one answer and its name for an `mcpTool`. Its other fields are for where it differs from the rest.
 */
export function testTurns(subject) {
  const { cli, costUsd } = subject;

  test('answers, and continues the session with the usage of that turn alone', async () => {
    const answer = 'Two lines,\nü 😀 and a usage limit that is only mentioned.';
    const { run, requests } = await setUp(subject, ({ text }) => (text.includes('SECOND') ? 'Again.' : answer));

    const first = await run({ prompt: 'FIRST', system: 'OLD-RULE' });
    expect(first).toMatchObject({ text: answer, usage: TOKENS, session: expect.any(String) });

    const session = { id: first.session, usage: first.usage };
    const second = await run({ prompt: 'SECOND', system: 'NEW-RULE', session });
    expect(second).toMatchObject({ text: 'Again.', usage: TOKENS });
    const costs = [first, second].map(({ usage }) => usage.costUsd && Math.round(usage.costUsd / costUsd));
    // A server may also have paid for a title.
    if (costUsd && requests.length > 2) expect(costs[0] + costs[1]).toBeLessThanOrEqual(requests.length);
    else expect(costs).toEqual(costUsd ? [1, 1] : [null, null]);
    const { text } = requests.findLast((request) => request.tools.length > 0);
    expect(text).toMatch(/FIRST.*Two lines.*SECOND/s);
    expect(text).toContain('NEW-RULE');
  });

  test('answers a schema with JSON text, in one request', async () => {
    const { run, requests } = await setUp(subject, () => '{"count":3}');
    const schema = { type: 'object', properties: { count: { type: 'number' } }, required: ['count'] };
    expect((await run({ schema })).text).toBe('{"count":3}');
    expect(requests.filter((request) => request.tools.length > 0)).toHaveLength(1);
  });

  test('edits a file, shows that, and gives only the last message', async () => {
    const { run, cwd } = await setUp(subject, (request) => calling(cli.write(join(cwd, 'new.txt'), 'hello'))(request));
    const { text, events } = await run();
    expect(text).toBe('Done.');
    expect(readFileSync(join(cwd, 'new.txt'), 'utf8').trim()).toBe('hello');
    expect(events).toContainEqual({ type: 'activity', text: expect.stringContaining('new.txt') });
    expect(events.filter((event) => event.type === 'denied')).toEqual([]);
  });

  test('takes a system prompt and skills, and a prompt that looks like a command', async () => {
    const { run, sent } = await setUp(subject, () => 'Done.');
    const skills = [{ name: 'tidy', dir: temporaryDir({ 'SKILL.md': skill('tidy', 'SKILL-TEXT') }) }];
    await run({ system: 'SYSTEM-TEXT {env:HOME} ${x}', skills });
    expect(sent()).toContain('SYSTEM-TEXT {env:HOME} ${x}');
    expect(sent()).toContain('SKILL-TEXT');
    expect((await run({ prompt: '/clear PROMPT-TEXT' })).text).toBe('Done.');
    expect(sent()).toContain('/clear PROMPT-TEXT');
  });

  test('calls the tools of MCP servers, on stdio and over HTTP', async () => {
    const calls = ['echo', 'remote'].map((name) => ({ tool: subject.mcpTool.replace('echo', name), input: {} }));
    const { run, requests } = await setUp(subject, calling(...calls));
    const echo = { command: process.execPath, args: [ECHO_SERVER], env: { ECHO_WORD: 'marmot' } };
    const remote = { url: await serveEcho(), headers: { 'x-word': 'ibex' } };
    await run({ mcp: { echo, remote } });
    expect(requests.flatMap((request) => request.toolResults).join()).toMatch(/word is marmot.*word is ibex/s);
  });

  test('passes on a huge prompt and system prompt whole', async () => {
    const { run, sent } = await setUp(subject, () => 'Done.');
    for (const field of ['prompt', 'system']) {
      const text = hugeText(subject.maxPromptLength ? subject.maxPromptLength - 100 : 2 * 2 ** 20);
      await run({ [field]: text, model: subject.largeModel });
      expect(sent().includes(text)).toBe(true);
    }
  });

  if (subject.tooLong)
    test('calls a prompt that is too long an overflow', async () => {
      const { run } = await setUp(subject, () => 'Done.');
      await expect(run({ prompt: hugeText(subject.tooLong) })).rejects.toMatchObject({
        code: 'AGENT_CONTEXT_OVERFLOW',
      });
    });

  test.for([
    [401, 'AGENT_AUTH'],
    [429, 'AGENT_RATE_LIMIT'],
    [500, 'AGENT_TRANSIENT'],
  ])('reports a %i as %s after few requests', async ([status, code]) => {
    const { run, requests } = await setUp(subject, () => ({ status, message: subject.errorMessages?.[status] }));
    await expect(run()).rejects.toMatchObject({ code });
    expect(requests.filter((request) => request.tools.length > 0).length).toBeLessThanOrEqual(subject.maxRequests ?? 3);
  });

  test('leaves no process when it is cancelled in a shell command', async () => {
    const { start, cwd } = await setUp(subject, calling(cli.shell('touch started; sleep 300')));
    const cancel = new AbortController();
    const { reply } = start({ sandbox: 'none' }, { signal: cancel.signal });
    await vi.waitUntil(() => existsSync(join(cwd, 'started')), PATIENCE);
    cancel.abort(new Error('Cancelled'));
    await expect(reply).rejects.toThrow('Cancelled');
    expect(processesIn(cwd)).toEqual([]);
  });

  test('continues its session after SIGKILL', async () => {
    let isWaiting = false;
    const { start, run, requests, cwd, env, stateDir } = await setUp(subject, ({ text, tools, toolResults }) => {
      if (tools.length === 0 || text.includes('GO-ON')) return 'Finished.';
      if (toolResults.length === 0) return cli.write(join(cwd, 'half.txt'), 'half');
      isWaiting = true;
      return silence();
    });
    const killed = start({ prompt: 'THE-TASK' });
    // Agents save a moment after they send.
    const isSaved = () => holdsTranscript([env.HOME, stateDir], 'THE-TASK', 'half.txt');
    await vi.waitUntil(() => isWaiting && killed.session && isSaved(), PATIENCE);
    spawnSync('sh', ['-c', `kill -KILL ${processesIn(cwd).join(' ')}`]);
    await expect(killed.reply).rejects.toThrow();

    const { text } = await run({ prompt: 'GO-ON', session: { id: killed.session, usage: killed.usage } });
    expect(text).toBe('Finished.');
    expect(requests.findLast((request) => request.tools.length > 0).text).toMatch(/THE-TASK.*GO-ON/s);
  });

  test('says when the session is gone, and asks the model nothing', async () => {
    const { run, requests } = await setUp(subject, () => 'Done.');
    const session = { id: subject.lostSession ?? randomUUID(), usage: NO_USAGE };
    await expect(run({ session })).rejects.toMatchObject({ code: 'AGENT_SESSION_LOST' });
    expect(requests).toEqual([]);
  });
}

function hugeText(length) {
  const line = () => `${randomUUID()} "é" $HOME \\n `.padEnd(98, 'word ');
  return Array.from({ length: Math.floor(length / 100) }, () => `${line()}.`).join('\n');
}

/** Whether one file has both texts. Logs and Copilot's search index do not count: no session is loaded from them. */
function holdsTranscript(dirs, first, second) {
  const search = `grep -rlZ ${first} --exclude='*.log' --exclude='session-store.db*' "$@" | xargs -0 grep -q ${second}`;
  return spawnSync('sh', ['-c', search, 'sh', ...dirs]).status === 0;
}

/** Only what the test started can be working in its temporary folder. */
function processesIn(dir) {
  const isIn = (pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === dir;
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').map(Number).filter(isIn);
}
