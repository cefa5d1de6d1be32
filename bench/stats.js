// Times `stats` on a store of many runs: node bench/stats.js [RUNS], after `npm run build`.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DatabaseSync } from '@photostructure/sqlite';
import { agent, openCairn, workflow } from '../dist/index.js';

const size = Number(process.argv[2] ?? 10_000);
const CALLS = 20;
const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), 'cairn-stats-'));
const adapter = {
  name: 'priced',
  async turn(_turn, { report }) {
    report({ type: 'usage', usage: { inputTokens: 9000, outputTokens: 400, costUsd: 0.03 } });
    return { text: 'done' };
  },
};
const cairn = await openCairn({ cwd, config: { agent: 'priced', agents: { priced: { adapter } } } });

async function time(name, work, times = 9) {
  const samples = [];
  while (samples.length < times) {
    const start = performance.now();
    await work();
    samples.push(performance.now() - start);
  }
  console.log(`${name}: ${samples.sort((a, b) => a - b)[times >> 1].toFixed(0)} ms`);
}

/** Copies of the one real run, under 20 names and spread over a year. */
function multiply() {
  const database = new DatabaseSync(join(cwd, '.cairn/journal.db'));
  database.exec(`
    WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${size})
    INSERT INTO runs (number, id, created_at, active_at, summary)
    SELECT n, 'copy-' || n, created_at - n * ${Math.floor(31e9 / size)}, active_at, summary FROM numbers, runs;
    INSERT INTO events (run, at, data, value)
    SELECT number, at - number * ${Math.floor(31e9 / size)}, replace(data, '"bench"', '"flow-' || (number % 20) || '"'), value
    FROM runs, events WHERE number > 1 ORDER BY number, seq`);
  database.close();
}

try {
  await cairn.run(
    workflow({ name: 'bench' }, async () => {
      for (let call = 0; call < CALLS; call++) await agent(`Task ${call}`, { sandbox: 'none' });
    }),
  );
  multiply();
  await time(`the first call, which reads ${size} runs of ${CALLS} agent calls`, () => cairn.stats(), 1);
  const { total } = await cairn.stats();
  if (total.succeeded !== size || total.calls !== size * CALLS) throw new Error(JSON.stringify(total));
  await time('SDK', () => cairn.stats());
  await time('SDK, by agent', () => cairn.stats(undefined, { by: 'agent' }));
  await time('SDK, one workflow in 30 days', () => cairn.stats('flow-3', { since: '30d' }));
  const { url, token } = await cairn.serve({ port: 0 });
  const request = { method: 'POST', headers: { authorization: `Bearer ${token}` } };
  await time('HTTP', async () => (await fetch(`${url}/operations/stats`, request)).json());
  await time('CLI', () => execFileSync(process.execPath, [CLI, 'stats'], { cwd }));
} finally {
  await cairn.close();
  rmSync(cwd, { recursive: true, force: true });
}
