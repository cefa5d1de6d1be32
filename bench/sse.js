// Times events from their commit to SSE readers: node bench/sse.js [READERS] [STEPS], after `npm run build`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const [readerCount = 100, steps = 10_000] = process.argv.slice(2).map(Number);
const TARGET_MS = 100;
const cwd = mkdtempSync(join(tmpdir(), 'cairn-sse-'));
writeFileSync(
  join(cwd, 'steps.mjs'),
  `import { step, waitFor, workflow } from 'cairnflow';
export default workflow({ name: 'steps' }, async () => {
  await waitFor('go');
  for (let n = 0; n < ${steps}; n++) await step('step ' + n, () => n);
});`,
);

const cli = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const server = spawn(process.execPath, [cli, 'serve', '--port', '0', '--json'], {
  cwd,
  stdio: ['ignore', 'pipe', 'inherit'],
});
const { url, token } = JSON.parse(await once(server.stdout, 'data'));
const headers = { Authorization: `Bearer ${token}` };

async function call(name, input) {
  const response = await fetch(`${url}/operations/${name}`, { method: 'POST', headers, body: JSON.stringify(input) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** It only notes when each chunk came, so that a hundred readers in one process do not time each other's parsing. */
async function connect(since) {
  const [response] = await once(get(`${url}/runs/r/events?sinceSequence=${since}`, { headers }), 'response');
  const chunks = [];
  response.on('data', (bytes) => chunks.push({ bytes, at: Date.now() }));
  return { chunks, ended: once(response, 'end') };
}

/** An event's time is taken before its commit, so each delay includes the sync to disk. */
function delaysOf({ chunks }, since) {
  const delays = [];
  let unfinished = '';
  for (const { bytes, at } of chunks) {
    const frames = (unfinished + bytes).split('\n\n');
    unfinished = frames.pop();
    for (const frame of frames.filter((each) => each.includes('\nid: '))) {
      const { sequence, occurredAt } = JSON.parse(frame.slice(frame.indexOf('{')));
      if (sequence !== since + delays.push(at - Date.parse(occurredAt)))
        throw new Error(`Event ${sequence} is out of turn.`);
    }
  }
  if (delays.length < steps) throw new Error(`A reader got only ${delays.length} events.`);
  return delays;
}

try {
  await call('run', { workflow: 'steps.mjs', id: 'r' });
  const { nextSequence: since } = await call('events', { run: 'r' });
  const readers = await Promise.all(Array.from({ length: readerCount }, () => connect(since)));
  const { status, elapsedMs } = await call('signal', { run: 'r', name: 'go', wait: true });
  await Promise.all(readers.map(({ ended }) => ended));
  const delays = Float64Array.from(readers.flatMap((reader) => delaysOf(reader, since))).sort();
  const [p50, p95, p99, max] = [0.5, 0.95, 0.99, 1].map((share) => delays[Math.ceil(share * delays.length) - 1]);
  console.log(`${steps} steps ${status} in ${elapsedMs} ms; ${readerCount} readers got ${delays.length} events`);
  console.log(`commit to reader: p50 ${p50} ms, p95 ${p95} ms, p99 ${p99} ms, max ${max} ms`);
  process.exitCode = p95 < TARGET_MS ? 0 : 1;
} finally {
  server.kill();
  await once(server, 'exit');
  rmSync(cwd, { recursive: true, force: true });
}
