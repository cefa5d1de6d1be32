import { describe, expect, test } from 'vitest';
import { range } from '../../support/harness.js';
import { $, withGraph } from './support.js';

describe('order', () => {
  test('a step follows the one above it, so nothing overtakes a gate', async () => {
    const h = await withGraph({
      steps: [
        { id: 'plan', agent: 'plan' },
        { id: 'review', approve: $('steps.plan.output') },
        { id: 'fix', agent: 'fix' },
        { id: 'aside', agent: 'aside', needs: [] },
      ],
    });
    expect((await h.start()).waits).toMatchObject([{ label: 'review', proposal: 're: plan' }]);
    expect(h.takePrompts().sort()).toEqual(['aside', 'plan']);
    expect(await h.settle('approve')).toMatchObject({ status: 'succeeded' });
    expect(h.takePrompts()).toEqual(['fix']);
  });

  test('a step waits for those that it reads, and `earlier` holds only what it follows', async () => {
    const h = await withGraph({
      steps: [
        { id: 'sum', needs: [], value: [$('steps.slow-one.output'), $('earlier')] },
        { id: 'other', needs: [], value: 0 },
        { id: 'slow-one', needs: [], value: 1, delay: '30ms' },
      ],
      outputs: $('steps.sum.output'),
    });
    expect((await h.start()).output).toEqual([1, { 'slow-one': 1 }]);
  });

  test('`if` skips only its own step, and the result is that of the last step that ran', async () => {
    const h = await withGraph({
      inputs: { n: 'integer' },
      steps: [
        { id: 'big', if: 'inputs.n + 1 > 10', run: 'echo big' },
        {
          id: 'small',
          if: $('steps.big.status == "skipped"'),
          value: [$('steps.big.output'), $('steps.big.exitCode')],
        },
        { id: 'never', if: false, agent: 'never' },
      ],
    });
    expect(await h.start({ input: { n: 2 } })).toMatchObject({ status: 'succeeded', output: [null, null] });
    expect(await h.labels()).toEqual(['small']);
  });

  test('a condition that is no boolean fails, with its place', async () => {
    const h = await withGraph(
      'steps:\n  - { id: a, value: "false" }\n  - id: b\n    if: steps.a.output\n    value: 1\n',
    );
    const { error } = await h.start();
    expect(error).toMatchObject({ code: 'BAD_EXPRESSION', place: `${h.path('flow.yaml')}:3:5` });
  });

  test('a failed branch fails the run, though the others finish and a gate is open', async () => {
    const h = await withGraph({
      steps: [
        { id: 'bad', run: 'test -f mended' },
        { id: 'after', agent: 'after' },
        { id: 'slow', needs: [], value: 1, delay: '100ms' },
        { id: 'good', agent: 'good' },
        { id: 'gate', approve: 'ok?' },
      ],
    });
    expect(await h.start()).toMatchObject({ status: 'failed', failures: [{ label: 'bad' }], waits: [] });
    expect(h.takePrompts()).toEqual(['good']);
    h.write('mended', '');
    expect(await h.sdk.resume('r', { keepAll: true })).toMatchObject({ status: 'waiting' });
    expect(h.takePrompts()).toEqual(['after']);
  });

  test('`continueOnError` makes the run partial, and `halt` ends it', async () => {
    const h = await withGraph({
      steps: [
        { id: 'a', fail: 'no luck', continueOnError: true },
        { id: 'stop', halt: $('steps.a.status + ": " + steps.a.error') },
        { id: 'b', agent: 'b' },
      ],
    });
    expect(await h.start()).toMatchObject({ status: 'partial', output: 'failed: no luck', failures: [{ label: 'a' }] });
    expect(h.turns).toEqual([]);
  });

  test.each([
    ['the graph', { concurrency: 2, steps: range(6).map((n) => ({ id: `s${n}`, needs: [], agent: `${n}` })) }],
    ['forEach', { steps: [{ id: 'a', forEach: range(6), concurrency: 2, agent: $('item') }] }],
  ])('`concurrency` limits %s', async (_name, graph) => {
    let [now, most] = [0, 0];
    const answer = async () => {
      most = Math.max(most, ++now);
      await new Promise((resolve) => setTimeout(resolve, 40));
      return String(now--);
    };
    const h = await withGraph(graph, { answer });
    expect((await h.start()).counts.ran).toBe(6);
    expect(most).toBe(2);
  });

  test('items that stand in line behind a gate do not keep the run from waiting', async () => {
    const h = await withGraph({ steps: [{ id: 'a', forEach: ['x', 'y'], concurrency: 1, approve: $('item') }] });
    expect((await h.start()).waits).toMatchObject([{ proposal: 'x' }]);
    expect((await h.settle('approve')).waits).toMatchObject([{ proposal: 'y' }]);
  });
});

