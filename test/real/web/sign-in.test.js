import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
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
});

test('a pasted token gives its own rights until it is revoked, and no other port can use it', async () => {
  const { project, page, url, api } = await dashboard({ 'gated.yaml': GATED });
  await project.cairn('run', 'gated.yaml');
  const { token } = await project.json('token', 'create', 'guest');
  page.expected.push(/status of 401/, /CORS policy|net::ERR_FAILED/);
  await page.goto(`${url}/ui/inbox#token=wrong`);
  await page.getByLabel('Or paste a token').fill(` ${token} `);
  await expectAccessible(page);
  await screenshots(page, 'sign-in');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.getByText('Your token lacks the right to approve.').waitFor();

  const neighbour = createServer((_request, response) => response.setHeader('Content-Type', 'text/html').end());
  await once(neighbour.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void neighbour.close());
  const other = await page.context().newPage();
  await other.goto(`http://127.0.0.1:${neighbour.address().port}`);
  const attempt = async (server) => [
    localStorage.length,
    await fetch(`${server}/runs`, { credentials: 'include' }).catch(() => 'refused'),
  ];
  expect(await other.evaluate(attempt, url)).toEqual([0, 'refused']);
  await other.close();

  await api('/operations/tokenRevoke', { name: 'guest' });
  await page.getByRole('heading', { name: 'Sign in to Cairn' }).waitFor();
});
