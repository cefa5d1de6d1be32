// Times agent calls through `cairn run`, with the real CLIs and an instant model, where loopback is the whole network.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { offline } from '../test/real/harness/offline.js';

const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const ANSWER = 'PONG';
const SAMPLE_MS = 100;
const KEPT_WARM = ['copilot', 'opencode', 'gemini'];
const BARE_ARGUMENTS = {
  claude: ['--print', '--output-format', 'stream-json', '--verbose'],
  codex: ['exec', '--json', '--sandbox', 'workspace-write', '-'],
  pi: ['--print', '--mode', 'json'],
  copilot: ['--output-format', 'json', '--allow-all'],
  // Without a title it asks the model for one.
  opencode: ['run', '--format', 'json', '--title', 'Bench'],
  gemini: ['--output-format', 'stream-json', '--skip-trust'],
};
/** Or Gemini would start twice, which Cairn spares it too. */
const BARE_VARIABLES = { GEMINI_CLI_NO_RELAUNCH: 'true' };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    calls: { type: 'string', default: '24' },
    concurrency: { type: 'string', default: '4' },
    rounds: { type: 'string', default: '3' },
    sandbox: { type: 'string' },
  },
});
const [calls, concurrency, rounds] = [values.calls, values.concurrency, values.rounds].map(Number);

if (!existsSync(new URL('../test/real/node_modules', import.meta.url))) {
  throw new Error('The agent CLIs are not installed. `npm run test:real -- contract/pi` installs them.');
}
if (Object.keys(networkInterfaces()).some((name) => name !== 'lo')) {
  process.exit(spawnSync('unshare', offline(...process.argv), { stdio: 'inherit' }).status ?? 1);
}
const { clis } = await import('../test/real/harness/clis.js');
const { temporaryDir } = await import('../test/real/harness/files.js');
const { startModel } = await import('../test/real/harness/model.js');

const model = await startModel(() => ANSWER);
for (const agent of positionals.length > 0 ? positionals : Object.keys(clis)) await compare(agent);
process.exit();

async function compare(agent) {
  const env = clis[agent].env(model.url);
  const sides = {
    bare: (count) => bare(agent, { ...env, ...BARE_VARIABLES }, count),
    ...(KEPT_WARM.includes(agent) && { cold: (count) => cairn(agent, env, count, { warm: false }) }),
    cairn: (count) => cairn(agent, env, count, {}),
  };
  const names = Object.keys(sides);
  // A first call fills the home folder and the disk's cache.
  for (const name of names) await sides[name](1)();

  const samples = [];
  for (let round = 0; round < rounds; round++) {
    const sample = {};
    for (const name of round % 2 ? names.toReversed() : names) sample[name] = await measure(sides[name](calls));
    samples.push(sample);
  }
  const row = (valueOf, digits) =>
    Object.fromEntries(
      Object.keys(samples[0][names[0]]).map((field) => [
        field,
        Number(median(samples.map((sample) => valueOf(sample, field))).toFixed(digits)),
      ]),
    );
  const ratio = (name) => row((sample, field) => sample.cairn[field] / sample[name][field], 2);
  console.log(`${agent}: ${calls} calls, ${concurrency} at a time`);
  console.table({
    ...Object.fromEntries(names.map((name) => [name, row((sample, field) => sample[name][field], 0)])),
    ...Object.fromEntries(names.slice(0, -1).map((name) => [`cairn / ${name}`, ratio(name)])),
  });
}

function cairn(agent, env, count, config) {
  const options = JSON.stringify({ using: agent, sandbox: values.sandbox });
  const cwd = repository({
    'cairn.config.json': { ...config, concurrency, maxAgents: count },
    'flow.mjs': `import { agent } from 'cairnflow';
      export default () => Promise.all(Array.from({ length: ${count} }, (_, n) => agent('Ping ' + n, ${options})));`,
  });
  return async () => {
    const { output } = JSON.parse(await run(process.execPath, [CLI, 'run', 'flow.mjs', '--json'], { cwd, env }));
    if (output.filter((answer) => answer === ANSWER).length !== count) throw new Error(`${agent} answered ${output}`);
  };
}

function bare(agent, env, count) {
  const cwd = repository({ 'README.md': 'A project.' });
  let next = 0;
  const lane = async () => {
    while (next < count) {
      const printed = await run(agent, BARE_ARGUMENTS[agent], { cwd, env }, `Ping ${next++}`);
      if (!printed.includes(ANSWER)) throw new Error(`${agent} printed ${printed}`);
    }
  };
  return () => Promise.all(Array.from({ length: concurrency }, lane));
}

function repository(files) {
  const cwd = temporaryDir(files);
  const script =
    'git init -q && git add -A && git -c user.name=Bench -c user.email=bench@example.invalid commit -qm Start';
  execFileSync('sh', ['-c', script], { cwd, env: { PATH: process.env.PATH } });
  return cwd;
}

async function run(command, args, options, input) {
  const child = spawn(command, args, options);
  child.stdin.end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  if (code !== 0) throw new Error(`${command} exited with ${code}.\n${stdout}${stderr}`);
  return stdout;
}

async function measure(work) {
  const peak = { rssMb: 0, privateMb: 0 };
  const sampler = setInterval(() => {
    const statuses = descendants(process.pid).map((pid) => read(`/proc/${pid}/status`));
    const sum = (pattern) => statuses.reduce((total, status) => total + (pattern.exec(status)?.[1] ?? 0) / 1024, 0);
    peak.rssMb = Math.max(peak.rssMb, sum(/VmRSS:\s*(\d+)/));
    peak.privateMb = Math.max(peak.privateMb, sum(/RssAnon:\s*(\d+)/));
  }, SAMPLE_MS);
  const [startedAt, cpuBefore] = [performance.now(), childrenCpuMs()];
  model.requests.length = model.bodies.length = 0;
  await work().finally(() => clearInterval(sampler));
  if (model.requests.length !== calls) throw new Error(`${calls} calls made ${model.requests.length} requests.`);
  return { ms: performance.now() - startedAt, cpuMs: childrenCpuMs() - cpuBefore, ...peak };
}

function descendants(root) {
  const parents = readdirSync('/proc').flatMap((pid) => (/^\d/.test(pid) ? [[Number(pid), statOf(pid)[1]]] : []));
  const below = (id) => parents.flatMap(([pid, parent]) => (parent === id ? [pid, ...below(pid)] : []));
  return below(root);
}

function childrenCpuMs() {
  const [user, system] = statOf('self').slice(13);
  return (user + system) * 10;
}

function statOf(pid) {
  const stat = read(`/proc/${pid}/stat`);
  return stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .map(Number);
}

/** A process may end at any moment. */
function read(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
