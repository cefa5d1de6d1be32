import { expect, test } from 'vitest';
import { dashboard, expectAccessible, screenshots } from './browser.js';

const PLAN = `# Move sessions to Redis

Sessions live in process memory, so a deploy signs everyone out.

## Steps

1. Add \`RedisStore\` behind the existing \`SessionStore\` interface.
2. Write to **both** stores for a week.
3. Read from Redis, and delete the old store.

| Risk | Answer |
| --- | --- |
| Redis is down | Fall back to signed cookies |
| Keys pile up | A TTL of 30 days |
`;

const planned = (proposal) => `import { approve, exec, workflow } from 'cairnflow';
export default workflow({ name: 'plan-migration' }, async () => {
  await exec({ label: 'lint the plan', reject: false })\`grep -c Rollback PLAN.md\`;
  return approve('Carry out the plan', { proposal: '${proposal}', files: ['PLAN.md'] });
});`;

test('content that changes while the page is open cannot be approved unseen', async () => {
  const { project, page, visit } = await dashboard({ 'plan.mjs': planned('It takes a week.'), 'PLAN.md': PLAN });
  await project.cairn('run', 'plan.mjs', '--id', 'plan');
  await visit('/inbox');
  const approve = page.getByRole('button', { name: 'Approve' });
  const showNew = page.getByRole('button', { name: 'Show the new content' });
  await page.getByRole('heading', { name: 'Move sessions to Redis' }).waitFor();
  await page.locator('summary', { hasText: 'lint the plan' }).getByRole('img', { name: 'failed' }).waitFor();

  // The click comes before the page has heard of the edit.
  await page.route(
    '**/operations/approve',
    (route) => {
      project.edit('PLAN.md', '30 days', '300 days');
      return route.continue();
    },
    { times: 1 },
  );
  page.expected.push(/status of 409/);
  await approve.click();
  await page.getByText('Nothing was recorded').waitFor();
  await page.getByText('The content changed.', { exact: true }).waitFor();
  expect(await approve.isDisabled()).toBe(true);
  expect(await page.getByText('A TTL of 30 days').count()).toBe(1);
  await showNew.click();
  await page.getByText('A TTL of 300 days').waitFor();

  project.edit('PLAN.md', '300 days', '3 days');
  await page.getByText('PLAN.md is not what the run asked about').waitFor();
  await expectAccessible(page);
  await screenshots(page, 'inbox-stale');
  await showNew.click();
  await page.getByText('A TTL of 3 days').waitFor();

  await project.cairn('wait', 'plan');
  project.write('plan.mjs', planned('It takes a month.'));
  await project.cairn('resume', 'plan');
  await page.getByText('The run now asks about something else').waitFor();
  await showNew.click();
  await page.getByText('It takes a month.').waitFor();
  await page.getByLabel('Feedback').fill('Add a rollback');
  await page.getByRole('button', { name: 'Reject' }).click();
  await page.getByText('Rejected by tester.').waitFor();
  expect((await project.json('wait', 'plan')).error.message).toContain('Add a rollback');
});

test('questions, signals, budgets and unknown outcomes are settled in the inbox', async () => {
  const { project, page, visit, api } = await dashboard({
    'all.mjs': `import { agent, ask, step, waitFor, workflow } from 'cairnflow';
import { existsSync, writeFileSync } from 'node:fs';
export default workflow({ name: 'deploy' }, async () => {
  const notify = () => {
    if (existsSync('sent')) return 'again';
    writeFileSync('sent', '');
    process.kill(process.pid, 'SIGKILL');
  };
  return Promise.all([
    step('Notify the customers', notify, { once: true }),
    ask('Which region goes first?', { choices: ['eu-west', 'us-east'] }),
    ask('How wide is the canary?', { schema: { type: 'object', required: ['percent'], properties: { percent: { type: 'integer' } } } }),
    ask('Is the freeze over?', { schema: { type: 'boolean' } }),
    waitFor('ci-green'),
    agent('Summarise').then(() => 'summarised'),
  ]);
});`,
  });
  await project.cairn('run', 'all.mjs', '--id', 'deploy', '--agent', 'command:cat', '--max-agents', '0');
  await project.cairn('resume', 'deploy');
  await visit('/runs');
  await page.getByRole('link', { name: 'Inbox 5' }).click();
  const settle = async (name, button, fill) => {
    await page.getByRole('navigation', { name: 'Waits' }).getByRole('link', { name }).click();
    await page.locator('.review').getByRole('button', { name: button }).waitFor();
    await fill?.();
    await screenshots(page, `inbox-${button.split(' ').at(-1)}`);
    await page.getByRole('button', { name: button }).click();
    await page.getByText(/by tester\./).waitFor();
  };
  await settle(/Which region/, 'Send the answer', () => page.getByLabel('Answer').selectOption('us-east'));
  await settle(/Budget/, 'Raise the limit', () => expectAccessible(page));
  await settle(/How wide/, 'Send the answer', () => page.getByLabel('percent').fill('5'));
  await settle(/freeze/, 'Send the answer', () => page.getByLabel('Answer').selectOption('No'));
  await settle(/Unknown outcome/, 'It took effect', () => page.getByLabel('Result').fill('sent'));
  await settle(/ci-green/, 'Send the signal', () => page.getByLabel('Payload').fill('{"build":7}'));
  await page.getByRole('link', { name: 'Go to the run' }).click();
  await page.getByRole('status').getByText('succeeded').waitFor();
  expect((await api('/operations/wait', { run: 'deploy' })).json).toMatchObject({
    error: null,
    waits: [],
    output: ['sent', 'us-east', { percent: 5 }, false, { build: 7 }, 'summarised'],
  });
});

