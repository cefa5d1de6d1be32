// One small case for each fault that the chaos runs have found, or that a review has.
import { afterEach, expect, test, vi } from 'vitest';
import { sleep } from '../../src/index.ts';
import { createHarness, skipAhead } from '../support/harness.js';
import { createProject, REPOSITORY } from '../support/project.js';

afterEach(() => vi.restoreAllMocks());

test('a sleep is no longer for the clock being put back', async () => {
  const h = await createHarness({ onEvent: ({ type }) => type === 'wait.opened' && skipAhead(-86_400_000) });
  expect(await h.run(() => sleep(100))).toMatchObject({ status: 'succeeded' });
});

test('in a program, a step that fails before it is awaited is no unhandled rejection, and others still are', async () => {
  const project = createProject({
    'main.mjs': `import { openCairn, step, workflow } from '${REPOSITORY}dist/index.js';
      process.on('unhandledRejection', (error) => console.log('heard', error.message));
      const cairn = await openCairn();
      const run = async (end) => {
        const { status, output } = await cairn.run(workflow({ name: 'late' }, async () => {
          const failing = step('fail', () => Promise.reject(new Error('no')));
          await step('slow', () => new Promise((resolve) => setTimeout(resolve, 50)));
          return end(failing);
        }));
        console.log(status, output);
      };
      await Promise.all([run((failing) => failing.catch(({ message }) => message)), run(() => {})]);
      await run((failing) => failing.catch(() => void Promise.reject(new Error('mine'))));
      await cairn.close();`,
  });
  const { stdout, stderr } = await project.spawn(process.execPath, ['main.mjs']).done;
  expect([stdout.trim().split('\n').sort(), stderr]).toEqual([
    ['failed null', 'heard mine', 'succeeded no', 'succeeded null'],
    '',
  ]);
});
