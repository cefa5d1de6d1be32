import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createHarness } from '../support/harness.js';
import { createProject } from '../support/project.js';

const GRAPH =
  'name: solve\ninputs:\n  task: { type: string }\nsteps:\n  - id: work\n    agent: ${{ inputs.task }}\noutputs:\n  answer: ${{ steps.work.output }}\n';
const SUITE = `workflow: solve.yaml
cases:
  - name: sum
    input: { task: add }
    checks:
      - { path: answer, equals: '4' }
      - { matches: '\\d' }
  - name: edit
    input: { task: write }
    checks:
      - run: test -e solved
`;

async function withSuite(suite = SUITE) {
  return createHarness({
    files: { 'solve.yaml': GRAPH, 'evals/solve.yaml': suite },
    answer({ agent, prompt }, { cwd, report }) {
      report({ type: 'usage', usage: { inputTokens: 10, outputTokens: 1, costUsd: agent === 'scripted' ? 2 : 1 } });
      if (agent === 'scripted' && prompt === 'write') writeFileSync(join(cwd, 'solved'), '');
      return agent === 'scripted' ? '4' : '5';
    },
  });
}

test('agents are compared on score and cost, each case on files of its own, and nothing is paid twice', async () => {
  const h = await withSuite();
  const score = () => h.sdk.evalScore('solve', { agent: ['scripted', 'spare'] });
  const result = await score();
  expect(result).toMatchObject({
    passed: false,
    variants: [
      { agent: 'scripted', score: 1, usage: { costUsd: 4 } },
      { agent: 'spare', score: 0.25, usage: { costUsd: 2 } },
    ],
  });
  expect(result.variants[1].cases[0].checks[0].problem).toBe('Got 5');
  expect([(await score()).variants, h.turns.length, h.exists('solved')]).toEqual([result.variants, 4, false]);
  await h.sdk.evalScore('solve', { again: true });
  expect(h.turns).toHaveLength(6);
});

test('the gate wants a real, passing result on this very workflow, and runs nothing', async () => {
  const h = await withSuite();
  expect(await h.sdk.evalGate('solve')).toMatchObject({ passed: false });
  expect(await h.sdk.evalScore('solve', { mock: true })).toMatchObject({
    passed: false,
    variants: [{ simulated: true }],
  });
  await h.sdk.evalScore('solve');
  expect(await h.sdk.evalGate('solve')).toMatchObject({ passed: true, stale: false });
  h.write('solve.yaml', GRAPH.replace('agent: ', 'agent: Please '));
  expect([(await h.sdk.evalGate('solve')).stale, h.turns.length]).toEqual([true, 2]);
});

test('one budget covers all cases, and the eval goes on when it is raised', async () => {
  const h = await withSuite();
  await expect(h.sdk.evalScore('solve', { maxAgents: 1 })).rejects.toMatchObject({ code: 'EVAL_UNFINISHED' });
  expect([(await h.sdk.evalScore('solve')).passed, h.turns.length]).toEqual([true, 2]);
});

test.each([
  ['equals', 'equal', 'Did you mean "equals"'],
  ["{ matches: '\\d' }", "{ matches: '(' }", 'bad pattern'],
  ["{ matches: '\\d' }", '{ path: answer }', 'exactly one'],
  ['task: write', 'task: 1', 'task'],
])('a suite with %s made %s is refused before any call', async (from, to, message) => {
  const h = await withSuite(SUITE.replace(from, to));
  await expect(h.sdk.evalScore('solve')).rejects.toThrow(message);
  expect(h.turns).toEqual([]);
});

test('a case that lands a change leaves the branch alone', async () => {
  const flow =
    "import { exec, land, worktree } from 'cairnflow'; export default async () => land(await worktree('a', () => exec`touch a`), { check: () => exec`true` });";
  const suite = { workflow: 'flow.mjs', cases: [{ name: 'lands', checks: [{ path: 'verified', equals: true }] }] };
  const project = createProject({ 'flow.mjs': flow, 'evals/land.json': suite });
  expect((await project.cairn('eval', 'score', 'land')).stdout).toContain('| `default` | 100% |');
  expect([project.git('log', '--format=%s'), project.exists('a')]).toEqual(['Start', false]);
});

test('a check tells a null at its path from nothing', async () => {
  const checks = ['owner', 'absent'].map((path) => ({ path, schema: { type: 'null' } }));
  const h = await createHarness({
    files: {
      'none.yaml': 'steps:\n  - id: find\n    value: { owner: null }\n',
      'evals/none.json': { workflow: 'none.yaml', cases: [{ name: 'one', checks }] },
    },
  });
  const { variants } = await h.sdk.evalScore('none');
  expect(variants[0].cases[0].checks.map(({ problem }) => problem)).toEqual([null, expect.any(String)]);
});
