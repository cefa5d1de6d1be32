import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { die, found, scripted } from './support.js';

const ACCEPT = { feedback: 'Good.', accepted: true };
const PRD = { 'prd.md': '# Refunds\nR1: A payment can be refunded.\n' };

describe('grill-me', () => {
  const question = (text, done = false) => ({ question: text, recommendation: 'The last.', done });
  const script = {
    'Interview the author': question('Who wins?'),
    'Their answer:\nNobody': question('', true),
    'Their answer': question('And then?'),
    'The whole interview': 'The first writer wins.',
  };

  test('asks until it is told to stop, and a later interview recalls it', async () => {
    const h = await scripted(script);
    expect((await h.begin('grill-me')).waits[0].label).toContain('What plan');
    expect((await h.settle('answer', { text: 'Shared drafts' })).waits[0].label).toContain('Who wins?');
    expect((await h.settle('answer', { text: 'The first' })).waits[0].label).toContain('And then?');
    expect((await h.settle('answer', { text: 'Stop.' })).output).toBe('The first writer wins.');
    expect(h.promptWith('The whole interview')).toMatch(/The first.*not answered/s);

    await h.begin('grill-me', { topic: 'Locking drafts' }, { id: 'later' });
    expect(h.promptWith('Interview the author')).toContain('The first writer wins.');
    expect((await h.settle('answer', { text: 'Nobody' })).status).toBe('succeeded');
  });
});

test('a PRD is written, revised and saved, and then planned without being named', async () => {
  const plan = (title) => ({
    approach: 'Reuse pay.',
    phases: [{ outcome: 'It refunds', tasks: [{ title, work: 'Edit pay.js', proof: 'A test' }] }],
  });
  const h = await scripted({
    'review a draft': ({ prompt }) => (prompt.includes('Reuse pay') ? die() : { feedback: 'Vague.', accepted: false }),
    'about to write the requirements': { questions: [{ question: 'Partial too?', recommendation: 'No.' }] },
    'Add a limit': '# Refunds, with a limit',
    'Write a product requirements': '# Refunds',
    'Rename it': plan('Refund in full'),
    'Plan how to build': plan('Refund'),
  });
  await h.begin('write-a-prd', { idea: 'Refund payments' });
  const { waits } = await h.settle('answer', { text: 'Only in full' });
  expect(waits[0].proposal).toBe('> The critic did not accept the first version: Vague.\n\n# Refunds');
  expect(h.promptWith('Write a product')).toContain('Only in full');
  await h.settle('reject', { note: 'Add a limit' });
  expect(h.exists('docs')).toBe(false);
  expect((await h.settle('approve')).status).toBe('succeeded');
  expect(h.read('docs/prd/refund-payments.md')).toBe('# Refunds, with a limit\n');

  expect((await h.begin('prd-to-plan')).waits[0].proposal).toContain('Its review failed.');
  expect(h.promptWith('Plan how to build')).toContain('with a limit');
  await h.settle('reject', { note: 'Rename it' });
  expect((await h.settle('approve')).status).toBe('partial');
  expect(h.read('docs/prd/refund-payments.plan.md')).toContain('### Refund in full');
  expect(await h.sdk.boardRead({ kind: 'task' })).toMatchObject([{ title: 'Refund in full', value: { phase: 1 } }]);
});

test.each(['prd-to-plan', 'prd-to-issues'])('%s says how to get a PRD', async (name) => {
  const h = await scripted();
  expect((await h.begin(name)).error.hint).toContain('--prd FILE');
});

test('prd-to-issues files nothing before a yes, and links each issue to what blocks it', async () => {
  const issue = (title, ...after) => ({ title, body: 'Do it.', acceptance: ['It works'], after });
  const h = await scripted(
    {
      'review a draft': ACCEPT,
      'Split it': { issues: [issue('Refund'), issue('Notify', 'Refund')] },
      'Cut these requirements': { issues: [issue('Everything')] },
    },
    { files: PRD },
  );
  const log = h.outside('gh.log');
  h.install('gh', `[ $1 = repo ] && echo repo-url || { cat >> ${log}; echo "url-of-$6"; }`);
  const { waits } = await h.begin('prd-to-issues', { prd: 'prd.md', github: true });
  expect(waits[0].label).toBe('File the issues at repo-url');
  await h.settle('reject', { note: 'Split it' });
  expect([h.exists(log), await h.sdk.boardRead({ kind: 'issue' })]).toEqual([false, []]);
  expect((await h.settle('approve')).output).toBe('- url-of-Refund Refund\n- url-of-Notify Notify');
  expect(h.read(log)).toContain('Blocked by url-of-Refund');
  expect(await h.sdk.boardRead({ kind: 'issue' })).toHaveLength(2);
});

describe('report-publishing', () => {
  const script = {
    'Draft a report': 'A draft.',
    'Gather the facts': found(),
    'Finish a report': '# Report',
    'Revise a report': '# Rapport\r\n\r\nÀ bientôt, $HOME',
  };

  test('publishes the bytes of the revision that was approved', async () => {
    const h = await scripted(script);
    await h.begin('report-publishing', { to: 'out/report.md' });
    const [{ proposal }] = (await h.settle('reject', { note: 'In French' })).waits;
    expect([proposal, h.exists('out')]).toEqual([expect.stringContaining('À bientôt'), false]);
    const { output } = await h.settle('approve');
    expect(h.read('out/report.md')).toBe(proposal);
    expect(output).toEqual({ path: 'out/report.md', sha256: createHash('sha256').update(proposal).digest('hex') });
  });

  test.each([
    ['a no without a note', [undefined]],
    ['a third no', ['Shorter', 'Longer', 'Shorter']],
  ])('%s ends it, with nothing published', async (_what, notes) => {
    const h = await scripted(script);
    let summary = await h.begin('report-publishing');
    for (const note of notes) summary = await h.settle('reject', { note });
    expect([summary.error.code, h.exists('report.md')]).toEqual(['REJECTED', false]);
  });

  test('overwrites no file, not even one that appears while it waits', async () => {
    const h = await scripted(script);
    await h.begin('report-publishing');
    h.write('report.md', 'Mine');
    expect([(await h.settle('approve')).status, h.read('report.md')]).toEqual(['failed', 'Mine']);
    h.takePrompts();
    expect((await h.begin('report-publishing', {}, { id: 'again' })).error.message).toContain('Give another --to');
    expect(h.takePrompts()).toEqual([]);
  });
});

test('a simulation that is resumed with a real agent asks again, and only then publishes', async () => {
  const h = await scripted({ 'Draft a report': 'A draft.', 'Gather the facts': found(), 'Finish a report': '# Real' });
  await h.begin('report-publishing', {}, { mock: true });
  expect((await h.settle('approve')).output).toEqual({ path: null, sha256: null });
  expect((await h.begin('report-publishing', {}, { agent: 'scripted' })).status).toBe('waiting');
  await h.settle('approve');
  expect(h.read('report.md')).toBe('# Real\n');
});
