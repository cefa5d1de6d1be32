import fc from 'fast-check';
import { expect, test } from 'vitest';
import { $, envelope, withGraph } from './support.js';

const inTurn =
  (...answers) =>
  () => {
    const answer = answers.length > 1 ? answers.shift() : answers[0];
    return typeof answer === 'string' ? answer : JSON.stringify(answer);
  };

test('a failed test sends its output back, and after the last round a resume runs only the test', async () => {
  const h = await withGraph({
    steps: [
      { id: 'fix', agent: 'Fix it' },
      { id: 'test', run: 'test -f mended || { echo 2 tests fail; exit 1; }', onFailure: { goto: 'fix', maxRounds: 3 } },
    ],
  });
  expect((await h.start()).error.code).toBe('LOOP_LIMIT');
  expect(await h.labels()).toEqual(['fix', 'test', 'fix', 'test', 'fix', 'test']);
  expect(h.takePrompts()[1]).toMatch(/^Fix it\n\nYour last answer was:\nre: Fix it\n\n.*"test".*\n2 tests fail$/);
  h.write('mended', '');
  expect(await h.sdk.resume('r')).toMatchObject({ status: 'succeeded', counts: { ran: 1 } });
  expect(h.turns).toEqual([]);
});

test('a rejection sends its note back, and the gated step runs only after a yes', async () => {
  const h = await withGraph({
    steps: [
      { id: 'draft', agent: `Draft ${$('round')}. ${$('feedback')}` },
      { id: 'review', approve: $('steps.draft.output'), onFailure: { goto: 'draft' } },
      { id: 'post', run: 'touch posted' },
    ],
  });
  await h.start();
  expect((await h.settle('reject', { note: 'Shorter' })).status).toBe('waiting');
  expect(h.takePrompts()).toEqual(['Draft 1. ', expect.stringMatching(/^Draft 2\. .*Shorter$/)]);
  expect((await h.sdk.resume('r')).status).toBe('waiting');
  expect(h.exists('posted')).toBe(false);
  await h.settle('approve');
  expect(h.exists('posted')).toBe(true);
});

test('two checks that fail together are both heard, and the gate on the old work is closed', async () => {
  const once = (name, pause) => `test -f ${name} && exit; sleep ${pause}; touch ${name}; echo ${name} is red; exit 1`;
  const h = await withGraph(
    {
      steps: [
        { id: 'fix', agent: 'fix' },
        { id: 'lint', needs: 'fix', run: once('lint', 0), onFailure: { goto: 'fix' } },
        { id: 'unit', needs: 'fix', run: once('unit', 0.3), onFailure: { goto: 'fix' } },
        { id: 'gate', needs: 'fix', approve: $('steps.fix.output') },
      ],
    },
    { answer: inTurn('first', 'second') },
  );
  expect((await h.start()).waits).toMatchObject([{ proposal: 'second' }]);
  const [, again, ...more] = h.takePrompts();
  expect([/^lint is red$/m.test(again), /^unit is red$/m.test(again), more]).toEqual([true, true, []]);
  expect(await h.settle('approve')).toMatchObject({ status: 'succeeded', counts: { ran: 1 } });
});

test('a checking agent sees the work, and its reason reaches the next try', async () => {
  const answer = inTurn('v1', envelope('QA_REJECTED', 'RETRY_CURRENT', 'No sources'), 'v2', envelope('SUCCESS'));
  const h = await withGraph({ steps: [{ id: 'a', agent: 'Write', check: 'Is it sourced?' }] }, { answer });
  expect((await h.start()).output).toBe('v2');
  expect(await h.labels()).toEqual(['a', 'a:check', 'a:verdict', 'a', 'a:check']);
  const prompts = h.takePrompts();
  expect(prompts[1]).toMatch(/^Is it sourced\?\n\nThe work to check:\nv1/);
  expect(prompts[2]).toContain('No sources');
});

test.each([
  ['says nothing', '{}', 'INVALID_OUTPUT'],
  ['fails', envelope('FAILED'), 'QA_FAILED'],
  ['yields', envelope('YIELD_EXTERNAL'), 'QA_FAILED'],
  ['rejects with no action', envelope('QA_REJECTED'), 'QA_REJECTED'],
  ['never accepts', envelope('SUCCESS', 'RETRY_CURRENT'), 'LOOP_LIMIT'],
])('a checker that %s is no yes', async (_name, verdict, code) => {
  const h = await withGraph({ steps: [{ id: 'a', value: 1, check: 'ok?' }] }, { answer: inTurn(verdict) });
  expect(await h.start()).toMatchObject({ status: 'failed', error: { code }, failures: [{ label: 'a:check' }] });
});

