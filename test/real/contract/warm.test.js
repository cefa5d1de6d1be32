import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { agent, conversation } from '../../../src/index.ts';
import { until } from '../../support/project.js';
import { clis } from '../harness/clis.js';
import { startModel, TOKENS } from '../harness/model.js';
import { openProject } from '../sandbox/setup.js';

/** The sandbox's /tmp lasts as long as its process, so this counts the commands that one process has run. */
const COUNT = 'echo >> /tmp/count; echo COUNT-$(wc -l < /tmp/count)';
const LONG_ANSWER = Array.from({ length: 2000 }, () => randomUUID()).join(' ');

const isRunning = (command) => execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' }).split('\n').includes(command);
const wordOf = ({ text }) => text.match(/WORD-\w+/g).at(-1);

describe.each(['copilot', 'opencode', 'gemini'])('%s', (using) => {
  const cli = clis[using];
  const [left, cancelled] = [1, 2].map((n) => `sleep 600.${process.pid}${n}`);

  test('shares a process between steps, and nothing else', async () => {
    const stay = deferred();
    const commands = {
      'WORD-stay': COUNT,
      'WORD-leave': `setsid ${left} > /dev/null 2>&1 & sleep 0.5; ${COUNT}`,
      'WORD-cancel': cancelled,
    };
    const model = await startModel(async (request) => {
      const word = wordOf(request);
      if (word === 'WORD-stay') await stay.promise;
      if (!commands[word]) return word === 'WORD-first' ? LONG_ANSWER : word;
      return request.toolResults.length > 0 ? /COUNT-\d/.exec(request.toolResults[0])[0] : cli.shell(commands[word]);
    });
    const p = await openProject({ env: cli.env(model.url) });

    const summary = await p.run(async () => {
      const talk = conversation({ using });
      const first = await talk.send('WORD-first');
      const staying = agent('WORD-stay', { using });
      const leaving = await agent('WORD-leave', { using });
      const isLeft = isRunning(left);
      const second = await talk.send('WORD-second');

      const cancel = new AbortController();
      void until(() => isRunning(cancelled)).then(() => cancel.abort());
      const code = await agent('WORD-cancel', { using, signal: cancel.signal }).catch((error) => error.code);
      const isCancelled = !isRunning(cancelled);
      stay.resolve();
      // With skills it has a process of its own, and must find the same conversation.
      p.write('tidy/SKILL.md', '---\nname: tidy\ndescription: Tidy\n---\nTidy up.');
      const third = await talk.send('WORD-third', { skills: ['./tidy'] });
      return { first, leaving, isLeft, second, code, isCancelled, third, staying: await staying };
    });

    expect(summary.error).toBeNull();
    expect(summary.output).toEqual({
      ...{ first: LONG_ANSWER, second: 'WORD-second', third: 'WORD-third' },
      ...{ leaving: 'COUNT-1', isLeft: false, code: 'ABORTED', isCancelled: true, staying: 'COUNT-2' },
    });
    const conversations = model.requests.map(({ text }) =>
      [...new Set(text.match(/WORD-\w+/g))].join().replaceAll('WORD-', ''),
    );
    expect(new Set(conversations)).toEqual(
      new Set(['first', 'first,second', 'first,second,third', 'stay', 'leave', 'cancel']),
    );
    const steps = (await p.sdk.steps('r')).filter(({ status }) => status === 'succeeded');
    expect(steps.map(({ attempts, usage }) => [attempts, usage.inputTokens / TOKENS.inputTokens])).toEqual(
      [1, 2, 2, 1, 1].map((requests) => [1, requests]),
    );
  });

  // The contract runs them warm.
  test('reports a 429 after few requests from a process of its own', async () => {
    const model = await startModel(() => ({ status: 429, message: 'Rate limit reached for requests' }));
    const p = await openProject({ env: cli.env(model.url), files: { 'cairn.config.json': { warm: false } } });
    const { error } = await p.run(() => agent('Do it.', { using, retries: 0, sandbox: 'none' }));
    expect([error.code, model.requests.length <= 3]).toEqual(['AGENT_RATE_LIMIT', true]);
  });
});

test.for([
  ['gemini', { candidates: [{ content: { role: 'model', parts: [{ text: 'Half an ans' }] } }] }],
  ['opencode', { choices: [{ index: 0, delta: { role: 'assistant', content: 'Half an ans' } }] }],
])('%s does not give a stream that broke off as an answer', async ([using, chunk]) => {
  const model = createServer((request, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    request.resume().on('end', () => response.end(`data: ${JSON.stringify(chunk)}\n\n`));
  });
  await once(model.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => model.close().closeAllConnections());
  const p = await openProject({ env: clis[using].env(`http://127.0.0.1:${model.address().port}`, { maxAttempts: 2 }) });
  const { error } = await p.run(() => agent('Do it.', { using, retries: 0 }));
  expect(error).toMatchObject({ code: 'AGENT_TRANSIENT', message: expect.stringContaining('broke off') });
});

test("OpenCode's port refuses a caller without the password, and its commands are not given it", async () => {
  const seen = {};
  const model = await startModel(async ({ toolResults: [printed] }) => {
    if (!printed) return clis.opencode.shell('echo "PASSWORD=$OPENCODE_SERVER_PASSWORD."; ps -o args= -ww -p $PPID');
    const { status } = await fetch(`http://127.0.0.1:${/--port (\d+)/.exec(printed)[1]}/session`);
    Object.assign(seen, { status, password: /PASSWORD=(.*)\./.exec(printed)[1] });
    return 'Done.';
  });
  const p = await openProject({ env: clis.opencode.env(model.url) });
  const { error } = await p.run(() => agent('Do it.', { using: 'opencode', retries: 0, sandbox: 'none' }));
  expect([error, seen]).toEqual([null, { status: 401, password: '' }]);
});

test("OpenCode counts a subagent's tokens, and outlives its refused requests", async () => {
  const model = await startModel(({ prompt, toolResults }) => {
    if (toolResults.length > 0) return 'Done.';
    if (prompt.includes('WORD-sub')) return ['a', 'b', 'c'].map((name) => clis.opencode.read(`${p.home}/${name}/x`));
    return { tool: 'task', input: { subagent_type: 'general', description: 'Read', prompt: 'WORD-sub' } };
  });
  const p = await openProject({ env: clis.opencode.env(model.url) });
  const { error, usage } = await p.run(() => agent('Do it.', { using: 'opencode', retries: 0, sandbox: 'none' }));
  expect(error).toBeNull();
  expect(usage.inputTokens).toBe(model.requests.length * TOKENS.inputTokens);
});

function deferred() {
  let resolve;
  return { promise: new Promise((given) => (resolve = given)), resolve };
}
