import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startPostgres } from './postgres.js';

const SAMPLE = join(import.meta.dirname, 'sample.js');
const TIMEOUT_MS = 300_000;
const FAR_BEHIND = 4;
const NO_TELEMETRY = { DO_NOT_TRACK: '1', LANGSMITH_TRACING: 'false', MASTRA_TELEMETRY_DISABLED: '1' };

// Not the system's temporary folder: that is often in memory, where a sync costs nothing.
const STORES = join(import.meta.dirname, '.stores');

/** Measures one workload. Engines take turns, and each goes first in turn, so that a busy machine slows all alike. */
export async function measureWorkload(name, { engines, rounds, node }) {
  const { description, peers, measure, samplesPerRound = 1 } = await import(`./workloads/${name}.js`);
  const entrants = ['cairn', ...peers]
    .filter((engine) => engines?.includes(engine) ?? true)
    .map((engine) => ({ engine, samples: [] }));
  mkdirSync(STORES, { recursive: true });
  const postgres = entrants.some(({ engine }) => engine === 'dbos') ? startPostgres(STORES) : undefined;
  const setting = { node, workload: name, env: { PGHOST: postgres?.host } };

  try {
    for (let turn = 0; turn < rounds * samplesPerRound; turn++) {
      const contenders = turn === 0 ? entrants : contendersOf(entrants);
      const first = turn % contenders.length;
      for (const { engine, samples } of [...contenders.slice(first), ...contenders.slice(0, first)])
        samples.push(withStore((dir) => measure((options) => launch({ ...setting, engine, dir, ...options }))));
    }
  } finally {
    postgres?.stop();
  }
  return { name, description, engines: withRatios(entrants.map(summarize)) };
}

/** A peer that is far behind the best one would only make the benchmark take minutes more. */
function contendersOf(entrants) {
  const bestMs = Math.min(...entrants.filter(({ engine }) => engine !== 'cairn').map(({ samples }) => samples[0].ms));
  return entrants.filter(({ engine, samples }) => engine === 'cairn' || samples[0].ms < FAR_BEHIND * bestMs);
}

function withStore(use) {
  const dir = mkdtempSync(join(STORES, 'sample-'));
  try {
    return use(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Runs a fresh process and gives its report. With `signal`, the process must die of that instead. */
function launch({ node, engine, workload, dir, env, phase = '', signal = null }) {
  const child = spawnSync(node, [SAMPLE, engine, workload, dir, phase], {
    cwd: dir,
    env: { PATH: process.env.PATH, HOME: dir, NODE_ENV: 'production', ...NO_TELEMETRY, ...env },
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
  });
  if (child.error || child.status || child.signal !== signal) {
    const reason = child.error?.message ?? child.signal ?? `exit code ${child.status}`;
    throw new Error(`${engine} failed on ${workload} (${reason}).\n${child.stderr ?? ''}`);
  }
  return signal ? undefined : JSON.parse(child.stdout.trimEnd().split('\n').at(-1));
}

function summarize({ engine, samples }) {
  const medianOf = (field) => median(samples.map((sample) => sample[field]));
  return { engine, ms: medianOf('ms'), peakRssMb: medianOf('peakRssMb'), samples };
}

function withRatios(results) {
  const cairn = results.find(({ engine }) => engine === 'cairn');
  return results.map((result) =>
    cairn && result !== cairn
      ? { ...result, timeRatio: result.ms / cairn.ms, memoryRatio: result.peakRssMb / cairn.peakRssMb }
      : result,
  );
}

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
