import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { agent, CairnError, conversation } from '../../src/index.ts';
import { createHarness, hang } from '../support/harness.js';
import { until } from '../support/project.js';

const Count = z.object({ items: z.array(z.object({ count: z.int() })) });
const inTurn =
  (...answers) =>
  () =>
    answers.shift();

describe('structured output', () => {
  test('a wrong type is sent back to the same session with its path', async () => {
    const h = await createHarness({
      answer: inTurn('{"items":[{"count":"3"}]}', 'Sorry:\n```json\n{"items":[{"count":3}]}\n```'),
    });
    expect((await h.run(() => agent('count', { schema: Count }))).output).toEqual({ items: [{ count: 3 }] });
    expect(h.turns[1]).toMatchObject({
      sessionId: h.turns[0].sessionId,
      prompt: expect.stringContaining('items[0].count: expected'),
    });
  });

  test('a bad escape is named as such, all attempts are kept, and it fails in the end', async () => {
    const h = await createHarness({ answer: () => String.raw`{"path":"C:\dir"}` });
    const summary = await h.run(() => agent('where', { label: 'where', schema: z.object({ path: z.string() }) }));
    expect(summary).toMatchObject({ status: 'failed', error: { code: 'INVALID_OUTPUT' } });
    expect(h.turns[1].prompt).toMatch(/escape.*column \d+|column \d+.*escape/s);
    expect((await h.sdk.show('r', { step: 'where' })).failedAttempts).toHaveLength(4);
  });

  test('an agent with no sessions gets the task and its answer again', async () => {
    const script = `let text = ''; process.stdin.on('data', (d) => (text += d)).on('end', () => console.log(/the task.*first try.*could not be used/s.test(text) ? 7 : 'first try'));`;
    const h = await createHarness({ files: { 'agent.js': script } });
    expect(
      (await h.run(() => agent('the task', { using: 'command:node agent.js', schema: { type: 'integer' } }))).output,
    ).toBe(7);
  });

  test('transforms and defaults apply the first time and on replay', async () => {
    const h = await createHarness({ answer: () => '{"at":"2020-01-01"}' });
    const flow = async () => [
      (
        await agent('when', { schema: z.object({ at: z.string().transform((text) => new Date(text)) }) })
      ).at.getUTCFullYear(),
      (await agent('when', { schema: { type: 'object', properties: { tries: { default: 1 } } } })).tries,
    ];
    expect((await h.run(flow)).output).toEqual([2020, 1]);
    expect(await h.run(flow)).toMatchObject({ output: [2020, 1], counts: { ran: 0 } });
  });

  test('the mock gives answers that fit, and has no cost', async () => {
    const h = await createHarness();
    const summary = await h.run(() => agent('count', { schema: Count, using: 'claude' }), { mock: true });
    expect(Count.parse(summary.output).items).not.toEqual([]);
    expect(summary).toMatchObject({ simulated: true, usage: { costUsd: null } });
  });
});

describe('a call that was cut off', () => {
  async function cutOff() {
    const h = await createHarness({ answer: (_turn, context) => hang(context) });
    const first = h.run(() => agent('the task'));
    await until(() => h.turns.length === 1);
    await h.reopen();
    await first;
    return h;
  }

  test('continues its own session', async () => {
    const h = await cutOff();
    h.answer = () => 'done';
    expect((await h.run(() => agent('the task'))).output).toBe('done');
    expect(h.turns[1]).toMatchObject({
      session: { id: 'session-1' },
      prompt: expect.stringMatching(/interrupted.*the task/s),
    });
  });

  test.each([false, true])('says a long task again only if its CLI saves late: %s', async (savesLate) => {
    const task = 'a long task '.repeat(2000);
    const prompts = [];
    const adapter = {
      name: 'own',
      keepsSessions: true,
      savesLate,
      async turn({ prompt }, context) {
        context.report({ type: 'session', id: 'one' });
        context.report({ type: 'activity', text: 'working' });
        return prompts.push(prompt) === 1 ? hang(context) : { text: 'done' };
      },
    };
    const h = await createHarness({ config: { agents: { own: { adapter } } } });
    const flow = () => agent(task, { using: 'own' });
    const first = h.run(flow);
    await until(() => h.events.some(({ checkpoint }) => checkpoint?.begun));
    await h.reopen();
    await first;
    expect((await h.run(flow)).output).toBe('done');
    expect(prompts[1].includes(task)).toBe(savesLate);
  });

  test('starts over if the session is gone', async () => {
    const h = await cutOff();
    h.answer = ({ session, prompt }) =>
      session ? Promise.reject(new CairnError('AGENT_SESSION_LOST', 'gone')) : prompt;
    expect((await h.run(() => agent('the task'))).output).toBe('the task');
  });

  test('starts over on another agent', async () => {
    const h = await cutOff();
    h.answer = ({ session, prompt }) => `${prompt} ${session}`;
    expect((await h.run(() => agent('the task'), { agent: 'spare' })).output).toBe('the task undefined');
  });
});

