import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../../support/project.js';
import { dashboard, expectAccessible, screenshots, startServer } from './browser.js';
import { SHOP } from './shop.js';

const statusOf = (page, status) => page.getByRole('status').getByText(status, { exact: true }).waitFor();

test('a live run is watched to its gate, and its diff is approved', async () => {
  const { project, page, visit } = await dashboard(SHOP);
  const hold = project.outside('hold');
  project.write(hold, '');
  const env = { HOLD: hold, PACE: process.env.SCREENSHOTS ? '8' : '0' };
  const running = project.start('run', 'audit-routes', '--id', 'nightly/7', { env });
  await visit('/runs');
  await page.getByRole('link', { name: /audit-routes/ }).click();
  await statusOf(page, 'running');

  // The fan-out is folded, and those of its steps that still run stay in sight.
  const steps = page.getByRole('group', { name: 'Steps' });
  await steps.getByRole('button', { name: /33 × Review src\/… 1 retried/ }).waitFor();
  await page.getByRole('button', { name: 'running 4' }).waitFor();
  await page.getByText('31 of 35').waitFor();
  await screenshots(page, 'timeline');
  await steps.getByRole('link', { name: /running Review src\/shipping\/list.js/ }).click();
  const panel = page.getByRole('complementary', { name: 'Step' });
  await panel.getByText('Review src/shipping/list.js for missing access checks').waitFor();
  await panel.getByRole('log').getByText('Grep requireUser').waitFor();
  await expectAccessible(page);
  await screenshots(page, 'step-live');

  rmSync(hold);
  await panel.getByRole('log').getByText('Read src/shipping/rates.js').waitFor();
  await panel.getByRole('heading', { name: 'src/shipping/list.js', exact: true }).waitFor();
  await page.keyboard.press('Escape');
  await statusOf(page, 'waiting');
  expect((await running.done).exitCode).toBe(4);

  await page.getByRole('button', { name: 'retried 1' }).click();
  await expect.poll(() => steps.getByRole('link').count(), { timeout: 40_000 }).toBe(1);
  await steps.focus();
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await panel.getByRole('alert').getByText('The model is overloaded.').waitFor();
  await screenshots(page, 'step-retried');

  await page.getByRole('link', { name: 'Graph' }).click();
  const graph = page.getByRole('group', { name: 'Graph' });
  await graph.getByRole('link', { name: /33 × Review.*on the critical path/ }).waitFor();
  await screenshots(page, 'graph');
  await graph.getByRole('link', { name: /Bound the refund/ }).click();
  await panel.getByText('if (!order) return response.status(404).end();').waitFor();
  await expectAccessible(page);
  await screenshots(page, 'step-diff');

  await page.getByRole('link', { name: 'Review', exact: true }).click();
  await page.getByRole('heading', { name: 'Land refund-limits on main' }).waitFor();
  await page.locator('.diff-line.added', { hasText: 'owner: request.user.id' }).waitFor();
  await page.getByText('3 passed').waitFor();
  await expectAccessible(page);
  await screenshots(page, 'inbox-diff');
  expect(project.read('src/billing/refund.js')).not.toContain('owner');
  await page.getByLabel('Feedback').fill('Good catch');
  await page.getByRole('button', { name: 'Approve' }).click();
  await page.getByText('Approved by tester.').waitFor();
  await page.getByRole('link', { name: 'Go to the run' }).click();
  await statusOf(page, 'succeeded');
  expect(project.git('show', 'main:src/billing/refund.js')).toContain('owner: request.user.id');
  await screenshots(page, 'timeline-done');
  await page.getByRole('link', { name: 'Details' }).click();
  await page.getByRole('log').getByText('Found 33 routes').waitFor();
  await screenshots(page, 'details');
});

const RELEASE = `import { agent, exec, workflow } from 'cairnflow';
const input = {
  type: 'object',
  required: ['version'],
  properties: {
    version: { type: 'string', pattern: '^\\\\d', description: 'The version to release, such as 2.4.0.' },
    channel: { enum: ['stable', 'beta'], default: 'stable' },
    reviewers: { type: 'integer', minimum: 1, default: 2, description: 'How many agents read the notes.' },
    packages: { type: 'array', items: { type: 'string' } },
    announce: { type: 'boolean', default: true, description: 'Post the notes once it is out.' },
  },
};
export default workflow({ name: 'release', description: 'Drafts the notes and checks a release.', input }, async (given) => {
  await agent('Draft the notes', { label: 'notes' });
  await exec({ label: 'changelog', sandbox: 'readonly' })\`cat CHANGELOG.md\`;
  return given;
});`;

