import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agent, board } from '../../../src/index.ts';
import { bestOf } from '../../../src/patterns/index.ts';
import { reviewed } from '../../reports/review.js';
import { createHarness } from '../../support/harness.js';
import { dashboard, expectAccessible, screenshots } from './browser.js';
import { openOn } from './seeded.js';

const MARKUP = '<img src="x" onerror="document.title = 1"> <b>bold</b>';
const ANSWER = `## Do not ship

One fault blocks the release: **the user lookup is open to SQL injection**.

1. Pass \`request.id\` as a parameter.
2. Add a test with a quote in the id.

${MARKUP}`;

test('the report shows findings with their code and votes, and the audit what was refused', async () => {
  const h = await reviewed({ answer: ANSWER, naming: MARKUP });
  const { page, visit } = await openOn(h);
  await visit('/runs/r/report');
  await page.getByRole('heading', { name: 'Do not ship' }).waitFor();
  await screenshots(page, 'report');

  const injection = page.getByRole('article').filter({ hasText: 'SQL injection in the user lookup' }).first();
  expect(await injection.locator('[data-line="2"]').textContent()).toContain("db.query('SELECT * FROM users");
  expect(await injection.locator('figcaption').allInnerTexts()).toEqual([
    expect.stringMatching(/src\/my db\.js:2\s+checked/),
    expect.stringMatching(/example\.com\/sql\s+unchecked/),
  ]);
  await injection.getByText('2 of 3 reviewers upheld it, and 1 gave no vote').click();
  await injection.getByText('The model went away.').waitFor();
  expect(await page.getByRole('heading', { name: 'Retries never end' }).isVisible()).toBe(false);
  await page.getByText('1 dismissed finding').click();
  await page.getByRole('heading', { name: 'Retries never end' }).waitFor();
  await page.getByRole('heading', { name: MARKUP }).waitFor();
  expect(await page.locator('main img, main b').count()).toBe(0);
  await expectAccessible(page);
  await injection.getByRole('button', { name: 'voter 1' }).click();
  await page.getByText('refute a claim').first().waitFor();
  await screenshots(page, 'report-step');
  await page.goBack();

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'SARIF' }).click(),
  ]);
  expect(JSON.parse(readFileSync(await download.path(), 'utf8')).version).toBe('2.1.0');

  await page.getByRole('link', { name: 'Audit' }).click();
  await page.getByRole('heading', { name: 'Audit trail' }).waitFor();
  await page.getByText('Send it to the team.').waitFor();
  await page.locator('summary').filter({ hasText: '1 missing' }).first().click();
  await expectAccessible(page);
  await screenshots(page, 'audit');
  await page.getByLabel('Filter by outcome').selectOption('denied');
  await page.reload();
  await page.getByText('npm install left-pad').waitFor();
  expect(new Set(await page.locator('.audit-entry > .badge').allTextContents())).toEqual(new Set(['denied']));
});

test("a graph's items are told apart, and their audit trail comes in pages", async () => {
  const areas = Array.from({ length: 120 }, (_, n) => `area-${n}`);
  const { project, page, visit } = await dashboard({
    'each.json': {
      name: 'each',
      steps: [{ id: 'review', forEach: areas, concurrency: 1, agent: 'Review ${{ item }}' }],
    },
  });
  await project.cairn('run', 'each.json', '--mock', '--id', 'r');
  await visit('/runs/r?search=area-119');
  await page.getByRole('link', { name: /review area-119/ }).click();
  await page.getByRole('complementary', { name: 'Step' }).getByText('area-119', { exact: true }).waitFor();

  await page.getByRole('link', { name: 'Audit' }).click();
  await page.getByText('1 to 100 of 120').waitFor();
  await page.getByRole('button', { name: 'Later' }).click();
  await page.getByText('101 to 120 of 120').waitFor();
  expect(await page.locator('.audit-entry').count()).toBe(20);
  await page.getByLabel('Filter by outcome').selectOption({ label: 'claimed (120)' });
  await page.getByText('1 to 100 of 120').waitFor();
});