test('a command can be the check, and a command hears the reason', async () => {
  const check = { run: 'grep -q good || { echo be good; exit 1; }', stdin: $('self.output') };
  const h = await withGraph({ steps: [{ id: 'a', run: 'printf %s "$CAIRN_FEEDBACK"', check }] });
  expect((await h.start()).output).toMatch(/\nbe good$/);
});

test.each([
  ['RETRY_CURRENT', {}, 'a b c c:verdict c'],
  ['ROLLBACK_PREVIOUS', {}, 'a b c c:verdict b c'],
  ['RESTART_ALL', {}, 'a b c c:verdict a b c'],
  ['RETRY_CURRENT', { onFailure: { goto: 'b' } }, 'a b c c:verdict b c'],
])('an envelope routes with %s %o', async (action, more, order) => {
  const steps = [
    { id: 'a', value: 1 },
    { id: 'b', value: $('feedback') },
    { id: 'c', agent: 'c', envelope: true, ...more },
  ];
  const h = await withGraph(
    { steps },
    { answer: inTurn(envelope('QA_REJECTED', action, 'Too slow'), envelope('SUCCESS')) },
  );
  expect((await h.start()).output).toBe('done');
  expect((await h.labels()).join(' ')).toBe(order);
  expect(h.takePrompts()[1]).toContain('Too slow');
});

const FAILED = envelope('FAILED', 'PROCEED', 'No access');

test('an envelope that says no is on record as a failure, and a resume asks only its step again', async () => {
  const h = await withGraph(
    {
      steps: [
        {
          id: 'block',
          steps: [
            { id: 'a', agent: 'a', envelope: true },
            {
              id: 'paid',
              needs: [],
              steps: [
                { id: 'pause', sleep: '50ms' },
                { id: 'b', agent: 'b', sandbox: 'readonly' },
              ],
            },
          ],
        },
      ],
    },
    { answer: ({ prompt }) => (prompt === 'b' ? 'b' : JSON.stringify(FAILED)) },
  );
  expect(await h.start()).toMatchObject({ status: 'failed', counts: { failed: 1 } });
  const failed = (await h.steps()).filter(({ status }) => status === 'failed');
  expect(failed).toMatchObject([{ label: 'a:verdict', error: { message: 'The step failed: No access' } }]);
  h.answer = () => JSON.stringify(envelope('SUCCESS'));
  expect(await h.sdk.resume('r')).toMatchObject({ status: 'succeeded', output: 'b', counts: { failed: 0 } });
});

test.each([
  ['before a remark', `I tried.\n\`\`\`json\n${JSON.stringify(FAILED)}\n\`\`\`\nSorry.`],
  ['on several lines with no fence', `I tried.\n${JSON.stringify(FAILED, null, 2)}`],
])('an optional envelope counts %s', async (_, answer) => {
  const h = await withGraph({ steps: [{ id: 'a', agent: 'a', envelope: 'optional' }] }, { answer: () => answer });
  expect((await h.start()).error.code).toBe('QA_FAILED');
});

test('JSON with no `execution_status` is no yes from a command', async () => {
  const check = { run: ['echo', '{"status": "QA_REJECTED"}'], envelope: true };
  const h = await withGraph({ steps: [{ id: 'a', value: 1, check }] });
  expect((await h.start()).error.message).toContain('it has no `execution_status`');
});

test('a `forEach` that sends work back to itself repeats only the items that failed', async () => {
  const h = await withGraph({
    steps: [
      { id: 'start', value: $('round') },
      {
        id: 'each',
        forEach: ['a', 'b'],
        concurrency: 1,
        run: 'echo $ITEM >> log; echo $ITEM; test $ITEM != b1 || test -n "$CAIRN_FEEDBACK"',
        env: { ITEM: $('item') + $('steps.start.output') },
        onFailure: {},
      },
      { id: 'again', if: 'steps.start.output == 1', fail: 'Once more', onFailure: { goto: 'start' } },
    ],
  });
  expect((await h.start()).output).toEqual(['a2', 'b2']);
  expect(h.read('log')).toBe('a1\nb1\nb1\na2\nb2\n');
});

test('a check rejects by its exit code, whatever `reject` says', async () => {
  const h = await withGraph({ steps: [{ id: 'a', value: 1, check: { run: 'exit 1', reject: false } }] });
  expect((await h.start()).error.code).toBe('LOOP_LIMIT');
});

