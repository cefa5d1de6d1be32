import { expect, test } from 'vitest';
import { board, exec, land, openCairn, parallel } from '../../src/index.ts';
import * as patterns from '../../src/patterns/index.ts';
import { createHarness } from '../support/harness.js';
import { CITED, die, FILES, finding, inTurn, marks, report, vote } from './support.js';

const { bestOf, classifyFindings, debate, findings, judgePanel, mapReduce, refine, refute, role, untilDry } = patterns;
const harness = (answer) => createHarness({ files: FILES, git: false, answer });

test('dead voters leave a finding undecided, and a resume asks only them', async () => {
  const h = await harness(({ prompt }) =>
    prompt.startsWith('Audit') ? report(finding()) : /voter 1/.test(prompt) ? vote('refuted') : die(),
  );
  const flow = async () => {
    const verdicts = await refute((await findings('Audit it')).findings, {
      voters: ['scripted', 'spare', { lens: 'cost' }],
    });
    return { ...verdicts[0], classification: classifyFindings(verdicts)[0].classification };
  };
  expect(await h.run(flow)).toMatchObject({
    status: 'partial',
    output: { verdict: 'undecided', classification: 'unknown', missing: [{ name: 'voter 2' }, { name: 'voter 3' }] },
  });
  h.takePrompts();
  h.answer = () => vote('upheld');
  expect(await h.run(flow)).toMatchObject({
    status: 'succeeded',
    output: { verdict: 'upheld', classification: 'real', missing: [] },
  });
  expect(h.turns.map(({ agent }) => agent).sort()).toEqual(['scripted', 'spare']);
  expect(h.turns[0].prompt).not.toContain('claimedBy');
});

test('votes on a finding outlast the retry of another finder', async () => {
  const answer =
    (first) =>
    ({ prompt }) =>
      prompt.startsWith('First') ? first() : prompt.startsWith('Second') ? report(finding()) : vote('upheld');
  const h = await harness(answer(die));
  const flow = async () =>
    refute(patterns.mergeFindings(await parallel([() => findings('First'), () => findings('Second')])), { voters: 1 });
  await h.run(flow);
  h.takePrompts();
  h.answer = answer(() => report(finding({ title: 'No timeout' })));
  expect((await h.run(flow)).output.map(({ claim }) => claim.id)).toEqual(['F1', 'F1-2']);
  expect(h.takePrompts()).toEqual([expect.stringMatching(/^First/), expect.stringContaining('No timeout')]);
});

test('a panel weighs criteria, requires a rationale and needs a quorum', async () => {
  const first = inTurn(
    JSON.stringify({ rationale: ' ', scores: { right: 9, short: 1 } }),
    marks({ right: 9, short: 1 }),
  );
  const h = await harness(({ prompt }) =>
    /judge 3/.test(prompt) ? die() : /judge 2/.test(prompt) ? marks({ right: 8, short: 8 }) : first(),
  );
  const criteria = { right: { weight: 3 }, short: 'no padding' };
  const { output } = await h.run(async () => [
    await judgePanel('A', { criteria }),
    await judgePanel('B', { criteria, quorum: 3 }),
  ]);
  expect(output).toMatchObject([
    {
      verdict: 'pass',
      score: 7.5,
      votes: [{ total: 7, rationale: 'Because.' }, { total: 8 }],
      missing: [{ name: 'judge 3' }],
    },
    { verdict: 'undecided', score: null },
  ]);
});

test('each round of a debate sees the ones before, as data', async () => {
  const h = await harness(({ prompt }) => /^You are (side \d in round \d)/.exec(prompt)?.[1] ?? 'Tabs.');
  expect((await h.run(() => debate('Tabs?'))).output).toMatchObject({ verdict: 'decided', value: 'Tabs.' });
  const prompts = h.takePrompts();
  expect(prompts.map((prompt) => prompt.split('```data\nside').length - 1)).toEqual([0, 0, 2, 2, 4]);

  h.answer = ({ prompt }) => (prompt.startsWith('You are side 2') ? die() : 'Yes.');
  const { output } = await h.run(() => debate('Tabs?'), { id: 'lopsided' });
  expect(output).toMatchObject({ verdict: 'undecided', value: null, missing: [{ name: 'side 2 in round 1' }] });
});

