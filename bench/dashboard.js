// Times the dashboard in Chromium: node bench/dashboard.js [STEPS] [RUNS] [ROUNDS], after `npm run build`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import which from 'which';
import { openCairn, step, workflow } from '../dist/index.js';

const [steps = 10_000, runs = 1000, rounds = 5] = process.argv.slice(2).map(Number);
const USABLE_MS = 1000;
const FRAMES = 300;
const PIXELS_A_FRAME = 120;
const cli = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), 'cairn-dashboard-'));

const numbered = (n) => step(`step ${n}`, () => n);
const SHAPES = {
  // Nothing folds in a chain, so each step is a row.
  async chain() {
    for (let n = 0; n < steps; n++) await numbered(n);
  },
  'fan-out': async () => void (await Promise.all(Array.from({ length: steps }, (_, n) => numbered(n)))),
};

async function fillStore() {
  const cairn = await openCairn({ cwd });
  const small = workflow({ name: 'small' }, () => numbered(0));
  for (let n = 0; n < runs; n++) await cairn.run(small, { id: `small-${n}` });
  for (const [name, body] of Object.entries(SHAPES)) await cairn.run(workflow({ name }, body), { id: name });
  await cairn.close();
}

/** Each sample has a server that has read nothing yet, and a browser profile with an empty cache. */
async function sample(browser, path, measure) {
  const server = spawn(process.execPath, [cli, 'ui', '--no-open', '--port', '0', '--json'], { cwd });
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  try {
    const { url } = JSON.parse(await once(server.stdout, 'data'));
    await page.goto(url.replace('/ui/', `/ui${path}`), { waitUntil: 'commit' });
    return await measure(page);
  } finally {
    await page.close();
    server.kill();
    await once(server, 'exit');
  }
}

/** From the start of the navigation to the first frame that has the element. */
async function shownAt(page, selector) {
  const time = await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector);
  return time.jsonValue();
}

async function timeOf(page, action, selector) {
  const start = await page.evaluate(() => performance.now());
  await page.evaluate(action);
  return (await shownAt(page, selector)) - start;
}

async function measureRun(page) {
  const usable = await shownAt(page, '.timeline-row.step');
  const openStep = await timeOf(page, () => document.querySelector('.timeline-row.step').click(), '.step-section');
  await page.keyboard.press('Escape');
  await page.evaluate(() => document.querySelector('.fan-out')?.click());
  await shownAt(page, '[data-index="15"]');
  const frames = await page.evaluate(scroll, [FRAMES, PIXELS_A_FRAME]);
  const gaps = frames.map(({ ms }) => ms);
  return {
    'usable ms': usable,
    'open a step ms': openStep,
    'frame p50 ms': percentile(gaps, 0.5),
    'frame p95 ms': percentile(gaps, 0.95),
    'blank frames': frames.filter(({ isBlank }) => isBlank).length,
  };
}

async function scroll([count, pixels]) {
  const list = document.querySelector('.timeline-rows');
  const frames = [];
  for (let last = await new Promise(requestAnimationFrame); frames.length < count;) {
    list.scrollTop += pixels;
    const now = await new Promise(requestAnimationFrame);
    const isBlank = !list.querySelector(`[data-index="${Math.ceil(list.scrollTop / 32)}"]`);
    frames.push({ ms: now - last, isBlank });
    last = now;
  }
  return frames;
}

function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

const usableWith = (selector) => async (page) => ({ 'usable ms': await shownAt(page, selector) });
const CASES = {
  [`chain of ${steps}`]: ['/runs/chain', measureRun],
  [`fan-out of ${steps}`]: ['/runs/fan-out', measureRun],
  'graph of the chain': ['/runs/chain/graph', usableWith('.graph-box')],
  [`list of ${runs} runs`]: ['/runs', usableWith('.row-link')],
  'search for the oldest': ['/runs?search=small-0', usableWith('.row-link')],
};

const browser = await chromium.launch({ executablePath: which.sync('chromium') });
try {
  await fillStore();
  const medians = {};
  for (const [name, [path, measure]] of Object.entries(CASES)) {
    const samples = [];
    while (samples.length < rounds) samples.push(await sample(browser, path, measure));
    const median = (field) =>
      percentile(
        samples.map((each) => each[field]),
        0.5,
      );
    medians[name] = Object.fromEntries(
      Object.keys(samples[0]).map((field) => [field, Number(median(field).toFixed(1))]),
    );
  }
  console.table(medians);
  process.exitCode = Object.values(medians).every((row) => row['usable ms'] < USABLE_MS) ? 0 : 1;
} finally {
  await browser.close();
  rmSync(cwd, { recursive: true, force: true });
}