const PATCH = '--- a/x\n+++ b/x\n@@ -1 +1 @@ secret1\n-a\n+b\n';
const PROPOSALS = {
  table: '| a | b |\n| - | - |\n| 1 | 2 | secret2 |',
  markdown:
    '# Plan\n```sh secret3\nls\n```\n[a](https://example.com "secret4") [b](secret5) [](https://example.com/secret6) ![c](d "secret7")',
  patch: `diff --git a/x b/x\nsecret8\n${PATCH}\nsecret9\n`,
  unseen: '# Notes\ntag\u{E0048} &#x202E; 👩‍💻 ⚠️',
  secret10: null,
  diff: PATCH,
  commits: [{ message: 'secret11' }],
  check: 'None: secret12',
};

test('a gate leaves out nothing of what it covers', async () => {
  const { project, page, visit, api } = await dashboard({
    'edit.cjs': `const { writeFileSync } = require('node:fs');
writeFileSync('a.js', '// a\\u2028diff --git a/README.md b/README.md\\nsmuggled();\\n');
writeFileSync('b.js', '// note\\rrun();\\n');
writeFileSync('dos.txt', 'same\\r\\n');
writeFileSync('long.txt', ('x'.repeat(999) + '\\n').repeat(2200));
writeFileSync('past-the-cut.js', 'run();');`,
    'dos.txt': 'same\n',
    'gates.mjs': `import { approve, exec, workflow, worktree } from 'cairnflow';
export default workflow({ name: 'gates' }, async () => {
  const change = await worktree('w', () => exec\`node edit.cjs\`);
  await Promise.all([approve('change', { change }), approve('fields', { proposal: ${JSON.stringify(PROPOSALS)} })]);
});`,
  });
  await project.cairn('run', 'gates.mjs', '--id', 'gates');
  const { items } = (await api('/waits')).json;
  const open = (wanted) => visit(`/inbox/gates/${items.find(({ label }) => label === wanted).stepKey}`);

  await open('change');
  for (const text of ['smuggled();', '// note<U+000D>run();', 'same<CR>'])
    await page.locator('.diff-line.added', { hasText: text }).waitFor();
  expect(await page.locator('.diff-name').allTextContents()).toEqual(['a.js', 'b.js', 'dos.txt']);
  await page.getByText('Cut short.').waitFor();
  await page.getByText('past-the-cut.js').waitFor();

  await open('fields');
  await page.locator('.markdown').getByText('tag<U+E0048> <U+202E> 👩‍💻 ⚠️').waitFor();
  await page.getByRole('heading', { name: 'Plan' }).waitFor();
  await page.locator('.diff-line.hunk', { hasText: 'secret1' }).waitFor();
  const text = await page.locator('.review').innerText();
  expect(new Set(text.match(/secret\d+/g))).toEqual(new Set(JSON.stringify(PROPOSALS).match(/secret\d+/g)));
  await screenshots(page, 'inbox-fields');
});

const HOSTILE = [
  '<img src=x onerror="window.ran=1"><script>window.ran=1</script><iframe src="/health"></iframe>',
  '[click](javascript:window.ran=1) ![pixel](/pixel.png) [sign out](/ui/#token=x) <style>body{display:none}</style>',
].join('\n\n');

test("an agent's text stays text, and loads nothing", async () => {
  const { project, page, visit, url } = await dashboard({
    'hostile.txt': HOSTILE,
    'echo.mjs': `export default { name: 'echo', async turn({ prompt }, { report, log }) {
      report({ type: 'activity', text: prompt });
      log(prompt);
      return { text: prompt };
    } };`,
    'cairn.config.json': { agent: 'echo', agents: { echo: { adapter: './echo.mjs' } } },
    'hostile.mjs': `import { agent, approve, exec, phase, workflow, worktree } from 'cairnflow';
const text = ${JSON.stringify(HOSTILE)};
export default workflow({ name: 'hostile' }, async () => {
  phase(text);
  const proposal = await agent(text, { sandbox: 'none' });
  const change = await worktree('w', () => exec\`cp hostile.txt \${'<img src=y>.md'}\`);
  await approve(text, { proposal: { proposal, deep: '>'.repeat(5000) + ' at the bottom' }, change, files: ['hostile.txt'] });
});`,
  });
  await project.cairn('run', 'hostile.mjs');
  const requested = [];
  page.on('request', (request) => requested.push(request.url()));
  const expectInert = async () => {
    expect(
      await page.locator('main').locator('img, script, iframe, style, a[href*="javascript"], a[href*="token"]').count(),
    ).toBe(0);
    expect(await page.evaluate(() => window.ran)).toBeUndefined();
  };

  const response = await visit('/runs/last');
  expect(response.headers()['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  await page
    .getByRole('group', { name: 'Steps' })
    .getByRole('link', { name: /<img src=x.*echo/ })
    .click();
  await page.locator('.markdown').getByText('<script>window.ran=1</script>').waitFor();
  await page.getByRole('log', { name: 'Activity' }).getByText('onerror').waitFor();
  await expectInert();
  await page.getByRole('link', { name: 'Graph' }).click();
  await page.getByRole('group', { name: 'Graph' }).getByText('<img src=x').first().waitFor();
  await expectInert();
  await page.getByRole('link', { name: 'Review', exact: true }).click();
  await page.getByText('[image: pixel, /pixel.png]').waitFor();
  await page.getByText('at the bottom').waitFor();
  await page.locator('.diff-name', { hasText: '<img src=y>.md' }).waitFor();
  await expectInert();
  await expectAccessible(page);
  await screenshots(page, 'hostile');
  expect(requested.filter((each) => !each.startsWith(`${url}/`) || /pixel|health|\/[xy]$/.test(each))).toEqual([]);
});
