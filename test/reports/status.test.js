import { split } from 'shlex';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.js';

const flow = (ending) => `
import { approve, parallel, phase, step, workflow } from 'cairnflow';
const range = (length) => Array.from({ length }, (_, index) => index);
export default workflow({ name: 'big' }, async () => {
  await step('list', () => 1);
  for (const wave of range(40)) {
    phase('Wave ' + wave);
    await parallel(range(50).map((index) => () => step('item ' + wave + '.' + index, () => {
      if (wave === 30) throw new Error(index < 40 ? 'The disk is full' : 'Cause ' + index + '\\n' + 'x'.repeat(999));
    })));
  }
  ${ending}
});`;

test.each([
  [
    'waits',
    "await parallel(range(30).map((index) => () => approve('gate ' + index, { proposal: 'a\\n'.repeat(99) })));",
  ],
  ['a long output', "return 'line\\n'.repeat(500);"],
  ['an error', "throw new Error('It broke\\n'.repeat(99));"],
])('a large run with %s fits one screen, failures first', async (name, ending) => {
  const project = createProject({ 'big.js': flow(ending) }, { git: false });
  const summary = await project.json('run', 'big.js', '--id', 'r');
  const { stdout } = await project.cairn('status', 'r');
  const lines = stdout.trimEnd().split('\n');
  expect(lines.length).toBeLessThanOrEqual(23);
  expect(stdout).toMatch(/failed item 30.0 and 39 more: The disk is full\n[^]*50 failures in all[^]*\n {2}Wave 30 /);
  expect(lines.at(-1)).toMatch(/`cairn (resume|wait) r`/);
  if (name !== 'waits') return;

  expect(stdout).toContain('cairn approve r --hash');
  expect(await project.json('status', 'r')).toEqual(summary);
  const opens = /Wave 30 +0\/50 done, 50 failed +cairn (.*)/.exec(stdout)[1];
  expect(await project.json(...split(opens))).toHaveLength(50);
});
