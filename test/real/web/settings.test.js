import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { dashboard, expectAccessible, newPage, screenshots } from './browser.js';

const FILES = {
  'workflows/triage.yaml':
    'name: triage\ninputs:\n  limit: { type: integer, default: 5 }\nsteps:\n  - id: list\n    run: echo hello\n',
};
const REFUSED = /status of 4\d\d/;

test('a schedule is made, paused, run and deleted', async () => {
  const { page, visit, api } = await dashboard(FILES);
  const press = (name) => page.getByRole('button', { name, exact: true }).click();
  const schedules = async () => (await api('/operations/scheduleList', {})).json;
  await api('/operations/scheduleCreate', { workflow: 'triage', id: 'weekly-rehearsal', every: '7d', mock: true });
  await visit('/settings');
  await press('New schedule');
  await page.getByLabel('Name').fill('mornings');
  await page.getByLabel('Workflow').selectOption('triage');
  await page.getByLabel('limit').fill('20');
  await page.getByLabel('Start it').selectOption('cron');
  await page.getByLabel('Cron expression').fill('at nine');
  page.expected.push(REFUSED);
  await press('Create the schedule');
  await page.getByRole('dialog').getByRole('alert').waitFor();
  await expectAccessible(page);
  await screenshots(page, 'schedule-new');
  await page.getByLabel('Cron expression').fill('0 9 29 2 *');
  await press('Create the schedule');

  await press('Pause mornings');
  await page.getByRole('button', { name: 'Resume mornings' }).waitFor();
  expect(await schedules()).toMatchObject([
    { id: 'mornings', kind: 'cron', input: { limit: 20 }, status: 'paused' },
    {},
  ]);
  await expectAccessible(page);
  await screenshots(page, 'schedules');
  await press('Run mornings now');
  await press('Start the run');
  await page.waitForURL(/\/runs\/mornings-now/);
  await api('/operations/wait', { run: 'last' });
  await page.goBack();
  await press('History of mornings');
  await page.getByRole('dialog').getByText('succeeded').waitFor();
  await screenshots(page, 'schedule-history');
  await page.keyboard.press('Escape');
  await press('Delete mornings');
  await press('Delete');
  await page.getByRole('row', { name: 'mornings' }).waitFor({ state: 'detached' });
  expect(await schedules()).toHaveLength(1);
});

test("a routine's secret is shown once, and signs its events", async () => {
  const { page, visit, api } = await dashboard(FILES);
  await visit('/settings/routines');
  await page.getByText('No routines').waitFor();
  await page.getByRole('button', { name: 'New routine' }).click();
  await page.getByLabel('Name').fill('on-push');
  await page.getByLabel('Workflow').selectOption('triage');
  await page.getByLabel('Only these events').fill('push');
  await page.getByLabel('Only with these values').fill('ref=refs/heads/main');
  await page.getByRole('button', { name: 'Create the routine' }).click();
  const secret = await page.getByRole('dialog').locator('pre').textContent();
  await page.getByRole('button', { name: 'Done' }).click();
  await page.getByText('ref is refs/heads/main').waitFor();
  expect(await page.content()).not.toContain(secret);
  await expectAccessible(page);
  await screenshots(page, 'routines');

  const body = JSON.stringify({ ref: 'refs/heads/main' });
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  const headers = { 'X-Hub-Signature-256': signature, 'X-GitHub-Event': 'push', 'X-GitHub-Delivery': 'd1' };
  expect((await api('/hooks/on-push', body, { token: null, headers })).status).toBe(200);
  expect((await api('/operations/wait', { run: 'last' })).json.status).toBe('succeeded');
});

test('a token is made and revoked, and a weaker one is offered none of it', async () => {
  const { page, visit, api, url } = await dashboard(FILES);
  await api('/operations/tokenCreate', { name: 'ci', can: ['report'] });
  await visit('/settings/tokens');
  await page.getByRole('button', { name: 'New token' }).click();
  await page.getByLabel('Name').fill('reviewer');
  await page.getByLabel('approve').check();
  expect(await page.getByRole('checkbox').count()).toBe(6);
  await expectAccessible(page);
  await screenshots(page, 'token-new');
  await page.getByRole('button', { name: 'Create the token' }).click();
  const token = await page.getByRole('dialog').locator('pre').textContent();
  await screenshots(page, 'token-made');
  await page.getByRole('button', { name: 'Done' }).click();
  await page.getByRole('row', { name: 'reviewer' }).waitFor();
  await page.locator('button:focus', { hasText: 'New token' }).waitFor();
  expect((await api('/session', undefined, { token })).json.caller).toEqual({
    name: 'reviewer',
    rights: ['read', 'approve'],
  });
  await expectAccessible(page);
  await screenshots(page, 'tokens');

  const weaker = await newPage();
  await weaker.goto(`${url}/ui/settings/tokens#token=${token}`);
  await weaker.getByText('Your token cannot manage tokens').waitFor();
  await weaker.getByRole('link', { name: 'Schedules' }).click();
  await weaker.getByText('No schedules').waitFor();
  expect(await weaker.getByRole('button', { name: 'New schedule' }).count()).toBe(0);
  await weaker.close();

  await page.getByRole('button', { name: 'Revoke reviewer' }).click();
  await page.getByRole('button', { name: 'Revoke', exact: true }).click();
  await page.getByRole('row', { name: 'reviewer' }).waitFor({ state: 'detached' });
  expect((await api('/session', undefined, { token })).status).toBe(401);
});