describe('a conversation', () => {
  const talk =
    (...prompts) =>
    () => {
      const chat = conversation();
      return Promise.all(prompts.map((prompt) => chat.send(prompt)));
    };

  test('stays in one session, also across processes', async () => {
    const h = await createHarness();
    await h.run(talk('one', 'two'));
    await h.reopen();
    await h.run(talk('one', 'two', 'three'));
    expect(h.turns.map(({ sessionId, prompt }) => `${sessionId} ${prompt}`)).toEqual([
      'session-1 one',
      'session-1 two',
      'session-1 three',
    ]);
  });

  test('after an edit, asks the later turns again and never shows the old one', async () => {
    const h = await createHarness({ answer: () => 'ok' });
    await h.run(talk('one', 'old', 'three'));
    h.takePrompts();
    await h.run(talk('one', 'new', 'three'));
    expect(h.turns).toMatchObject([
      { session: undefined, prompt: expect.stringMatching(/<user>\none\n.*ok.*new$/s) },
      { session: { id: 'session-2' }, prompt: 'three' },
    ]);
  });

  test('tells the agent what its session has used, for CLIs that report running totals', async () => {
    const usage = { inputTokens: 10, outputTokens: 1, costUsd: 0.5 };
    const h = await createHarness({ answer: (_turn, { report }) => report({ type: 'usage', usage }) ?? 'ok' });
    expect((await h.run(talk('one', 'two', 'three'))).usage).toEqual({
      inputTokens: 30,
      outputTokens: 3,
      costUsd: 1.5,
    });
    expect(h.turns[2].session.usage.costUsd).toBe(1);
  });
});

describe('settings', () => {
  test('an alias gives each agent its own model, and one that means nothing to it gives its default', async () => {
    const h = await createHarness({ config: { models: { fast: { scripted: 'small' }, best: 'large' } } });
    await h.run(
      async () => {
        for (const options of [
          { model: 'fast' },
          { model: 'fast', using: 'spare' },
          { model: 'best' },
          { model: 'opus' },
          {},
          { using: 'spare' },
        ])
          await agent('hi', options);
      },
      { model: 'usual' },
    );
    expect(h.turns.map(({ model }) => model)).toEqual(['small', undefined, 'large', undefined, 'usual', undefined]);
    expect(h.notices()).toContainEqual(expect.stringContaining('no model for the alias "opus"'));
  });

  test('a custom agent brings its command, model and variables', async () => {
    const reviewer = { using: `command:sh -c 'echo $CAIRN_MODEL $STYLE'`, model: 'large', env: { STYLE: 'terse' } };
    const h = await createHarness({ config: { agents: { reviewer } } });
    expect((await h.run(() => agent('hi', { using: 'reviewer' }))).output).toBe('large terse');
  });

  test('denied tool calls are on the record', async () => {
    const h = await createHarness({
      answer: (_turn, { report }) => report({ type: 'denied', tool: 'Bash', input: 'rm -r .' }) ?? 'ok',
    });
    await h.run(() => agent('hi'));
    expect((await h.steps())[0].denied).toEqual([{ tool: 'Bash', input: 'rm -r .' }]);
  });

  test("an agent's processes cannot start a run of their own", async () => {
    const h = await createHarness();
    await h.run(() => agent('hi'));
    const inner = await createHarness({ env: h.turns[0].env });
    await expect(inner.run(() => agent('more'))).rejects.toMatchObject({ code: 'NESTED_RUN' });
  });
});
