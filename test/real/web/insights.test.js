import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agent } from '../../../src/index.ts';
import { createHarness } from '../../support/harness.js';
import { expectAccessible, screenshots } from './browser.js';
import { openOn } from './seeded.js';

const DAY_MS = 86_400_000;
const MARKUP = '<b>triage</b>';
const WORKFLOWS = ['pr-review', 'pr-review', 'pr-review', 'fix-ci', 'fix-ci', 'add-types', MARKUP];

/** A month of a team's runs. Version 1.1.0 fails less, and `add-types` uses an agent that reports no cost. */
function summaries() {
  return fc.sample(fc.noBias(fc.nat(99)), { seed: 7, numRuns: 140 }).map((luck, index) => {
    const [workflow, age] = [WORKFLOWS[index % WORKFLOWS.length], 28 - index / 5];
    const [isOld, isPriced, calls] = [age > 12, workflow !== 'add-types', 4 + (luck % 9)];
    const status = luck < (isOld ? 20 : 4) ? 'failed' : luck < (isOld ? 30 : 9) ? 'partial' : 'succeeded';
    const work = (count) => ({
      calls: count,
      unpricedCalls: isPriced ? 0 : count,
      ms: count * 40_000,
      usage: {
        inputTokens: count * 30_000,
        outputTokens: count * 900,
        costUsd: isPriced && count ? count * 0.11 : null,
      },
    });
    const [failed, reused] = [Number(status !== 'succeeded'), luck % 7 === 0 ? calls - 1 : 0];
    return {
      id: String(index).padStart(20, '0'),
      revision: 1,
      workflow,
      version: isOld ? '1.0.0' : '1.1.0',
      startedAt: Math.round(Date.now() - age * DAY_MS),
      status,
      simulated: false,
      elapsedMs: calls * (isOld ? 41_000 : 28_000),
      agents: [
        { agent: isPriced ? 'claude' : 'codex', model: null, succeeded: calls - failed, failed, ...work(calls) },
      ],
      saved: { steps: reused, ...work(reused) },
    };
  });
}

test('insights shows what stats gives, and keeps simulated runs and unknown costs apart', async () => {
  const h = await createHarness({ git: false });
  await h.run(() => agent('Rehearse'), { mock: true });
  const { page, visit } = await openOn(h);
  await visit('/insights');
  await page.getByText('Left out: 1 simulated run').waitFor();

  for (const summary of summaries()) await h.sdk.telemetryReceive({ summary });
  await page.reload();
  await page.getByText('140 from the team, 1 simulated left out').waitFor();
  const { total } = await h.sdk.stats();
  const [runs, success, cost] = await page.locator('.tile-figure').allTextContents();
  expect([runs, success]).toEqual(['140', `${Math.floor(total.successRate * 100)}%`]);
  expect(cost).toBe(`≥ $${total.usage.costUsd.toFixed(2)}`);
  expect(await page.getByRole('row', { name: 'add-types' }).innerText()).toMatch(/unknown\s+unknown$/);
  await page.getByRole('button', { name: MARKUP }).waitFor();
  expect(await page.locator('.chart').count()).toBe(4);
  await expectAccessible(page);
  await screenshots(page, 'insights');

  await page.getByLabel('Workflow', { exact: true }).selectOption('pr-review');
  await page.getByLabel('Group').selectOption('version');
  await page.getByRole('button', { name: 'pr-review 1.1.0' }).press('Enter');
  await page.reload();
  await page.getByRole('heading', { name: 'pr-review 1.1.0, by day' }).waitFor();
  await page.getByText('The trend as a table').click();
  const { trend } = (await h.sdk.stats('pr-review')).groups.find(({ version }) => version === '1.1.0');
  expect(await page.getByRole('table', { name: 'Trend' }).locator('tbody tr').count()).toBe(trend.length);
  await expectAccessible(page);
  await screenshots(page, 'insights-version');

  await page.getByLabel('Workflow', { exact: true }).selectOption('');
  await page.getByLabel('Runs to count').selectOption('simulated');
  await page.getByText('These runs were simulated.').waitFor();
  await screenshots(page, 'insights-simulated');
});