test('mapReduce joins in a tree, and names what is missing', async () => {
  const h = await harness(({ prompt }) => {
    const parts = [...prompt.matchAll(/(?:item|"):\n```data\n(.*)/g)].map(([, text]) => text);
    return parts.includes('c') ? die() : parts.join('').toUpperCase();
  });
  const { status, output } = await h.run(() =>
    mapReduce([...'abcdefgh'], { map: 'Shout', reduce: 'Join', maxLength: 2 }),
  );
  expect([status, output.verdict, output.value, output.missing[0].name]).toEqual([
    'partial',
    'partial',
    'ABDEFGH',
    'c',
  ]);
  const joins = h.takePrompts().filter((prompt) => prompt.startsWith('Join'));
  expect(joins).toHaveLength(6);
  expect(joins.at(-1)).toMatch(/have no result.*\n```data\nc\n/);
  expect(
    (await h.run(() => mapReduce(['a', 'c'], { map: 'Shout', reduce: 'Join' }), { id: 'few' })).output.verdict,
  ).toBe('undecided');
});

test('refine passes feedback on, and stops at its bound', async () => {
  const h = await harness(({ prompt }) =>
    prompt.startsWith('Write')
      ? prompt.includes('Shorter.')
        ? 'short'
        : 'long'
      : JSON.stringify({ accepted: prompt.includes('data\nshort\n'), feedback: 'Shorter.' }),
  );
  const { output } = await h.run(async () => [await refine('Write it'), await refine('Write more', { rounds: 1 })]);
  expect(output).toMatchObject([
    { verdict: 'accepted', value: 'short' },
    { verdict: 'rejected', value: 'long' },
  ]);
});

test('untilDry ends when nothing is new, and a failed round is not dry', async () => {
  const other = finding({ title: 'No timeout' });
  const h = await harness(inTurn(report(finding()), report(finding(), { ...other, id: 'F2' }), report(other)));
  const { output } = await h.run(async () => [
    await untilDry('Find bugs'),
    await untilDry(({ round }) => [round], { rounds: 2 }),
    await untilDry(die),
  ]);
  expect(output.map(({ verdict, rounds, items }) => [verdict, rounds, items.length])).toEqual([
    ['dry', 3, 2],
    ['unfinished', 2, 2],
    ['undecided', 1, 0],
  ]);
  expect(h.turns[1].prompt).toContain('- SQL injection in pay (src/pay.js:2)');
});

test('bestOf checks and judges changes in worktrees, and the winner lands', async () => {
  const answer = ({ prompt }, { cwd }) => {
    const approach = /approach: (\w+)/.exec(prompt)?.[1];
    if (!approach) return marks({ overall: prompt.includes('+good') ? 9 : 4 });
    h.write(`${cwd}/fix.txt`, `${approach}\n`);
    return 'Done.';
  };
  const h = await createHarness({ files: FILES, answer });
  const flow = async () => {
    const candidates = ['poor', 'good', 'broken'].map((lens) => ({ name: lens, lens }));
    const best = await bestOf('Fix it', {
      candidates,
      edits: true,
      judges: 1,
      check: () => exec`grep -v broken fix.txt`,
    });
    await land(best.change, { check: () => exec`true` });
    return best;
  };
  const { output, status } = await h.run(flow);
  expect([status, output.reason]).toEqual(['succeeded', 'good scored 9 of 10, against 4 for poor. judge 1: Because.']);
  expect(output.candidates[2].disqualified).toContain('exited with code 1');
  expect(h.read('fix.txt')).toBe('good\n');
  expect((await h.run(flow)).counts.ran).toBe(0);
});

test('bestOf selects none while one is unjudged', async () => {
  const h = await harness(({ prompt }) => (prompt.includes('data\n1\n') ? die() : marks({ overall: 9 })));
  const { status, output } = await h.run(() => bestOf('Count', { candidates: 2, make: ({ index }) => index }));
  expect([status, output.verdict, output.value, output.reason]).toEqual([
    'partial',
    'undecided',
    null,
    'Too few judges scored candidate 2.',
  ]);
});

test('a role is held to its sandbox, its evidence and its rights on the board', async () => {
  const proof = `Yes.\n\`\`\`cw:result\n${JSON.stringify({ evidence: [CITED] })}\n\`\`\``;
  const h = await harness(inTurn('Trust me.', proof));
  const rights = { write: ['fact'], read: ['fact'] };
  const reviewer = role({
    name: 'reviewer',
    using: 'spare',
    instructions: 'Be exact.',
    sandbox: 'readonly',
    requiresEvidence: true,
    board: rights,
  });
  const { output } = await h.run(async () => {
    const decision = await board.write({ kind: 'decision', text: 'Ship' });
    await reviewer.agent('Is it safe?');
    await reviewer.board.write({ kind: 'fact', text: 'It is not' });
    const refusals = [];
    for (const attempt of [
      () => reviewer.board.write({ kind: 'decision', text: 'Hold' }),
      () => reviewer.board.write({ kind: 'fact', author: 'chair' }),
      () => reviewer.board.write({ kind: 'fact', supersedes: [decision.id] }),
      () => reviewer.board.update(decision.id, { text: 'Hold' }),
      () => reviewer.agent('Fix it', { sandbox: 'workspace-write' }),
    ])
      refusals.push(await attempt().catch(({ code, details }) => `${code} ${details.policy}`));
    return { refusals, seen: await reviewer.board.read() };
  });
  expect(output.refusals).toEqual([...Array(4).fill('DENIED board'), 'DENIED sandbox']);
  expect(output.seen).toMatchObject([{ kind: 'fact', author: 'reviewer' }]);
  expect(h.turns).toMatchObject([
    { agent: 'spare', system: 'Be exact.', sandbox: 'readonly' },
    { prompt: expect.stringContaining('needs evidence') },
  ]);
  expect(h.events.filter(({ step }) => step?.kind === 'denial' && step.role === 'reviewer')).toHaveLength(5);
});

test("a role's agent has only the role's rights when it uses the board itself", async () => {
  const h = await harness(async (_turn, { env }) => {
    const own = await openCairn({ cwd: h.dir, env });
    const { author } = await own.boardWrite('fact', { text: 'Seen' });
    const refusal = await own.boardWrite('decision', { text: 'Ship' }).catch(({ code }) => code);
    await own.close();
    return `${author} ${refusal}`;
  });
  expect((await h.run(() => role({ name: 'scout', board: { write: ['fact'] } }).agent('Look'))).output).toBe(
    'scout DENIED',
  );
  expect(JSON.stringify(await h.sdk.audit('r', { denied: true }))).toContain('board.write');
});

test('a mistake in the options costs no call', async () => {
  const h = await harness();
  const mistakes = [
    () => refute(['a'], { voters: ['claud'] }),
    () => refute(['a'], { quorum: 4 }),
    () => debate('a', { rounds: Infinity }),
    () => bestOf('a', { criteria: [] }),
    () => judgePanel('a', { judge: 2 }),
  ];
  for (const [index, flow] of mistakes.entries())
    expect((await h.run(flow, { id: `r${index}` })).status).toBe('failed');
  expect(h.turns).toEqual([]);
});
