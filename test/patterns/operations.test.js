import { expect, test } from 'vitest';
import { agent } from '../../src/index.ts';
import { bestOf } from '../../src/patterns/index.ts';
import { createHarness } from '../support/harness.js';
import { CITED, die, FILES, finding, inTurn, marks, report, vote } from './support.js';

const harness = (answer, files) => createHarness({ files: { ...FILES, ...files }, git: false, answer });

test('a graph finds, merges and refutes, with roles and required evidence', async () => {
  const graph = `
roles:
  skeptic: { using: spare, instructions: Doubt it., board: { write: [fact] } }
steps:
  - { id: look, findings: 'Audit \${{ item }}', forEach: [a, b] }
  - { id: merged, mergeFindings: '\${{ steps.look.output }}' }
  - { id: tried, refute: '\${{ steps.merged.output }}', voters: [{ role: skeptic }] }
  - { id: verdict, agent: Conclude, requiresEvidence: true }
  - { id: note, boardWrite: { kind: decision, text: Ship }, role: skeptic, continueOnError: true }
outputs: '\${{ steps.tried.findings }}'
`;
  const conclude = inTurn(
    ...['src/gone.js:1', CITED].map((cited) => `\`\`\`cw:result\n${JSON.stringify({ evidence: [cited] })}\n\`\`\``),
  );
  const answer = ({ prompt, system }) =>
    system ? vote('refuted') : prompt.startsWith('Audit') ? report(finding()) : conclude();
  const h = await harness(answer, { 'flow.yaml': graph });
  const { output, failures } = await h.sdk.run('flow.yaml');
  expect(output).toMatchObject([{ classification: 'non-issue', claimedBy: [{}, {}] }]);
  expect(failures).toMatchObject([{ error: { code: 'DENIED' } }]);
  expect(h.turns.at(-1).prompt).toContain('src/gone.js:1: there is no such file');
});

test('a graph lands the best candidate, and fails if there is none', async () => {
  const graph = (test) => ({
    steps: [
      { id: 'fix', bestOf: 'Fix it', edits: true, candidates: 1, judges: 1, test },
      { id: 'merge', land: 'fix', check: { run: 'true' } },
    ],
  });
  const answer = ({ schema }, { cwd }) =>
    schema ? marks({ overall: 8 }) : (h.write(`${cwd}/fix.txt`, 'fixed'), 'Done.');
  const h = await createHarness({ files: { 'good.json': graph('true'), 'bad.json': graph('false') }, answer });
  expect((await h.sdk.run('bad.json')).error.code).toBe('UNDECIDED');
  expect((await h.sdk.run('good.json')).status).toBe('succeeded');
  expect(h.read('fix.txt')).toBe('fixed');
});

test('a graph is refused for an unknown role, or an expression that would be code', async () => {
  const steps = [
    { id: 'a', findings: 'x', role: 'nobody' },
    { id: 'b', bestOf: 'x', judges: ['${{ steps.a.output }}'], test: 'echo ${{ steps.a.output }}' },
  ];
  const h = await harness(undefined, { 'flow.json': { steps } });
  await expect(h.sdk.run('flow.json')).rejects.toThrow(
    /no role "nobody"[^]*(?:no expression[^]*as code|as code[^]*no expression)/,
  );
});

test('each topology runs with no file, and makes the calls that it announced', async () => {
  const h = await harness();
  for (const { name } of await h.sdk.topologyList()) {
    const options = { task: 'Why is ${{ this }} slow?', ...(name === 'map-reduce' && { item: ['a', 'b'] }) };
    const { calls } = await h.sdk.topologyValidate(name, options);
    const { runId, status } = await h.sdk.topologyApply(name, { ...options, mock: true });
    expect(status).toBe('succeeded');
    expect((await h.sdk.steps(runId)).filter(({ kind }) => kind === 'agent')).toHaveLength(calls);
  }
  expect((await h.sdk.topologyApply('map-reduce', { task: 'Split me', mock: true })).status).toBe('succeeded');
  await expect(h.sdk.topologyValidate('debate', { using: ['scripted', 'claud'] })).rejects.toThrow('claud');
  await expect(h.sdk.topologyApply('debate', { task: 'x', item: ['a'] })).rejects.toThrow('takes no --item');
  await expect(h.sdk.topologyApply('debate')).rejects.toThrow('nothing to work on');
});

test('a panel judges a step of an earlier run, and resumes like any run', async () => {
  const h = await harness(() => 'Use a queue.');
  await h.run(() => agent('Plan the import', { label: 'plan' }));
  h.answer = die;
  const { runId, output } = await h.sdk.topologyApply('judge-panel', { run: 'r', step: 'plan', criterion: ['risk'] });
  expect(output.verdict).toBe('undecided');
  expect(h.turns.at(-1).prompt).toMatch(/Plan the import[^]*Use a queue\./);
  h.answer = () => marks({ risk: 8 });
  expect((await h.sdk.resume(runId)).output).toMatchObject({ verdict: 'pass', score: 8 });
});

test('a person scores candidates and selects one', async () => {
  const h = await harness();
  const make = ({ index }) => `draft ${index}`;
  const flow = () => bestOf('Name it', { candidates: 2, make, judges: 'person', criteria: ['clear', 'short'] });
  expect((await h.run(flow)).status).toBe('waiting');

  const score = (candidate, ...words) =>
    h.sdk.candidateScore('r', { candidate, score: words, rationale: 'Read it.', actor: 'ada' });
  await expect(score('1', 'clear=11', '5')).rejects.toThrow('no score from 0 to 10');
  await expect(score('1', 'clear=5')).rejects.toThrow('no score for short');
  await expect(score('3', '5')).rejects.toThrow('no candidate "3"');
  await score('1', '5');
  await expect(h.sdk.candidateSelect('r')).rejects.toThrow('do not say which is best');
  expect((await score('Candidate 2', 'Clear=9', '7')).candidates).toMatchObject([{ score: 5 }, { score: 8 }]);
  await expect(h.sdk.candidateSelect('r', { candidate: '1' })).rejects.toThrow('needs a reason');

  const { output } = await h.sdk.candidateSelect('r', { actor: 'ada', wait: true });
  expect(output).toMatchObject({
    value: 'draft 1',
    by: 'ada',
    reason: 'It has the best score, 8 of 10.',
    ranking: [{ votes: [{ judge: 'ada' }] }, { score: 5 }],
  });
  expect(await h.sdk.candidateList('r')).toMatchObject([{ status: 'selected', selection: { winner: 'candidate 2' } }]);
  await expect(score('1', '10')).rejects.toThrow('does not wait');
});
