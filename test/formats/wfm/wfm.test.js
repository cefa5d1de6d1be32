import { hash } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { envelope, withGraph } from '../graph/support.js';

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const withWfm = (steps, { top, ...options } = {}) =>
  withGraph({ key: 'job', title: 'The job', steps, ...top }, { file: 'job.json', ...options });
const task = (key, taskSpec, more) => ({ key, kind: 'task', taskSpec, ...more });
const mock = (key, mockResult, more) => task(key, { adapterKey: 'mock', payload: { mockResult } }, more);
const worker = (payload, init) => ({ init, payload: { command: 'node', args: [fixture('worker.mjs')], ...payload } });
const jsonLines = (h, file = 'calls.jsonl') => h.lines(file).map((line) => JSON.parse(line));

describe('order and routing', () => {
  test('steps run one at a time, each after what it depends on', async () => {
    const h = await withWfm([
      mock('c', 'x', { dependsOn: ['b', 'a 1'] }),
      mock('d'),
      mock('a 1'),
      { key: 'b', kind: 'system' },
    ]);
    const { output, simulated } = await h.start({ input: { ticket: 7 }, arguments: ['--objective', 'Ship'] });
    expect(await h.labels()).toEqual(['b', 'a 1', 'c', 'd']);
    expect(simulated).toBe(true);
    expect(output).toMatchObject({
      ticket: 7,
      c: { stepKey: 'c', attempt: 1, adapter: 'mock', objective: 'Ship :: c', mockResult: 'x' },
    });
  });

  test.each([
    ['FAIL', 'a b c', 'QA_FAILED'],
    ['retry', 'a b c c', 'LOOP_LIMIT'],
    ['rollback', `a${' b c'.repeat(6)}`, 'LOOP_LIMIT'],
    ['restart', ' a b c'.repeat(6).trim(), 'LOOP_LIMIT'],
  ])('the mock result %s', async (result, order, code) => {
    const steps = [
      mock('a'),
      mock('b'),
      mock('c', result, { dependsOn: ['a'], retryPolicy: {}, validation: { mode: 'human' } }),
      mock('d'),
    ];
    const h = await withWfm(steps, { top: { defaultRetryPolicy: { maxAttempts: 2 } } });
    expect(await h.start()).toMatchObject({ status: 'failed', error: { code } });
    expect((await h.labels()).join(' ')).toBe(order);
  });

  test('the first step cannot roll back', async () => {
    const h = await withWfm([mock('a', 'rollback')]);
    expect((await h.start()).error.message).toContain('cannot roll back before the first step');
  });

  test('a yield waits even with --auto-confirm-all', async () => {
    const h = await withWfm([mock('a', 'yield', { validation: { mode: 'none' } }), mock('b')]);
    expect((await h.start({ autoConfirmAll: true })).status).toBe('waiting');
    expect((await h.settle('approve')).status).toBe('succeeded');
  });

  test('`timeoutSec` is honoured', async () => {
    const h = await withWfm([task('a', { adapterKey: 'mock', payload: { delayMs: 30_000 } }, { timeoutSec: 0.02 })]);
    expect((await h.start()).error.code).toBe('TIMEOUT');
  });
});

describe('gates', () => {
  const human = { mode: 'human', required: true, autoConfirm: false };
  const approval = (approvalSpec, validation) => ({ key: 'g', kind: 'approval', approvalSpec, validation });
  test.each([
    ['an approval with no validation of its own', approval({ validation: human }), [], 'waiting'],
    [
      'one with the default written out',
      approval({}, { mode: 'none', required: false, autoConfirm: true }),
      [],
      'waiting',
    ],
    ['autoApprove', approval({ autoApprove: true }, human), [], 'waiting'],
    ['autoApprove in mode none', approval({ autoApprove: true, validation: { mode: 'none' } }), [], 'succeeded'],
    ['autoConfirm', approval({ validation: { ...human, autoConfirm: true } }), [], 'succeeded'],
    ["the step's autoConfirm first", approval({ validation: { autoConfirm: true } }, human), [], 'waiting'],
    [
      'a mode that is not required',
      mock('g', '', { validation: { mode: 'external', required: false } }),
      [],
      'waiting',
    ],
    ['--confirm by key', approval({}), ['x,g'], 'succeeded'],
    ['--confirm by mode', mock('g', '', { validation: { mode: 'external' } }), ['g:external'], 'succeeded'],
    [
      '--confirm by another mode',
      approval({ validation: human }, { mode: 'external', required: true }),
      ['g:external'],
      'waiting',
    ],
  ])('%s', async (_name, step, confirm, status) => {
    const h = await withWfm([step]);
    expect((await h.start({ confirm })).status).toBe(status);
  });

  test('a gate shows the work, and a no ends the run', async () => {
    const h = await withWfm([mock('a'), approval({}), mock('b')]);
    expect((await h.start()).waits).toMatchObject([{ label: 'g', proposal: { outputs: { a: { stepKey: 'a' } } } }]);
    expect((await h.settle('reject')).error.code).toBe('REJECTED');
    expect(await h.labels()).toEqual(['a', 'g']);
  });
});

