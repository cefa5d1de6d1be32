// Times runs of 10,000 and 100,000 steps, and then each interface on the larger run and on a store of 10,000 runs.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { openCairn, step, workflow } from '../dist/index.js';

const CLI = join(import.meta.dirname, '../dist/cli.js');
const STORES = join(import.meta.dirname, '.stores');
const [SMALL, LARGE, RUNS, SAMPLES] = [10_000, 100_000, 10_000, 3];
const SHAPES = {
  chain: 'for (const n of all) await work(n);',
  'fan-out': 'await parallel(all.map((n) => () => work(n)));',
  pipeline: 'await pipeline(all.slice(0, all.length / 2), work, (_, n) => work(-n));',
};

mkdirSync(STORES, { recursive: true });
const root = mkdtempSync(join(STORES, 'scale-'));
try {
  console.table(Object.keys(SHAPES).map(growthOf));
  await makeRuns(project('many'));
  const stores = { '100,000 steps': project(`pipeline-${LARGE}`), '10,000 runs': project('many') };
  const columns = {};
  for (const [name, dir] of Object.entries(stores)) columns[name] = { ...commandsOn(dir), ...(await requestsOn(dir)) };
  const timesOf = (asked) => Object.fromEntries(Object.keys(stores).map((name) => [name, columns[name][asked]]));
  console.table(Object.fromEntries(Object.keys(columns['10,000 runs']).map((asked) => [asked, timesOf(asked)])));
} finally {
  rmSync(root, { recursive: true });
}

function growthOf(shape) {
  const [smallMs, largeMs] = [SMALL, LARGE].map((count) => {
    const dir = project(`${shape}-${count}`);
    writeFileSync(
      join(dir, 'flow.mjs'),
      `import { parallel, pipeline, step } from 'cairnflow';
       const all = [...Array(${count}).keys()];
       const work = (n) => step('work', () => String(n).padEnd(1000), { deps: [n] });
       export default async () => { ${SHAPES[shape]} };`,
    );
    return JSON.parse(node(dir, CLI, 'run', 'flow.mjs', '--json').stdout).elapsedMs;
  });
  return { shape, smallMs, largeMs, ratio: Number((largeMs / smallMs).toFixed(1)) };
}

async function makeRuns(cwd) {
  const cairn = await openCairn({ cwd });
  const flow = workflow({ name: 'small' }, async () => {
    for (const name of ['plan', 'work', 'check']) await step(name, () => name);
  });
  for (let made = 0; made < RUNS; made += 100) await Promise.all(Array.from({ length: 100 }, () => cairn.run(flow)));
  await cairn.close();
}

function commandsOn(dir) {
  const commands = ['status', 'status last', 'steps last --json', 'steps last', 'graph last', 'report last', 'stats'];
  const timeOf = (...args) => median(Array.from({ length: SAMPLES }, () => node(dir, ...args).ms));
  return Object.fromEntries([
    ['an empty Node', timeOf('--input-type=module', '--eval', '')],
    ...commands.map((command) => [`cairn ${command}`, timeOf(CLI, ...command.split(' '))]),
  ]);
}

/** Each is the server's first request of its kind, and then the median of those that follow. */
async function requestsOn(cwd) {
  const server = spawn(process.execPath, [CLI, 'serve', '--port', '0', '--json'], { cwd, env: {} });
  try {
    const lines = [];
    for await (const line of createInterface(server.stdout)) if (lines.push(line) && line.endsWith('}')) break;
    const { url, token } = JSON.parse(lines.join(''));
    const times = {};
    for (const path of ['/runs', '/runs/last', '/runs/last/steps']) {
      const samples = [];
      while (samples.length <= SAMPLES) {
        const started = performance.now();
        const response = await fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
        if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
        await response.arrayBuffer();
        samples.push(performance.now() - started);
      }
      times[`GET ${path}`] = `${Math.round(samples.shift())}, then ${median(samples)}`;
    }
    return times;
  } finally {
    server.kill();
    await once(server, 'exit');
  }
}

function project(name) {
  const dir = join(root, name);
  mkdirSync(join(dir, '.cairn'), { recursive: true });
  return dir;
}

function node(cwd, ...args) {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, env: {}, maxBuffer: 2 ** 30 });
  if (status !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  return { stdout, ms: performance.now() - started };
}

function median(values) {
  return Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);
}
