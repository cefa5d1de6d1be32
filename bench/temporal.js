// Times runs on Temporal workers: a development server, a git remote and workers with their own clones, all on loopback.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    files: { type: 'string', default: '200' },
    crowd: { type: 'string', default: '200' },
    cli: { type: 'string', default: near('../dist/cli.js') },
    temporal: { type: 'string', default: near('../test/real/.conda/bin/temporal') },
    dir: { type: 'string', default: near('.stores') },
  },
});
const STEPS = 60;
const CHAIN = 50;

const WORKLOADS = {
  async scale() {
    const body = `await all(${STEPS}, () => exec\`sleep 2\`)`;
    const seconds = (count) => withWorkers(count, 1, async () => (await run(body)).wallMs / 1000);
    const [one, four] = [await seconds(1), await seconds(4)];
    return { 'one worker, s': one, 'four workers, s': four, 'times the throughput': one / four };
  },

  overhead: () =>
    withWorkers(1, 1, async () => {
      const figures = {};
      for (const [name, line] of Object.entries({ 'no edit': 'true', 'an edit': 'date +%N >> f0.txt' })) {
        const body = `const times = [];
          for (let n = 0; n < ${CHAIN}; n++) {
            const start = performance.now();
            await sh('${line}');
            times.push(performance.now() - start);
          }
          return times.sort((a, b) => a - b)[${CHAIN / 2}];`;
        figures[`${name}, local, ms`] = (await run(body, '--temporal', 'off')).output;
        figures[`${name}, on a worker, ms`] = (await run(body)).output;
      }
      return figures;
    }),

  takeover: () =>
    withWorkers(2, 1, async (workers) => {
      const ledger = join(base, 'ledger');
      const starts = () => (existsSync(ledger) ? readFileSync(ledger, 'utf8').split('\n').filter(Boolean) : []);
      const running = run(`await sh('echo $WORKER >> ${ledger}; sleep 4')`);
      await until(() => starts().length === 1);
      await pause(2_000);
      workers[Number(starts()[0])].kill('SIGKILL');
      const killedAt = performance.now();
      await until(() => starts().length === 2);
      const seconds = (performance.now() - killedAt) / 1000;
      await running;
      return { 'from the kill to the next start, s': seconds };
    }),

  crowd: () =>
    withWorkers(4, Math.ceil(values.crowd / 4), async () => {
      const [begun, stop] = [join(base, 'begun'), join(base, 'stop')];
      execFileSync('mkfifo', [stop]);
      const body = `const { readFileSync, openSync, closeSync } = process.getBuiltinModule('fs');
        const { setTimeout: pause } = process.getBuiltinModule('timers/promises');
        const gate = openSync('${stop}', 'r+');
        const work = all(${values.crowd}, () => sh('exec < ${stop}; printf . >> ${begun}; cat'));
        while (readFileSync('${begun}', { flag: 'a+' }).length < ${values.crowd}) await pause(200);
        await pause(5000);
        const before = process.cpuUsage();
        await pause(10_000);
        const { user, system } = process.cpuUsage(before);
        closeSync(gate);
        await work;
        return [(user + system) / 1e5, process.resourceUsage().maxRSS / 1024];`;
      const [cpu, memory] = (await run(body, '--concurrency', values.crowd)).output;
      return { 'attempts at once': Number(values.crowd), 'coordinator, % of a core': cpu, 'coordinator, MB': memory };
    }),
};

if (!existsSync(values.temporal)) throw new Error("Name Temporal's CLI with --temporal, or `npm run test:real` once.");
mkdirSync(values.dir, { recursive: true });
const base = mkdtempSync(join(values.dir, 'temporal-'));
const cwd = join(base, 'project');
const env = { PATH: process.env.PATH, HOME: base, GIT_CONFIG_SYSTEM: devNull };
const shell = (script) => execFileSync('sh', ['-ec', script], { cwd, env, stdio: 'pipe' });
const port = await freePort();
const flags = `--headless --ip 127.0.0.1 --port ${port} --db-filename state.db
  --dynamic-config-value frontend.enableServerVersionCheck=false`.split(/\s+/);
const server = spawn(values.temporal, ['server', 'start-dev', ...flags], { cwd: base, env, stdio: 'ignore' });

try {
  createProject();
  await until(isServing);
  for (const name of positionals.length > 0 ? positionals : Object.keys(WORKLOADS)) {
    for (const [figure, value] of Object.entries(await WORKLOADS[name]()))
      console.log(`${name}: ${figure}: ${Number(value.toFixed(2))}`);
  }
} finally {
  await end(server);
  rmSync(base, { recursive: true, force: true });
}

function createProject() {
  mkdirSync(cwd);
  for (let n = 0; n < Number(values.files); n++)
    writeFileSync(join(cwd, `f${n}.txt`), `line of file ${n}\n`.repeat(60));
  writeFileSync(join(cwd, 'cairn.config.json'), JSON.stringify({ temporal: { address: `127.0.0.1:${port}` } }));
  writeFileSync(join(base, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n');
  shell(
    'git init -q -b main; git add -A; git commit -qm Start; git clone -q --bare . ../origin; git remote add origin "$HOME/origin"',
  );
}

async function withWorkers(count, concurrency, measure) {
  const workers = Array.from({ length: count }, (_, index) => {
    const clone = mkdtempSync(join(base, 'clone-'));
    shell(`git clone -q "file://$HOME/origin" "${clone}"`);
    return cairn(['worker', '--concurrency', concurrency], { cwd: clone, env: { ...env, WORKER: index } });
  });
  try {
    await Promise.all(workers.map(({ stderr }) => once(stderr, 'data')));
    return await measure(workers);
  } finally {
    await Promise.all(workers.map(end));
  }
}

async function run(body, ...args) {
  const source = `import { exec } from 'cairnflow';
    const sh = (line) => exec\`sh -c \${line}\`;
    const all = (length, step) => Promise.all(Array.from({ length }, step));
    export default async () => { ${body} };`;
  writeFileSync(join(base, 'flow.mjs'), source);
  const start = performance.now();
  const child = cairn(['run', '../flow.mjs', '--json', ...args]);
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr)]);
  const wallMs = performance.now() - start;
  const { status, output } = JSON.parse(stdout);
  if (status !== 'succeeded') throw new Error(stderr);
  shell('git checkout -q .');
  return { wallMs, output };
}

function cairn(args, options) {
  return spawn(process.execPath, [values.cli, ...args], { cwd, env, ...options });
}

function isServing() {
  const args = ['operator', 'namespace', 'describe', '--namespace', 'default', '--address', `127.0.0.1:${port}`];
  return spawnSync(values.temporal, args, { env }).status === 0;
}

async function end(child) {
  if (child.kill('SIGTERM')) await once(child, 'exit');
}

async function until(check) {
  while (!check()) await pause(20);
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port: free } = probe.address();
  await once(probe.close(), 'close');
  return free;
}