describe('programs', () => {
  test('a program gets the envelope, the arguments and the skills, and text stays text', async () => {
    const init = {
      model: 'm',
      systemPrompts: ['Be ${{ brief }}'],
      skills: ['own', 'filed', 'near', 'far', 'gone', '../up'],
      mcps: ['mcp://x'],
      context: { a: null },
    };
    const skills = {
      own: { content: 'Own', contentSha256: hash('sha256', 'Own') },
      filed: { source: './skills/f/SKILL.md' },
      gone: { source: 'skills/no/SKILL.md' },
    };
    const files = {
      'skills/f/SKILL.md': 'Filed',
      'skills/near/SKILL.md': 'Near',
      'skills/gone/SKILL.md': 'Hidden',
      'up/SKILL.md': 'Up',
    };
    const steps = [
      mock('a'),
      mock('b'),
      task('c', worker({ runDir: 'kept' }, init), { objective: 'Say ${{ env.HOME }}', dependsOn: ['a'] }),
    ];
    const h = await withWfm(steps, { files, top: { skills, objectives: ['Be right'] } });
    h.write(`${h.home}/.workflow-manager/skills/far/SKILL.md`, 'Far');
    h.write('kept/output.json', envelope('FAILED'));

    expect((await h.start({ input: { ticket: 7 } })).output.c).toMatchObject({
      stepKey: 'c',
      adapter: 'pi-agent',
      response: 'did c',
    });
    const [{ input, args, skills: read }] = jsonLines(h);
    expect(input).toMatchObject({
      input_envelope: {
        global_context: {
          workflow_id: 'r',
          primary_objective: 'The job',
          workflow_objectives: ['Be right'],
          global_state: { ticket: 7, a: {}, b: {} },
        },
        step_context: { step_id: 'c', step_objective: 'Say ${{ env.HOME }}', assigned_node_type: 'AGENT' },
        priming_configuration: { mcp_endpoints: ['mcp://x'], context: { a: null }, adapter: 'pi-agent', model: 'm' },
      },
      workflow: { key: 'job' },
      run: { attempt: 1, runDir: h.path('kept') },
    });
    expect(Object.keys(input.input_envelope.step_context.previous_output)).toEqual(['a']);
    expect(input.resolved_skills.map(({ origin }) => origin)).toEqual([
      'embedded',
      'source',
      'project-local',
      'user-global',
    ]);
    expect(read).toEqual(['Own', 'Filed', 'Near', 'Far']);
    expect(args.slice(0, 6)).toEqual([
      '--print',
      '--no-session',
      '--model',
      'm',
      '--append-system-prompt',
      'Be ${{ brief }}',
    ]);
    expect(args.at(-1)).toBe(h.read('kept/prompt.txt'));
  });

  test.each([
    [{ write: {} }, 'succeeded'],
    [{ write: {}, exit: 1 }, 'failed'],
    [{ write: 'not JSON' }, 'failed'],
    [{ write: { execution_status: 'FINE' } }, 'failed'],
    [{ write: envelope('SUCCESS', 'RESTART_ALL') }, 'succeeded'],
    [{ write: envelope('QA_REJECTED', 'PROCEED') }, 'failed'],
    [{ hang: true }, 'failed'],
  ])('%j: %s, with no second try', async (entry, status) => {
    const h = await withWfm([
      task('a', worker({ script: [entry], timeoutMs: entry.hang && 300 }), { retryPolicy: { maxAttempts: 3 } }),
    ]);
    expect((await h.start()).status).toBe(status);
    expect(await h.steps()).toMatchObject([{ status, attempts: 1 }]);
  });

  test('a rollback carries its reason, and counts attempts as wfm does', async () => {
    const script = [
      { write: envelope('QA_REJECTED', 'ROLLBACK_PREVIOUS', 'Wrong file') },
      { write: envelope('SUCCESS', 'PROCEED', '', { n: 1 }) },
    ];
    const h = await withWfm([
      mock('z'),
      task('a', worker({}, { stateFrom: 'none' })),
      task('b', worker({ script }, { stateFrom: ['z'] })),
    ]);
    expect((await h.start()).output.b).toEqual({ stepKey: 'b', attempt: 2, adapter: 'pi-agent', n: 1 });
    const calls = jsonLines(h);
    const seen = ({ input }) =>
      [input.step.key, input.run.attempt, ...Object.keys(input.input_envelope.global_context.global_state)].join();
    expect(calls.map(seen)).toEqual(['a,1', 'b,1,z', 'a,1', 'b,2,z']);
    expect(calls[2].args.at(-1)).toContain('Wrong file');
    expect(calls[2].input.input_envelope.step_context.feedback_reason).toContain('Wrong file');
  });

  test('a validator sees the output, and no flag skips it', async () => {
    const agent = {
      adapterKey: 'pi-agent',
      criteria: 'Has tests',
      ...worker({ script: [{ write: envelope('SUCCESS', 'RETRY_CURRENT', 'None') }] }),
    };
    const h = await withWfm([mock('a', '', { validation: { mode: 'agent', agent }, retryPolicy: { maxAttempts: 2 } })]);
    expect((await h.start({ autoConfirmAll: true })).output.a.attempt).toBe(2);
    expect(jsonLines(h)[0].input.input_envelope.step_context).toMatchObject({
      step_objective: expect.stringContaining('Has tests'),
      previous_output: { a: { attempt: 1 } },
    });
  });

  test.each([
    [{ command: 'absent' }, 'COMMAND_NOT_FOUND'],
    [{ requiredEnv: ['ABSENT'] }, 'MISSING_VARIABLE'],
  ])('%j stops the run before its first step, unless it is mocked', async (payload, code) => {
    const h = await withWfm([mock('a'), task('b', worker(payload))]);
    expect(await h.start()).toMatchObject({ error: { code }, counts: { ran: 0 } });
    expect((await h.start({ id: 'mocked', mock: true })).status).toBe('succeeded');
    expect(h.exists('calls.jsonl')).toBe(false);
  });

  test('a command from the environment holds when another shell approves', async () => {
    const steps = [{ key: 'g', kind: 'approval', approvalSpec: {} }, task('a', worker({ command: null }))];
    const h = await withWfm(steps, { env: { WFM_PI_AGENT_COMMAND: 'node' } });
    await h.start();
    delete h.env.WFM_PI_AGENT_COMMAND;
    await h.reopen();
    expect((await h.settle('approve')).output.a.response).toBe('did a');
  });
});

