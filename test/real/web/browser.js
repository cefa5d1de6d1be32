import { mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import which from 'which';
import { clientOf } from '../../server/support.js';
import { createProject, until } from '../../support/project.js';

const require = createRequire(import.meta.url);
const AXE = readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8');
const DESKTOP = { width: 1360, height: 860 };
const PHONE = { width: 390, height: 800 };

let launched;
afterAll(async () => (await launched)?.close());

/** A project with `cairn ui` running in it, and a page that is not open yet. `visit('/runs')` opens it, signed in. */
export async function dashboard(files, options) {
  const project = createProject(files, options);
  const server = await startServer(project);
  const page = await newPage();
  const visit = (path) => page.goto(`${server.url}/ui${path}#token=${server.token}`);
  return { project, ...server, page, visit };
}

export async function startServer(project, ...flags) {
  const child = project.start('ui', '--no-open', '--port', '0', ...flags);
  const [address, url, token] = await until(() => /(http:\/\/[^/]+)\S*#token=(\S+)(?=\n)/.exec(child.output.stdout));
  return { child, address, url, token, api: clientOf({ url, token }) };
}

/** Any error in its console fails the test. The browser logs a refused request as one: add a pattern to `page.expected`. */
export async function newPage() {
  const browser = await (launched ??= chromium.launch({ executablePath: which.sync('chromium') }));
  const context = await browser.newContext({ viewport: DESKTOP, reducedMotion: 'reduce' });
  context.setDefaultTimeout(40_000);
  const page = Object.assign(await context.newPage(), { expected: [] });
  const errors = [];
  context.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  context.on('weberror', (thrown) => errors.push(thrown.error().stack));
  onTestFinished(async () => {
    const unexpected = errors.filter((text) => !page.expected.some((pattern) => pattern.test(text)));
    await context.close();
    expect(unexpected).toEqual([]);
  });
  return page;
}

/** Fails on a serious or critical violation, in either theme. */
export async function expectAccessible(page) {
  await page.evaluate(`window.axe ?? void function () { ${AXE} }()`);
  for (const [colorScheme, runOnly] of [['dark', ['color-contrast']], ['light']]) {
    await page.emulateMedia({ colorScheme });
    const options = { runOnly, preload: false, resultTypes: ['violations'] };
    const { violations } = await page.evaluate((given) => window.axe.run(given), options);
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    expect(serious.flatMap(({ nodes }) => nodes.map((node) => `${node.html}\n${node.failureSummary}`))).toEqual([]);
  }
}

/** With SCREENSHOTS set to a folder, saves NAME-light.png, NAME-dark.png and NAME-phone.png there. */
export async function screenshots(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  for (const look of ['phone', 'dark', 'light']) {
    await page.setViewportSize(look === 'phone' ? PHONE : DESKTOP);
    await page.emulateMedia({ colorScheme: look === 'dark' ? 'dark' : 'light' });
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
    await page.screenshot({ path: join(folder, `${name}-${look}.png`) });
  }
}