test('a loop repeats a `once` step only after a yes', async () => {
  const h = await withGraph({
    steps: [
      { id: 'publish', run: 'echo published >> log', once: true },
      { id: 'probe', if: 'round == 1', fail: 'Not live', onFailure: { goto: 'publish' } },
    ],
  });
  expect((await h.start({ autoConfirmAll: true })).waits).toMatchObject([{ label: 'publish:again' }]);
  expect(h.read('log')).toBe('published\n');
  expect((await h.settle('approve')).status).toBe('succeeded');
  expect(h.read('log')).toBe('published\npublished\n');
});

test('a `halt` in a block ends the graph around it', async () => {
  const h = await withGraph({
    steps: [
      { id: 'block', steps: [{ id: 'stop', halt: 'Nothing to do' }] },
      { id: 'deploy', agent: 'Deploy' },
    ],
  });
  expect(await h.start()).toMatchObject({ status: 'succeeded', output: 'Nothing to do' });
  expect(h.turns).toEqual([]);
});

test('the mock passes envelopes and checks', async () => {
  const schema = { type: 'object', required: ['n'], properties: { n: { const: 4 } } };
  const h = await withGraph({ steps: [{ id: 'a', agent: 'a', envelope: true, schema, check: 'ok?' }] });
  expect(await h.start({ mock: true })).toMatchObject({ status: 'succeeded', simulated: true, output: { n: 4 } });
});

test('a yield waits for the outside, whatever the flags, and is not run again', async () => {
  const h = await withGraph({
    steps: [{ id: 'a', run: ['echo', JSON.stringify(envelope('YIELD_EXTERNAL', 'PROCEED', 'DNS'))], envelope: true }],
  });
  expect((await h.start({ autoConfirmAll: true })).waits).toMatchObject([
    { label: 'a', proposal: { waitsFor: 'DNS' } },
  ]);
  expect(await h.settle('approve')).toMatchObject({ output: 'done', counts: { reused: 1 } });
});

test('`until` repeats a step with its last output, up to its bound', async () => {
  const graph = (maxRounds) => ({
    steps: [{ id: 'a', value: $('previous == null ? 1.0 : previous * 2'), until: 'self.output >= 8', maxRounds }],
  });
  const h = await withGraph(graph(3));
  expect((await h.start()).error.code).toBe('LOOP_LIMIT');
  h.write('flow.yaml', graph(4));
  expect((await h.sdk.resume('r')).output).toBe(8);
});

test('a fault in an expression is not sent back', async () => {
  const h = await withGraph({
    steps: [
      { id: 'a', agent: 'a' },
      { id: 'b', value: $('steps.a.output.x'), onFailure: { goto: 'a' } },
    ],
  });
  expect((await h.start()).error.code).toBe('BAD_EXPRESSION');
  expect(h.turns).toHaveLength(1);
});

test('any graph with loops ends with every step on the last outputs of its needs, and replays with no new work', async () => {
  const h = await withGraph({});
  const node = fc.record({
    needs: fc.array(fc.nat(), { maxLength: 3 }),
    delay: fc.nat(6),
    failures: fc.nat(2),
    back: fc.nat(),
  });
  let runs = 0;
  const holds = async (nodes) => {
    const needsOf = (n) => (n === 0 ? [] : [...new Set(nodes[n].needs.map((need) => `s${need % n}`))]);
    const steps = nodes.map(({ delay, failures, back }, n) => ({
      id: `s${n}`,
      needs: needsOf(n),
      envelope: true,
      delay: `${delay}ms`,
      value: {
        execution_status: $(`round > ${failures} ? "SUCCESS" : "FAILED"`),
        mutated_payload: { n, round: $('round'), saw: needsOf(n).map((id) => $(`steps.${id}.output`)) },
      },
      onFailure: { goto: [`s${n}`, ...needsOf(n)][back % (needsOf(n).length + 1)] },
    }));
    const id = `r${runs++}`;
    h.write('flow.yaml', { steps, outputs: $('earlier') });
    const { status, output } = await h.start({ id });
    expect(status).toBe('succeeded');
    for (const step of steps) expect(output[step.id].saw).toEqual(step.needs.map((need) => output[need]));
    expect(await h.sdk.resume(id)).toMatchObject({ output, counts: { ran: 0 } });
  };
  await fc.assert(fc.asyncProperty(fc.array(node, { minLength: 3, maxLength: 7 }), holds), { seed: 4, numRuns: 30 });
});
