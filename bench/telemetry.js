// Times `cairn run` with traces off, on, and sent to a collector that is down: node bench/telemetry.js, after `npm run build`.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const SAMPLES = 5;
const cwd = mkdtempSync(join(tmpdir(), 'cairn-telemetry-'));
writeFileSync(
  join(cwd, 'steps.mjs'),
  `import { parallel, step, workflow } from 'cairnflow';
   const one = (_, n) => () => step('one', () => n, { deps: [n] });
   export default workflow({ name: 'steps' }, async (length) => void (await parallel(Array.from({ length }, one))));`,
);

async function listen(answer) {
  const server = createServer(answer);
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return [`http://127.0.0.1:${server.address().port}`, server];
}

const [answering] = await listen((request, response) => request.resume().on('end', () => response.end('{}')));
const [silent] = await listen(() => {});
const [refusing, closed] = await listen();
closed.close();

try {
  for (const steps of [1, 10_000]) {
    for (const [name, url] of Object.entries({ off: '', answering, refusing, silent })) {
      const samples = [];
      let unsent = 0;
      while (samples.length < SAMPLES) {
        const env = { HOME: cwd, CAIRN_DIR: mkdtempSync(join(cwd, 'store-')), CAIRN_TRACES_URL: url };
        const start = performance.now();
        const args = [CLI, 'run', 'steps.mjs', '--input', String(steps)];
        const { stderr } = await promisify(execFile)(process.execPath, args, { cwd, env });
        samples.push(performance.now() - start);
        if (stderr.includes('Telemetry:')) unsent += 1;
      }
      const median = samples.sort((a, b) => a - b)[SAMPLES >> 1];
      console.log(
        `${steps} steps, ${name}: ${median.toFixed(0)} ms to exit, ${unsent} of ${SAMPLES} left spans for later`,
      );
    }
  }
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
