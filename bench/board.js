// Times the board through the SDK: node bench/board.js [ENTRIES], after `npm run build`.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { board, openCairn, parallel, workflow } from '../dist/index.js';

const size = Number(process.argv[2] ?? 100_000);
const BATCH = 1000;
const cwd = mkdtempSync(join(tmpdir(), 'cairn-board-'));
const cairn = await openCairn({ cwd });

function entry(n) {
  const text = `The module m${n % 5000} calls f${(n * 31) % 977} and needs a test for case ${n}`;
  const kind = ['message', 'fact', 'memory', 'task'][n % 4];
  return { kind, text, topic: `t${n % 101}`, key: kind === 'fact' ? `k${n}` : undefined, scope: 'project' };
}

async function time(name, work, times = 9) {
  const samples = [];
  while (samples.length < times) {
    const start = performance.now();
    await work();
    samples.push(performance.now() - start);
  }
  console.log(`${name}: ${samples.sort((a, b) => a - b)[times >> 1].toFixed(1)} ms`);
}

async function run(fn) {
  const { error } = await cairn.run(workflow({ name: 'bench' }, fn));
  if (error) throw new Error(error.message);
}

try {
  const fill = async () => {
    for (let from = 0; from < size; from += BATCH)
      await parallel(Array.from({ length: BATCH }, (_, n) => () => board.write(entry(from + n))));
  };
  await time(`${size} write steps, ${BATCH} at a time`, () => run(fill), 1);
  const [{ id, seq }] = await cairn.boardRead({ key: 'k4001' });
  const queries = {
    id: { id },
    key: { key: 'k4001' },
    newest: {},
    'topic, kind and status': { topic: 't7', kind: 'task', status: 'open' },
    'as of an early event': { asOf: seq },
    'a rare word': { search: 'm4001' },
    'a word in every entry': { search: 'which module needs tests' },
    'no match, by author': { author: 'nobody' },
    conflicts: { conflicting: true },
  };
  for (const [name, query] of Object.entries(queries)) await time(name, () => cairn.boardRead(query));
  await time('summary', () => cairn.boardSummary());
  await time('one write', () => cairn.boardWrite('message', { text: 'hello' }));
  const updates = async () => {
    for (let n = 0; n < 1000; n++) await board.update(id, { value: n });
  };
  await time('1000 update steps in a row, of one entry', () => run(updates), 1);
} finally {
  await cairn.close();
  rmSync(cwd, { recursive: true });
}