test('candidates stand side by side with their scores and changes, and a person can select one', async () => {
  const retries = {
    backoff: 'await retry(send, { delay: (n) => 2 ** n });',
    queue: 'await queue.add(send);',
    loop: 'while (!send());',
  };
  const h = await createHarness({
    files: { 'mail.js': 'await send();\n' },
    answer({ prompt }, { cwd }) {
      const [, name] = /^Fix it with a (\w+)/.exec(prompt) ?? [];
      if (name) h.write(`${cwd}/mail.js`, `${retries[name]}\n`);
      if (name) return `Sends the mail again through a **${name}**.`;
      if (!prompt.includes('correctness')) return prompt.includes('short') ? 'Retry mail' : MARKUP;
      const isBest = prompt.includes('delay');
      const rationale = isBest
        ? 'It spares the server, in one line.'
        : 'It works, but needs a worker that we do not run.';
      return JSON.stringify({ rationale, scores: { correctness: isBest ? 9 : 7, simplicity: isBest ? 8 : 4 } });
    },
  });
  await h.run(async () => {
    await bestOf('Retry mail that fails', {
      label: 'Retry mail that fails',
      candidates: Object.keys(retries).map((name) => ({ name })),
      edits: true,
      make: ({ name }) => agent(`Fix it with a ${name}`),
      check: (value) => !value.includes('loop'),
      judges: 2,
      criteria: ['correctness', 'simplicity'],
    });
    const candidates = [{ name: 'short', lens: 'short' }, { name: 'long' }];
    return (await bestOf('Title the change', { label: 'Title', candidates, judges: 'person' })).winner;
  });
  const { page, visit } = await openOn(h);
  await visit('/runs/r/candidates');
  const [backoff, queue, loop] = Object.keys(retries).map((name) => page.getByRole('article', { name }));
  await backoff.getByText('delay').waitFor();
  expect(await backoff.locator('header').innerText()).toMatch(/selected\s+8\.5/);
  expect(await queue.getByRole('meter', { name: 'simplicity' }).getAttribute('value')).toBe('4');
  expect(await loop.locator('header').innerText()).toContain('failed its check');
  expect((await backoff.boundingBox()).y).toBe((await queue.boundingBox()).y);
  await queue.getByText('What 2 judges said').click();
  expect(await page.locator('main img, main b').count()).toBe(0);
  await expectAccessible(page);
  await screenshots(page, 'candidates');

  await page.getByRole('button', { name: 'Select short' }).click();
  await page.getByLabel('Why this one?').fill('It fits a subject line.');
  await page.getByRole('button', { name: 'Select and continue' }).click();
  await page.getByText('Selected: short').waitFor();
  expect(await h.sdk.wait('r')).toMatchObject({ status: 'succeeded', output: 'short' });
});

test('the board shows a conflict first, and a person settles it', async () => {
  const h = await createHarness({ git: false });
  await h.run(async () => {
    const fact = { kind: 'fact', topic: 'storage', key: 'database' };
    await board.write({ ...fact, author: 'backend', value: 'PostgreSQL 15', text: 'From `docker-compose.yml`.' });
    await board.write({ ...fact, author: 'ops', value: 'PostgreSQL 16', text: 'Production was upgraded in March.' });
    await board.write({ kind: 'task', title: 'Rehearse the migration', assignee: 'ops', topic: 'storage' });
    await board.write({ kind: 'memory', text: 'Migrations need a lock timeout.', value: { lock_timeout: '5s' } });
    await board.write({ kind: 'message', author: 'reviewer', text: MARKUP });
  });
  const { page, visit } = await openOn(h);
  await visit('/runs/r/board');
  const conflict = page.getByRole('heading', { name: '1 conflict' });
  await conflict.waitFor();
  await page.getByText(MARKUP).waitFor();
  await expectAccessible(page);
  await screenshots(page, 'board');

  await page.getByRole('button', { name: 'This one holds' }).last().click();
  await page.getByLabel('Why?').fill('Production counts.');
  await page.getByRole('button', { name: 'Settle the conflict' }).click();
  await conflict.waitFor({ state: 'detached' });
  expect(await h.sdk.boardRead({ run: 'r', kind: 'fact' })).toMatchObject([{ value: 'PostgreSQL 16' }]);
  await page.getByLabel('Search the board').pressSequentially('lock timeout');
  await expect
    .poll(() => page.getByRole('article').allInnerTexts(), { timeout: 40_000 })
    .toEqual([expect.stringContaining('Migrations need')]);

  await page.getByRole('link', { name: 'Candidates' }).click();
  await page.getByText('No candidates').waitFor();
});
