import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { found, scripted, voter } from './support.js';

const NAME = 'pr-review-fix-ci';
const check = 'grep good state || { echo "state is bad"; exit 1; }';

async function onBranch(script) {
  const h = await scripted({
    'refute a claim': voter,
    'Review a change': found(),
    'Plan the repair': '1. Make the state good.',
    'judge a piece of work': { rationale: 'It is sound.', scores: { cause: 9, restraint: 8 } },
    ...script,
  });
  h.git('switch', '--quiet', '--create', 'feature');
  h.commit({ state: 'bad\n' });
  return h;
}

function diagnosis(command) {
  const evidence = [{ command, quote: 'state is bad' }];
  return { summary: 'The state.', findings: [{ id: 'C', severity: 'P1', title: 'Real bad state', evidence }] };
}

function writing(textFor) {
  return ({ prompt }, { cwd }) => (writeFileSync(join(cwd, 'state'), textFor(prompt)), 'I changed the state.');
}

test.each([
  ['no serious fault found', 'Imagined fault'],
  ['undecided', 'Murky fault'],
  ['changes needed', 'Real fault'],
])('a review says "%s" of a finding like "%s", and only reads', async (verdict, title) => {
  const h = await onBranch({ 'Review a change': found(title) });
  const { output } = await h.begin(NAME);
  expect(output).toMatch(new RegExp(`^# Review: ${verdict}\n`));
  expect(output.includes('## Plan')).toBe(verdict === 'changes needed');
  expect(h.promptWith('Review a change')).toContain('+bad');
  expect(new Set(h.turns.map(({ sandbox }) => sandbox))).toEqual(new Set(['readonly']));
});

test('it reads a pull request and its failed jobs with gh, if that is what is checked out', async () => {
  const h = await onBranch({ 'Find why the checks': diagnosis('gh run view 7 --log-failed') });
  const request = { title: 'Add a state', body: '', baseRefName: 'main', headRefOid: h.git('rev-parse', 'HEAD') };
  h.install(
    'gh',
    `case "$1 $2" in 'pr view') echo '${JSON.stringify(request)}';; 'run list') echo '[{"databaseId":7}]';; *) echo 'state is bad';; esac`,
  );
  expect((await h.begin(NAME, { pr: 12 })).output).toContain('Real bad state (upheld)');
  h.git('switch', '--quiet', 'main');
  expect((await h.begin(NAME, { pr: 12 }, { id: 'other' })).error.hint).toContain('gh pr checkout 12');
  expect((await h.begin(NAME, {}, { id: 'empty' })).error.message).toContain('no commits of its own');
});

test('a fix needs a check', async () => {
  const h = await scripted();
  await expect(h.begin(NAME, { mode: 'fix' })).rejects.toThrow('a command that proves the fix');
});

test('the fix that passes its check lands, after a yes', async () => {
  const h = await onBranch({
    'Find why the checks': diagnosis(check),
    'Repair this branch': writing((prompt) => (prompt.includes('smallest change') ? 'worse\n' : 'good\n')),
  });
  const { waits } = await h.begin(NAME, { mode: 'fix', check });
  expect(waits).toMatchObject([{ kind: 'gate' }]);
  expect(h.read('state')).toBe('bad\n');
  const { status, output } = await h.settle('approve');
  expect([status, h.read('state')]).toEqual(['succeeded', 'good\n']);
  expect(output).toContain(`# Fixed in ${h.git('rev-parse', 'feature')}`);
});

test('it fails if no fix passes', async () => {
  const h = await onBranch({
    'Find why the checks': diagnosis('CI log'),
    'Repair this branch': writing(() => 'worse\n'),
  });
  h.write(h.outside('ci.log'), 'state is bad\n');
  const { error } = await h.begin(NAME, { mode: 'fix', check, ci: h.outside('ci.log'), candidates: 1 });
  expect([error.message, h.read('state')]).toEqual([expect.stringContaining('No candidate passed its check'), 'bad\n']);
});
