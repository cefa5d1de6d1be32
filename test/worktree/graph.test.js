import { expect, test } from 'vitest';
import { withEditor } from '../support/harness.js';

async function withGraph(steps, { files, ...top } = {}) {
  const h = await withEditor({ files: { 'flow.json': { ...top, steps }, ...files } });
  h.start = (options) => h.sdk.run('flow.json', { id: 'r', ...options });
  return h;
}

test('each item gets a worktree, and one that fails the check is kept from the branch', async () => {
  const h = await withGraph(
    [
      { id: 'edit', forEach: ['a', 'bad', 'c'], isolation: 'worktree', agent: 'write ${{ item }} x', cwd: 'sub' },
      { id: 'merge', land: 'edit', batch: true, check: { run: 'test ! -e sub/bad' } },
    ],
    { concurrency: 1, files: { 'sub/keep': '' } },
  );
  expect((await h.start()).error).toMatchObject({ code: 'CHECK_FAILED', message: expect.stringContaining('1 of 3') });
  expect(h.git('ls-files', 'sub')).toBe('sub/a\nsub/c\nsub/keep');
  await h.start();
  expect(h.turns).toHaveLength(3);
});

test('the steps of a block share a worktree, read what is around them and send work back', async () => {
  const h = await withGraph([
    { id: 'name', value: 'f' },
    {
      id: 'fix-it',
      isolation: 'worktree',
      steps: [
        { id: 'edit', run: ['sh', '-c', 'echo x >> "$0"', '${{ steps.name.output }}'] },
        { id: 'test', run: 'test $(wc -l < f) = 2', onFailure: { goto: 'edit' } },
      ],
    },
    {
      id: 'merge',
      land: 'fix-it',
      check: { run: 'test -e f' },
      confirm: true,
      message: 'Add ${{ steps.name.output }}',
    },
  ]);
  const { waits } = await h.start();
  expect([waits[0].proposal.diff, h.exists('f')]).toEqual([expect.stringContaining('+x\n+x'), false]);
  const { output } = await h.sdk.approve('r', { wait: true });
  expect([output, h.git('log', '-1', '--format=%s')]).toEqual([
    { commit: h.git('rev-parse', 'HEAD'), verified: true },
    'Add f',
  ]);
});

test("--confirm passes a landing's gate by the step's id", async () => {
  const h = await withGraph([
    { id: 'edit', isolation: 'worktree', run: 'touch f' },
    { id: 'merge', land: 'edit', check: { run: 'test -e f' }, confirm: true },
  ]);
  expect([(await h.start({ confirm: ['merge'] })).status, h.exists('f')]).toEqual(['succeeded', true]);
});

test('a skipped step lands nothing, and an answer is cached', async () => {
  const h = await withGraph([
    { id: 'read', agent: 'look', cache: { files: 'flow.json' } },
    { id: 'edit', if: false, isolation: 'worktree', run: 'touch f' },
    { id: 'merge', land: 'edit', check: 'unverified' },
  ]);
  await h.start();
  expect(await h.start({ id: 'again' })).toMatchObject({ status: 'succeeded', output: null, counts: { ran: 0 } });
});

test('mistakes are found before anything runs', async () => {
  const h = await withGraph([
    { id: 'plain', steps: [{ id: 'inner', agent: '${{ steps.nowhere.output }} ${{ item }}' }] },
    { id: 'unchecked', land: 'plain' },
    { id: 'prose', land: 'inner', check: 'npm test' },
  ]);
  const { problems } = await h.sdk.validate('flow.json');
  expect(problems.map(({ message }) => message.slice(0, 27)).toSorted()).toEqual([
    'Give it a check such as `ch',
    'Give it a check such as `ch',
    'Step "plain" has no change.',
    'There is no step "inner".',
    'There is no step "nowhere".',
    '`item` exists only in a ste',
  ]);
});
