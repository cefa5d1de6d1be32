import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { agent, openCairn, workflow, worktree } from '../../src/index.ts';
import { role } from '../../src/patterns/index.ts';
import { createProject, isAlive, until } from '../support/project.js';
import { commandLineOf } from './play.js';

const ask = (prompt, options) => agent(prompt, { using: 'copilot', retries: 0, ...options });
const codeOf = (call) => call.catch((error) => error.code);

async function setUp(files) {
  const p = createProject(files);
  p.write(join(p.bin, 'copilot'), `#!/bin/sh\nexec ${commandLineOf('copilot-server.mjs')} "$@"`, { mode: 0o755 });
  const cairn = await openCairn({ cwd: p.dir, env: p.env });
  onTestFinished(() => cairn.close());
  const noted = (name) => p.lines(join(p.home, name));
  return Object.assign(p, {
    noted,
    begun: (name) => until(() => noted(`${name}.begun`)[0]),
    go: (name) => p.write(join(p.home, `${name}.go`), ''),
    async run(fn) {
      const { error, output } = await cairn.run(workflow({ name: 'test' }, fn), { id: 'r' });
      expect(error).toBeNull();
      expect(noted('servers').filter(isAlive)).toEqual([]);
      return output;
    },
    logs() {
      const dir = p.path('.cairn');
      const names = readdirSync(dir, { recursive: true }).filter((name) => name.endsWith('.log'));
      return names.map((name) => p.read(join(dir, name))).join('');
    },
  });
}

test('steps share a process only if all that is fixed at its start is the same, and few stay idle', async () => {
  const p = await setUp();
  await p.run(async () => {
    const same = await Promise.all([ask('a'), ask('b', { system: 'Be brief.' }), ask('c', { label: 'C' })]);
    expect(new Set(same).size).toBe(1);
    expect(await ask('step')).toBe('r');
    const others = [];
    for (const options of [{ model: 'm' }, { effort: 'low' }, { sandbox: 'readonly' }, { env: { A: '1' } }]) {
      others.push(await ask('a', options));
    }
    p.write('AGENTS.md', 'New rules.');
    others.push(await ask('d'));
    expect(new Set([same[0], ...others]).size).toBe(6);
    await until(() => p.noted('servers').filter(isAlive).length === 3);
  });
});

test('a process serves 8 steps at once and 40 in all', async () => {
  const p = await setUp({ 'cairn.config.json': { concurrency: 9 } });
  await p.run(async () => {
    const nine = Array.from({ length: 9 }, (_, n) => ask(`${n} wait:all`));
    await until(() => p.noted('all.begun').length === 9);
    p.go('all');
    const pids = await Promise.all(nine);
    for (let n = 0; n < 33; n++) pids.push(await ask(`again ${n}`));
    const [oldest, next] = p.noted('servers').sort((a, b) => pids.lastIndexOf(a) - pids.lastIndexOf(b));
    expect([oldest, next].map((pid) => pids.filter((other) => other === pid).length)).toEqual([40, 2]);
    expect(isAlive(oldest)).toBe(false);
  });
});

test.for([
  ['fails', () => ask('fail'), 'AGENT_FAILED'],
  ['ends without a message', () => ask('mute'), 'AGENT_TRANSIENT'],
  ['stalls', () => ask('wait:never', { silence: 2000 }), 'STALLED'],
])('a step that %s spares the rest, and its process takes no more', async ([, call, code]) => {
  const p = await setUp();
  await p.run(async () => {
    const spared = ask('wait:spared');
    const pid = await p.begun('spared');
    expect(await codeOf(call())).toBe(code);
    expect(await ask('next')).not.toBe(pid);
    p.go('spared');
    expect(await spared).toBe(pid);
    expect(isAlive(pid)).toBe(false);
  });
});

test('the steps of a process that dies are tried again, whatever it last said', async () => {
  const p = await setUp();
  await p.run(async () => {
    const bystander = ask('wait:b', { retries: undefined });
    const pid = await p.begun('b');
    expect(await codeOf(ask('crash'))).toBe('AGENT_TRANSIENT');
    p.go('b');
    expect(await bystander).not.toBe(pid);
  });
});

test('what a tool left running ends with its step, or with the last step that may have started it', async () => {
  const p = await setUp();
  await p.run(async () => {
    const bystander = ask('wait:b');
    await p.begun('b');
    p.go('one');
    await ask('background:one');
    expect(isAlive(p.noted('one.pid')[0])).toBe(false);

    const [two, three] = [ask('background:two'), ask('background:three')];
    await Promise.all([p.begun('two'), p.begun('three')]);
    const sleepers = [...p.noted('two.pid'), ...p.noted('three.pid')];
    p.go('two');
    await two;
    expect(isAlive(sleepers[1])).toBe(true);
    p.go('three');
    await three;
    expect(sleepers.filter(isAlive)).toEqual([]);
    p.go('b');
    await bystander;
  });
  expect(p.noted('servers')).toHaveLength(1);
});

test('a process ends with its worktree', async () => {
  const p = await setUp();
  await p.run(async () => {
    const outside = await ask('a');
    const { value: inside } = await worktree('w', () => ask('a'));
    expect([isAlive(outside), isAlive(inside)]).toEqual([true, false]);
  });
});

test('a SIGKILL of Cairn ends the process and its tools', async () => {
  const p = await setUp({
    'flow.mjs': "import { agent } from 'cairnflow'; export default () => agent('background:a');",
  });
  const running = p.start('run', 'flow.mjs', '--agent', 'copilot');
  const pids = [await p.begun('a'), ...p.noted('a.pid')];
  running.kill('SIGKILL');
  await until(() => !pids.some(isAlive));
});

test('a step has a process of its own where a shared one would not do', async () => {
  const p = await setUp();
  const calls = [
    () => ask('a', { mcp: { tools: { command: 'true' } } }),
    () => ask('b', { instructions: false }),
    () => role({ name: 'critic', instructions: 'Find faults.', using: 'copilot' }).agent('c'),
    () => ask('d', { env: { NO_SERVER: '1' } }),
    () => ask('e', { env: { NO_SERVER: '1' } }),
  ];
  await p.run(async () => {
    for (const call of calls) expect(await call()).toBe('alone');
  });
  expect(p.noted('servers')).toHaveLength(1);
});

test.for([true, false])('with "warm": %s, the log holds no piece of a secret that was streamed', async (warm) => {
  const p = await setUp({ 'cairn.config.json': { warm } });
  const answer = await p.run(() => ask('a', { env: { MY_TOKEN: 'zq1xzq2xzq3xzq4x' } }));
  expect(answer).toBe(warm ? p.noted('servers')[0] : 'alone');
  expect(p.logs()).toContain(warm ? '[secret:MY_TOKEN]' : 'alone');
  expect(p.logs()).not.toContain('zq');
});