describe('agents', () => {
  const acp = (payload, init) => ({
    adapterKey: 'acp',
    init,
    payload: { useRealAdapter: true, acpCommand: 'node', acpArgs: [fixture('acp-agent.mjs')], ...payload },
  });

  test('an ACP agent works beside the file, with its priming and only the answers of earlier steps', async () => {
    const init = {
      systemPrompts: ['Be kind'],
      skills: ['own', 'absent'],
      mcps: ['mcp://x', 'http://127.0.0.1:1/mcp'],
      context: 'Monday',
    };
    const steps = [
      task('a', acp({ prompt: 'Only this' })),
      task('b', acp({ acpAuthMethod: 'key' }, init), { objective: 'Go on', dependsOn: ['a'] }),
    ];
    const h = await withWfm(steps, { file: 'flows/job.json', top: { skills: { own: { content: 'Own skill' } } } });
    expect((await h.start({ input: { feature: 'dark mode' } })).output.b).toMatchObject({
      adapter: 'acp',
      output: 'allow_once,allow_once',
    });
    const sent = (method) =>
      jsonLines(h, 'flows/acp.jsonl')
        .filter((message) => message.method === method)
        .map(({ params }) => params);
    const [first, second] = sent('session/prompt').map(({ prompt }) => prompt[0].text);
    expect(first).toBe('Only this');
    for (const part of ['Be kind', 'Own skill', 'absent', 'feature: dark mode', 'Go on', 'allow_once', 'Monday'])
      expect(second).toContain(part);
    expect(second).not.toContain('Only this');
    expect(sent('authenticate')).toEqual([{ methodId: 'key' }]);
    expect(sent('session/new')[1]).toMatchObject({
      cwd: h.path('flows'),
      mcpServers: [{ type: 'http', url: init.mcps[1] }],
    });
  });

  test.each([
    ['deny', 'reject_once,reject_once'],
    ['reads-only', 'allow_once,reject_once'],
  ])('acpPermissions: %s', async (acpPermissions, output) => {
    const h = await withWfm([task('a', acp({ acpPermissions }))]);
    expect((await h.start()).output.a.output).toBe(output);
  });

  test('a refusal is tried again', async () => {
    const h = await withWfm([
      task('a', acp({ acpArgs: [fixture('acp-agent.mjs'), 'refuse'] }), { retryPolicy: { maxAttempts: 2 } }),
    ]);
    expect((await h.start()).output.a.attempt).toBe(2);
  });

  test('pi answers with a text, or ends it with an envelope', async () => {
    const answers = [
      'plain',
      `Hm.\n\`\`\`json\n${JSON.stringify(envelope('QA_REJECTED', 'RETRY_CURRENT'))}\n\`\`\``,
      JSON.stringify(envelope('SUCCESS', 'PROCEED', '', { n: 1 })),
    ];
    const config = { agents: { pi: { adapter: { name: 'pi', turn: async () => ({ text: answers.shift() }) } } } };
    const h = await withWfm([task('a', {}), task('b', {}, { retryPolicy: { maxAttempts: 2 } })], { config });
    expect((await h.start()).output).toMatchObject({ a: { response: 'plain' }, b: { n: 1, attempt: 2 } });
  });

  test('each adapter has its agent, and one that is not real says so', async () => {
    const real = (adapterKey, payload) =>
      task(adapterKey, { adapterKey, payload: { useRealAdapter: true, ...payload } });
    const h = await withWfm([
      real('claude-code', { acpPermissions: 'reads-only' }),
      real('opencode', { legacyExecutor: true }),
      real('kimi'),
      real('acp', { acpAgent: 'gemini' }),
      task('x', { adapterKey: 'codex' }),
    ]);
    const { yaml, problems } = await h.sdk.convert('job.json');
    expect(load(yaml).steps).toMatchObject([
      { using: 'claude', sandbox: 'readonly' },
      { using: 'opencode' },
      { using: 'acp:kimi acp' },
      { using: 'gemini' },
      { simulated: true },
    ]);
    expect(problems).toMatchObject([{ severity: 'warning', message: expect.stringContaining('"x" is simulated') }]);
  });
});

