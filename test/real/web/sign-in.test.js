import { expect, test } from 'vitest';
import { GATED } from '../../server/support.js';
import { dashboard, expectAccessible, screenshots } from './browser.js';

test('the printed address signs in, and its token goes nowhere but into a header', async () => {
  const { project, page, address, url, token } = await dashboard({ 'gated.yaml': GATED });
  await project.cairn('run', 'gated.yaml');
  const requests = [];
  page.on('request', (request) => requests.push(request));
  await page.goto(address);
  await page.getByRole('link', { name: 'gated' }).waitFor();

  expect(page.url()).toBe(`${url}/ui/runs`);
  expect(await page.context().cookies()).toEqual([]);
  for (const request of requests) {
    const { authorization: _, ...headers } = request.headers();
    expect(request.url().startsWith(`${url}/`)).toBe(true);
    expect(JSON.stringify([request.url(), headers])).not.toContain(token);
  }
  await expectAccessible(page);
  await screenshots(page, 'shell');
});