describe('inputs and values', () => {
  const typed = {
    inputs: { name: 'string', times: { type: 'integer', default: 2 }, note: { type: 'string', required: false } },
    steps: [
      {
        id: 'a',
        value: { all: $('inputs'), text: `${$('inputs.name')}/${$('inputs.times * 2')}/${$('inputs.note')}` },
      },
    ],
  };

  test('inputs have types and defaults', async () => {
    const h = await withGraph(typed);
    await expect(h.start({ input: { times: 'x' } })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
    const { output } = await h.start({ arguments: ['--name', '007'] });
    expect(output).toEqual({ all: { name: '007', times: 2, note: null }, text: '007/4/' });
  });

  test.each([
    [`${$('{"a": {"b": "}}"}}.a.b')}!`, '}}!'],
    [$("'${{'") + ' x }}', '${{ x }}'],
    [$('lines("a\\n\\nb\\n").map(line, line + "!")'), ['a!', 'b!']],
    [$('fromJson("{\\"n\\": 7}").n % 4'), 3],
    [$('{"a": 1}.?b'), null],
    [$('pick(merge({"a": 1, "b": 2}, {"c": "x"}), ["a", "c"])'), { a: 1, c: 'x' }],
    [$('env.USER'), 'tester'],
  ])('%s', async (value, output) => {
    const h = await withGraph({ steps: [{ id: 'a', value }] });
    expect((await h.start()).output).toEqual(output);
  });

  test('an expression reaches nothing of JavaScript', async () => {
    const h = await withGraph({
      steps: [
        { id: 'a', value: {} },
        { id: 'b', value: $('steps.a.output.constructor') },
      ],
    });
    expect((await h.start()).error.message).toContain('No such key: constructor');
  });
});

describe('forEach', () => {
  const graph = (more) => ({
    steps: [{ id: 'each', forEach: ['a', 'b', 'c'], agent: `${$('index')}${$('item')}`, sandbox: 'readonly', ...more }],
  });
  const failB = ({ prompt }) => (prompt === '1b' ? Promise.reject(new Error('no b')) : prompt);

  test('a failed item fails the step once all have run, and a resume runs only that one', async () => {
    const h = await withGraph(graph(), { answer: failB });
    expect((await h.start()).error.message).toContain('1 of 3 items failed');
    expect(h.takePrompts()).toHaveLength(3);
    h.answer = ({ prompt }) => prompt;
    expect((await h.sdk.resume('r')).output).toEqual(['0a', '1b', '2c']);
    expect(h.takePrompts()).toEqual(['1b']);
  });

  test('with `continueOnError` it becomes null', async () => {
    const h = await withGraph(graph({ continueOnError: true }), { answer: failB });
    expect(await h.start()).toMatchObject({ status: 'partial', output: ['0a', null, '2c'] });
  });
});

describe('kinds', () => {
  test('an agent gets the defaults, its prompt from a file, its skills and its servers', async () => {
    const h = await withGraph(
      {
        inputs: { who: { default: 'you' } },
        defaults: { system: 'Be brief.', model: 'm1' },
        mcp: { docs: { command: 'docs-server' } },
        steps: [
          {
            id: 'a',
            agent: { file: 'prompts/a.md' },
            model: 'm2',
            skills: ['tidy'],
            mcp: ['docs'],
            schema: { type: 'integer' },
          },
        ],
      },
      {
        files: { 'prompts/a.md': `\uFEFFHello\r\n${$('inputs.who')}\r\n`, 'skills/tidy/SKILL.md': 'Tidy.' },
        answer: () => '7',
      },
    );
    expect((await h.start()).output).toBe(7);
    expect(h.turns).toMatchObject([
      { system: 'Be brief.', model: 'm2', skills: [{ name: 'tidy' }], mcp: { docs: { command: 'docs-server' } } },
    ]);
    expect(h.turns[0].prompt).toMatch(/^Hello\nyou\n/);
  });

  test('a run that continues by itself keeps the prompt files and children that it started with', async () => {
    const files = { 'p.md': 'old', 'child.json': { steps: [{ id: 'c', agent: 'old child' }] } };
    const h = await withGraph(
      {
        steps: [
          { id: 'g', approve: '?' },
          { id: 'a', agent: { file: 'p.md' } },
          { id: 'b', call: 'child.json' },
        ],
      },
      { files },
    );
    await h.start();
    h.write('p.md', 'new');
    h.edit('child.json', 'old', 'new');
    await h.settle('approve');
    expect(h.takePrompts()).toEqual(['old', 'old child']);
  });

  test('editing one step repeats only what changes, and renaming one repeats nothing', async () => {
    const steps = ['a', 'b', 'c'].map((id) => ({ id, agent: `do ${id}`, sandbox: 'readonly' }));
    const h = await withGraph({ steps });
    await h.start();
    h.takePrompts();
    h.edit('flow.yaml', 'do b', 'do B');
    h.edit('flow.yaml', '"id":"a"', '"id":"first"');
    await h.sdk.resume('r');
    expect(h.takePrompts()).toEqual(['do B']);
  });

  test('a command gives its lines, its exit code, or JSON that fits a schema', async () => {
    const h = await withGraph({
      steps: [
        { id: 'a', run: 'echo one; echo two; exit 3', reject: false },
        { id: 'b', run: ['printf', '%s,', $('steps.a.lines'), $('steps.a.exitCode')] },
        { id: 'c', run: `echo noise; echo '{"n": 1}'`, schema: { properties: { m: { default: 2 } } } },
      ],
      outputs: [$('steps.b.output'), $('steps.c.output')],
    });
    expect((await h.start()).output).toEqual(['one,two,3,', { n: 1, m: 2 }]);
  });

  test('shell text stops at its first failing line', async () => {
    const h = await withGraph({ steps: [{ id: 'a', run: 'false\necho fine' }] });
    expect((await h.start()).error.code).toBe('COMMAND_FAILED');
  });

  test('`retries` and `timeout` hold for each attempt', async () => {
    const h = await withGraph({
      steps: [{ id: 'a', run: 'sleep 30', timeout: '50ms', retries: 2, backOff: { delay: '1ms' } }],
    });
    expect((await h.start()).error.code).toBe('TIMEOUT');
    expect(await h.steps()).toMatchObject([{ label: 'a', attempts: 3 }]);
  });

  test('ask, wait and sleep', async () => {
    const h = await withGraph({
      steps: [
        { id: 'nap', sleep: '1ms' },
        { id: 'colour', ask: 'Which?', choices: ['red', 'blue'] },
        { id: 'built', wait: 'ci', schema: { type: 'integer' } },
      ],
      outputs: $('earlier'),
    });
    await h.start();
    await h.settle('answer', { step: 'colour', value: 'blue' });
    expect((await h.settle('signal', { name: 'ci', payload: 5 })).output).toEqual({
      nap: null,
      colour: 'blue',
      built: 5,
    });
  });

  test('a graph calls a script by name, and itself by path', async () => {
    const h = await withGraph(
      {
        inputs: { n: 'integer' },
        steps: [
          { id: 'inner', if: 'inputs.n > 0', call: 'flow.yaml', with: { n: $('inputs.n - 1') } },
          { id: 'tag', call: 'tag', with: `${$('steps.inner.output')}${$('inputs.n')}` },
        ],
      },
      { files: { 'workflows/tag.js': 'export const meta = { name: "tag" };\nreturn `<${args}>`;' } },
    );
    expect((await h.start({ input: { n: 2 } })).output).toBe('<<<0>1>2>');
  });

  test('a schema check fails with the field', async () => {
    const h = await withGraph({
      steps: [{ id: 'a', validate: { n: 'x' }, schema: { properties: { n: { type: 'integer' } } } }],
    });
    expect(await h.start()).toMatchObject({
      status: 'failed',
      error: { message: expect.stringContaining('n: expected integer') },
    });
  });

  test('the board is written, updated, waited on and read', async () => {
    const h = await withGraph({
      steps: [
        { id: 'task', boardWrite: { kind: 'task', title: 'Ship' } },
        { id: 'close', boardUpdate: $('steps.task.output.id'), set: { status: 'done' } },
        { id: 'closed', boardWait: { id: $('steps.task.output.id'), status: 'done' } },
        { id: 'all', boardRead: { kind: 'task' } },
      ],
    });
    expect((await h.start()).output).toMatchObject([{ title: 'Ship', status: 'done' }]);
  });
});

describe('text from agents stays text', () => {
  test('quotes, substitutions and expressions arrive intact by every way', async () => {
    const text = `a "b" 'c' \`touch marker\` $(touch marker); ${$('env.USER')}\n$HOME \\n *`;
    const given = $('steps.a.output');
    const h = await withGraph(
      {
        steps: [
          { id: 'a', agent: 'say it' },
          { id: 'env', run: 'printf %s "$TEXT"', env: { TEXT: given } },
          { id: 'heredoc', run: 'cat <<END\n$TEXT\nEND', env: { TEXT: given } },
          { id: 'stdin', run: 'cat', stdin: given },
          { id: 'argument', run: ['sh', '-c', 'printf %s "$1"', 'sh', given] },
        ],
        outputs: $('earlier'),
      },
      { answer: () => text },
    );
    expect(Object.values((await h.start()).output)).toEqual(Array(5).fill(text));
    expect(h.exists('marker')).toBe(false);
  });

  test('5 MB passes from an agent to a command', async () => {
    const text = 'é"$\n'.repeat(1_050_000) + '.';
    const h = await withGraph(
      {
        steps: [
          { id: 'a', agent: 'big' },
          { id: 'b', run: 'cat > big', stdin: $('steps.a.output') },
        ],
      },
      { answer: () => text },
    );
    await h.start();
    expect(h.read('big') === text).toBe(true);
  });

  test('an answer cannot name a command line as the next agent', async () => {
    const h = await withGraph(
      {
        steps: [
          { id: 'a', agent: 'who' },
          { id: 'b', agent: 'go', using: $('steps.a.output') },
        ],
      },
      { answer: () => 'command:touch marker' },
    );
    expect((await h.start()).error.code).toBe('INVALID_OPTION');
    expect(h.exists('marker')).toBe(false);
  });
});

test("a block's steps can name the file's roles", async () => {
  const h = await withGraph({
    roles: { critic: { instructions: 'Be harsh.' } },
    steps: [{ id: 'block', steps: [{ id: 'a', agent: 'Look', role: 'critic' }] }],
  });
  expect((await h.start()).status).toBe('succeeded');
  expect(JSON.stringify(h.turns)).toContain('Be harsh.');
});

test('a chain of 10,000 steps runs', async () => {
  const steps = range(10_000).map((n) => ({
    id: `s${n}`,
    if: n % 100 === 0,
    value: n < 100 ? 0 : $(`steps.s${n - 100}.output + 1`),
  }));
  const h = await withGraph({ steps }, { file: 'flow.json' });
  expect((await h.start()).output).toBe(99);
});
