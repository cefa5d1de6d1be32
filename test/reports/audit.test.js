import { expect, test } from 'vitest';
import { agent, approve, board, exec, land, waitFor } from '../../src/index.ts';
import { bestOf } from '../../src/patterns/index.ts';
import { createHarness } from '../support/harness.js';
import { reviewed } from './review.js';

async function outline(h, filter) {
  const { entries } = await h.sdk.audit('r', filter);
  return entries.map(({ policy, outcome }) => `${policy} ${outcome}`).sort();
}

test('it says what was claimed, checked, reviewed and denied, by step, role, policy and judge', async () => {
  const h = await reviewed();
  const ofSecurity = ['answer claimed', 'evidence accepted', 'evidence refused'];
  expect(await outline(h, { step: 'security' })).toEqual([
    ...ofSecurity,
    'review accepted',
    'review refused',
    'sandbox denied',
  ]);
  expect(await outline(h, { role: 'auditor' })).toEqual([...ofSecurity, 'role denied', 'sandbox denied']);
  expect(await outline(h, { denied: true })).toEqual(['role denied', 'sandbox denied']);
  expect(await outline(h, { judge: 'voter 3' })).toEqual([
    'answer claimed',
    'answer failed',
    'review accepted',
    'review refused',
  ]);
  expect((await h.sdk.audit('r', { judge: 'ada', policy: 'decision' })).entries).toMatchObject([
    { source: 'person', hashes: { 'src/my db.js': expect.stringMatching(/^[\da-f]{64}$/) } },
  ]);
  await expect(outline(h, { role: 'audtor' })).rejects.toThrow('Run r has no role "audtor".');

  const { stdout } = await h.cairn('audit', 'r', 'security');
  expect(stdout).toMatch(
    /denied +security .*\n +why: Bash npm install left-pad\n.*role auditor.*\n +sandbox: readonly/,
  );
  expect(stdout).toContain('evidence: src/my db.js:4 (checked): retries = Infinity');

  const { nodes, edges } = await h.sdk.graph('r', { view: 'evidence' });
  const finding = nodes.find(({ type }) => type === 'finding');
  const grounds = nodes.filter(({ id }) => edges.some(({ from, to }) => from === id && to === finding.id));
  expect(grounds.map(({ label }) => label)).toEqual(['security', 'style', 'src/my db.js:2', 'https://example.com/sql']);

  await h.sdk.resume('r', { redo: ['security'] });
  expect((await h.sdk.audit('r', { policy: 'sandbox' })).entries).toMatchObject([{ superseded: true }]);
});

test('a selection rests on its candidates and judges, and a landing on its check and gate', async () => {
  const h = await createHarness({
    answer({ prompt }, { cwd }) {
      if (prompt.includes('each judge'))
        return JSON.stringify({ rationale: 'Read it.', scores: { fit: prompt.includes('+tidy') ? 9 : 4 } });
      h.write(`${cwd}/f`, prompt.includes('approach: tidy') ? 'tidy' : 'messy');
      return 'Done.';
    },
  });
  const flow = async () => {
    const candidates = ['messy', 'tidy'].map((name) => ({ name, lens: name }));
    const best = await bestOf('Write f.', { label: 'pick', edits: true, candidates, judges: 1, criteria: ['fit'] });
    await land(best.change, { check: () => exec`cat f`, approve: true });
  };
  expect((await h.run(flow, { autoConfirmAll: true })).status).toBe('succeeded');

  const [selection, gate, landing, ...others] = (await h.sdk.report('r')).decisions;
  const labels = new Map((await h.steps()).map(({ stepKey, label }) => [stepKey, label]));
  expect([selection.about.map((key) => labels.get(key)), others]).toEqual([['pick: messy', 'pick: tidy'], []]);
  expect(selection.reason).toContain('tidy was selected (tidy 9, messy 4)');
  expect(gate).toMatchObject({ source: 'flag', reason: expect.stringContaining('unseen, through --auto-confirm-all') });
  expect(landing.reason).toBe(
    `Moved main to ${h.git('rev-parse', 'HEAD').slice(0, 12)}, after its check passed on the merged tree: cat f`,
  );
  expect(await outline(h, { step: landing.stepKey })).toEqual([
    'command accepted',
    'decision accepted',
    'landing accepted',
  ]);
});

test('a no stays on record after a later yes, and a signal names its sender', async () => {
  const h = await createHarness({ git: false });
  const flow = (proposal) => async () => {
    await agent('draft', { sandbox: 'readonly' });
    await approve('ship', { proposal });
    await waitFor('deployed');
  };
  await h.run(flow('first'));
  await h.sdk.reject('r', { actor: 'ada', note: 'Too soon.', wait: true });
  await h.run(flow('second'));
  await h.sdk.approve('r', { actor: 'bo', wait: true });
  await h.sdk.signal('r', { name: 'deployed', actor: 'ci', wait: true });
  expect((await h.sdk.audit('r', { policy: 'decision' })).entries).toMatchObject([
    { by: 'ada', outcome: 'refused', superseded: true, reason: expect.stringContaining('Too soon.') },
    { by: 'bo', outcome: 'accepted', superseded: false },
    { by: 'ci', outcome: 'accepted' },
  ]);
});

test("the board's decisions of a run, and no other's, are in its audit and its report", async () => {
  const h = await createHarness();
  await h.sdk.boardWrite('decision', { text: 'Of no run' });
  await h.run(() => board.write({ kind: 'decision', key: 'node', value: 20, text: 'CI <b>runs</b> it.' }));
  await h.sdk.boardWrite('decision', { run: 'r', title: 'Ship', author: 'ada' });
  expect((await h.sdk.audit('r')).entries).toMatchObject([
    { label: 'node', source: 'board', by: 'test', stepKey: (await h.steps())[0].stepKey },
    { label: 'Ship', by: 'ada' },
  ]);
  expect((await h.sdk.report('r', { format: 'markdown' })).text).toContain(String.raw`20 CI \<b\>runs`);
});