test('a run is started from its form, resumed, redone and forked', async () => {
  const { project, page, visit, api } = await dashboard({ 'workflows/release.mjs': RELEASE });
  symlinkSync('/usr/bin/bwrap', join(project.bin, 'bwrap'));
  await visit('/runs');
  await page.getByText('No runs yet').waitFor();
  await screenshots(page, 'runs-empty');
  await page.getByRole('link', { name: 'Start a run' }).click();
  await page.getByRole('link', { name: /^release Drafts/ }).click();
  await page.getByLabel('version').fill('next');
  await page.getByLabel('channel').selectOption('beta');
  await page.getByLabel('packages').fill('core\n\n cli ');
  await page.getByLabel('announce').uncheck();
  await page.getByLabel('Simulate the agents').check();
  page.expected.push(/status of 400/);
  await page.getByRole('button', { name: 'Start' }).click();
  await page
    .getByRole('alert')
    .getByText(/version/)
    .first()
    .waitFor();
  await expectAccessible(page);
  await screenshots(page, 'start');
  await page.getByLabel('version').fill('2.4.0');
  await page.getByRole('button', { name: 'Start' }).click();
  await statusOf(page, 'failed');
  await page.getByRole('link', { name: /notes simulated/ }).waitFor();
  await screenshots(page, 'timeline-failed');

  project.write('CHANGELOG.md', 'News');
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'Resume' }).click();
  await dialog.getByText('1 step would run first, and 1 result would be reused').waitFor();
  await screenshots(page, 'resume');
  await dialog.getByRole('button', { name: 'Resume' }).click();
  await statusOf(page, 'succeeded');
  const { runId, output } = (await api('/runs/last')).json;
  expect(output).toEqual({
    version: '2.4.0',
    channel: 'beta',
    reviewers: 2,
    packages: ['core', 'cli'],
    announce: false,
  });

  project.write('CHANGELOG.md', 'Later news');
  await page.getByRole('link', { name: /notes reused/ }).waitFor();
  await page.getByRole('link', { name: /changelog/ }).click();
  await page.getByRole('button', { name: 'Redo' }).click();
  await dialog.getByRole('button', { name: 'Redo' }).click();
  await page.getByRole('log', { name: 'Output' }).getByText('Later news').waitFor();
  await page.getByText('Sandbox: readonly').waitFor();
  await screenshots(page, 'step-command');

  await page.getByRole('button', { name: 'Fork from here' }).click();
  await dialog.getByRole('button', { name: 'Fork' }).click();
  await page.getByRole('link', { name: runId }).waitFor();
  await until(async () => (await api('/runs/last')).json.status !== 'running');

  await page.getByRole('link', { name: 'Runs', exact: true }).click();
  await page.getByRole('row').nth(2).waitFor();
  await expectAccessible(page);
  await page.keyboard.press('/');
  await page.keyboard.type(runId.toUpperCase());
  await page.getByRole('row').nth(2).waitFor({ state: 'detached' });
  await page.getByRole('button', { name: 'cancelled' }).click();
  await page.reload();
  await page.getByText('No run matches').waitFor();
});

test('a long run scrolls to its end, outlasts its server, and is cancelled', async () => {
  const { project, page, visit, child, url, token } = await dashboard({
    'long.mjs': `import { step, waitFor, workflow } from 'cairnflow';
export default workflow({ name: 'long' }, async () => {
  await Promise.all(Array.from({ length: 2000 }, (_, n) => step('item ' + n, () => n)));
  await waitFor('first');
  await waitFor('second');
});`,
  });
  await project.cairn('run', 'long.mjs');
  await visit('/runs/last');
  const steps = page.getByRole('group', { name: 'Steps' });
  await steps.getByRole('button', { name: /2,000 × item/ }).click();
  // Folded, it shows only its slowest step, which may be any.
  await steps.getByRole('link').nth(5).waitFor();
  await page.keyboard.press('End');
  await steps.getByRole('link', { name: 'item 1999' }).waitFor();
  expect(await steps.getByRole('listitem').count()).toBeLessThan(60);
  await page.keyboard.press('ArrowDown');
  await steps.locator('a:focus').waitFor();

  page.expected.push(/net::ERR_/);
  child.kill('SIGKILL');
  await page.getByText('The connection is lost').waitFor();
  await screenshots(page, 'offline');
  await project.cairn('signal', 'last', 'first', '--wait');
  await startServer(project, '--port', new URL(url).port, '--token', token);
  await page.getByText('Waiting: second').waitFor();
  await page.getByText('The connection is lost').waitFor({ state: 'detached' });

  await page.getByRole('button', { name: 'Cancel' }).click();
  await page.getByRole('button', { name: 'Cancel the run' }).click();
  await statusOf(page, 'cancelled');
});