describe('the file', () => {
  test('all that wfm refuses is listed at once, and what it ignores is warned of', async () => {
    const h = await withGraph(
      `---
key: job
skills:
  up: { source: skills/../../SKILL.md }
  sum: { content: a, contentSha256: ${'0'.repeat(63)}f }
steps:
  - key: 1
    kind: chore
  - key: a
    kind: task
    dependsOn: [b, c]
    validaton: { mode: human }
  - key: b
    kind: approval
    dependsOn: [a]
    approvalSpec: { validation: { mode: agent } }
  - key: b
    kind: task
    taskSpec: { adapterKey: claude, payload: { useRealAdaptor: true } }
---`,
      { file: 'job.md' },
    );
    expect(await h.problems()).toMatchInlineSnapshot(`
      [
        "job.md:2:1 \`title\` is missing.",
        "job.md:4:17 It must be a path such as skills/NAME/SKILL.md, with no .. or backslash.",
        "job.md:5:37 It is not the SHA-256 of \`content\`.",
        "job.md:7:10 \`key\` must be a text, but is 1.",
        "job.md:8:11 \`kind\` must be "task" or "approval" or "system", but is "chore".",
        "job.md:9:5 A task needs a \`taskSpec\`. \`{}\` is enough.",
        "job.md:11:20 There is no step "c". Did you mean "1"?",
        "job.md:12:5 Unknown key "validaton". Did you mean "validation"? It is ignored.",
        "job.md:15:16 These steps wait for each other in a cycle: b -> a -> b.",
        "job.md:16:41 An agent cannot release an approval. Use human or external.",
        "job.md:17:10 There is a step "b" already.",
        "job.md:19:29 \`taskSpec.adapterKey\` must be "pi-agent" or "mock" or "acp" or "claude-code" or "opencode" or "codex" or "kimi", but is "claude".",
        "job.md:19:48 No adapter reads "useRealAdaptor". Did you mean "useRealAdapter"? It is ignored.",
      ]
    `);
  });

  test('input that does not fit only warns', async () => {
    const inputSchema = { required: ['feature'], properties: { size: { type: 'integer' }, odd: { type: 'whatever' } } };
    const h = await withWfm([mock('a', '', { timeoutSec: null })], { top: { inputSchema } });
    expect((await h.start({ input: { size: 'big', more: 1 } })).output).toMatchObject({ size: 'big', more: 1 });
    expect(h.notices().join('\n')).toMatch(/does not fit its schema.*feature/);
  });

  test('converted, it is the same run', async () => {
    const steps = [
      task('a', worker({}, { systemPrompts: ['${{ x'] })),
      { key: 'g', kind: 'approval', approvalSpec: {} },
      mock('"b"', '', { dependsOn: ['a'] }),
    ];
    const h = await withWfm(steps);
    const { output } = await h.start({ confirm: ['g:human'] });
    expect(await h.sdk.convert('job.json', { output: 'job.yaml' })).toMatchObject({ format: 'wfm' });
    expect(await h.sdk.validate('job.yaml')).toMatchObject({ format: 'cairn', problems: [] });
    expect(await h.sdk.run('job.yaml', { id: 'r' })).toMatchObject({ output, counts: { ran: 0, reused: 3 } });
  });
});
