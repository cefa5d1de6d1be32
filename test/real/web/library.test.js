import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { reviewPackage, startRegistry, tarballOf, withNpm } from '../../packages/support.js';
import { createProject } from '../../support/project.js';
import { expectAccessible, newPage, screenshots, startServer } from './browser.js';

const NAME = '@team/review';
const MARKUP = '<img src=x onerror=alert(1)>';

/** Every call costs 25 cents. */
const PRICED = `export default { name: 'priced', async turn(_turn, { report }) {
  report({ type: 'usage', usage: { inputTokens: 100, outputTokens: 10, costUsd: 0.25 } });
  return { text: 'Fine' };
} };`;

function release(version, changelog) {
  const files = reviewPackage(version);
  const manifest = files['review/package.json'];
  return tarballOf({
    ...files,
    'review/package.json': { ...manifest, keywords: ['quality', 'bugs'], cairn: { ...manifest.cairn, changelog } },
    'review/README.md': `# Review\n\nReads a folder, and **reports bugs** in the house style.\n\n${MARKUP}\n`,
    'review/skills/style/cairn-skill.yaml': 'effect: read\nupstream: { repo: https://example.com/skills.git, ref: v2 }',
  });
}

async function library(files) {
  const registry = await startRegistry();
  const config = { registry: registry.url, agent: 'priced', agents: { priced: { adapter: 'priced.mjs' } } };
  const project = withNpm(
    createProject({ ...files, 'cairn.config.json': config, 'priced.mjs': PRICED }),
    registry.npmrc,
  );
  const { url, token, api } = await startServer(project);
  const page = await newPage();
  const look = async (name) => {
    await expectAccessible(page);
    await screenshots(page, `library-${name}`);
  };
  return {
    ...{ registry, project, page, api, look },
    visit: (path, as = token) => page.goto(`${url}/ui${path}#token=${as}`),
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    follow: (name) => page.getByRole('link', { name, exact: true }).click(),
  };
}

test('a package is found, read, installed, updated and removed, and each version has its figures', async () => {
  const { registry, project, page, api, visit, press, follow, look } = await library();
  registry.add(await release('1.0.0'));
  await visit('/library');
  await page.getByText('No packages yet').waitFor();
  await page.getByRole('searchbox').fill('Quality');
  await press('Search');
  await follow(NAME);
  await page.getByText(MARKUP).waitFor();
  await page.getByText('42', { exact: true }).waitFor();
  expect(await page.locator('main img').count()).toBe(0);
  await look('package');
  await press('Install 1.0.0');
  await page.getByText(`Installed ${NAME} 1.0.0`).waitFor();

  for (const id of ['yes', 'no'])
    await api('/operations/run', { workflow: NAME, id, confirm: id === 'yes' ? ['gate'] : [] });
  await api('/operations/reject', { run: 'no', wait: true });
  registry.add(await release('1.1.0', 'Reads tests too.'));
  await visit('/library?q=*');
  await page.getByText('you have 1.0.0').waitFor();
  await look('overview');
  await page.getByRole('link', { name: NAME }).first().click();
  await page.getByText('Version 1.1.0 is out').waitFor();
  await follow('Versions');
  const row = (version) => page.getByRole('row', { name: version }).getByRole('cell').allInnerTexts();
  await expect
    .poll(() => row('1.0.0'), { timeout: 40_000 })
    .toMatchObject({ 2: '2', 3: '50%', 5: '$0.25', 6: '$0.50' });
  await look('versions');

  await follow('Read 1.1.0');
  await press('Update to 1.1.0');
  await page.getByText(`Updated ${NAME} from 1.0.0 to 1.1.0`).waitFor();
  expect(JSON.parse(project.read('cairn.lock.json')).packages[NAME].version).toBe('1.1.0');
  await follow('Source');
  await follow('prompts/look.md');
  await page.getByText('as of 1.1.0').waitFor();
  await look('source');
  await press('Remove');
  await press('Remove it');
  await page.getByText('No packages yet').waitFor();
});

test("a pasted workflow and one of the project's are published, after their files and destination were shown", async () => {
  const { registry, page, visit, press, follow, look } = await library({
    'workflows/triage.yaml': 'steps: [{ id: a, agent: Triage }]',
  });
  await visit('/library/publish?from=text');
  await page.getByLabel('Workflow').fill('name: lint\nsteps:\n  - id: lint\n    rnu: npm run lint\n');
  await page.getByLabel('Package name').fill('@team/lint');
  await page.getByLabel('Keywords').fill('style, ci');
  page.expected.push(/status of 400/);
  await press('Review');
  await page.getByRole('alert').getByText('pasted/workflow.yaml:').waitFor();
  await look('publish');
  await page.getByLabel('Workflow').fill('name: lint\nsteps:\n  - id: lint\n    run: npm run lint\n');
  await press('Review');
  await page.getByText('Whoever the registry lets read').waitFor();
  await look('review');
  expect(registry.uploads).toEqual([]);
  await press('Publish 0.1.0');
  await page.getByText('Published @team/lint 0.1.0').waitFor();

  await follow('Back to the library');
  await follow('Publish');
  await page.getByLabel('Workflow').fill('triage');
  await page.getByLabel('Version').fill('2.0.0');
  await press('Review');
  await press('Publish 2.0.0');
  await page.getByText('Published triage 2.0.0').waitFor();
  expect(registry.uploads).toMatchObject([
    { access: 'restricted', versions: { '0.1.0': { keywords: ['style', 'ci', 'cairn-workflow'] } } },
    { name: 'triage' },
  ]);
});

test('a missing package is restored, and a token that cannot manage only reads', async () => {
  const { project, page, api, visit, press, follow, look } = await library();
  await project.cairn('pull', await release('1.0.0'));
  rmSync(project.path('.cairn-packages'), { recursive: true });
  await visit('/library');
  await page.getByText('missing', { exact: true }).waitFor();
  await look('missing');
  await press('Restore');
  await page.getByText('missing', { exact: true }).waitFor({ state: 'detached' });
  await follow(NAME);
  await follow('Start a run');
  await page.getByRole('textbox', { name: /^dir/i }).waitFor();

  const { token } = (await api('/operations/tokenCreate', { name: 'reader' })).json;
  await visit('/library?q=review', token);
  await page.getByText('Your token cannot search').waitFor();
  await follow(NAME);
  await page.getByText('What it asks for').waitFor();
  expect(await page.getByRole('main').getByRole('button').count()).toBe(0);
});
