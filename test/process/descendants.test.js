import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ProcessTree } from '../../src/process/tree.ts';
import {
  fixture,
  hasKeeper,
  living,
  machines,
  machinesWithPs,
  pidsIn,
  temporaryDirectory,
  until,
  useMachine,
} from './helpers.js';

const stubborn = {
  'a child that ignores SIGTERM': ['sh', [fixture('ignores-sigterm.sh')]],
  'a child that keeps forking': ['sh', [fixture('keeps-forking.sh')]],
  'a child in another session': [process.execPath, [fixture('new-session.js')]],
  'an orphan': ['sh', ['-c', '(sleep 100 & echo $!); sleep 100']],
};

function startOwner({ arch }, command, args) {
  const owner = spawn(process.execPath, [fixture('owner.js'), arch, command, ...args], { detached: true });
  onTestFinished(() => owner.kill('SIGKILL'));
  owner.output = '';
  owner.stdout.on('data', (text) => (owner.output += text));
  return owner;
}

describe.each(machinesWithPs)('with $name', (machine) => {
  const { run, sh } = useMachine(machine);

  test.each(['', 'trap "" TERM;'])('a background child that holds stdout ends with the call: %s', async (prefix) => {
    const call = sh(`${prefix} sleep 100 & echo $!`);
    expect(await call.exited).toEqual({ exitCode: 0, signal: null });
    expect(living(pidsIn(call.stdout))).toEqual([]);
  });

  test.each(Object.keys(stubborn))('an abort ends %s', async (name) => {
    const call = run(...stubborn[name]);
    await until(() => call.stdout);
    expect(living(pidsIn(call.stdout))).not.toEqual([]);
    call.abort('stop');
    await expect(call.exited).rejects.toBe('stop');
    expect(living(pidsIn(call.stdout))).toEqual([]);
  });

  test('an abort asks first, and keeps the last words', async () => {
    const call = sh('trap "echo saved; exit" TERM; echo ready; while :; do sleep 0.01; done');
    await until(() => call.stdout);
    call.abort('stop');
    await expect(call.exited).rejects.toBe('stop');
    expect(call.stdout).toBe('ready\nsaved\n');
  });

  test("one call's end spares the orphans of another", async () => {
    const other = run(...stubborn['an orphan']);
    await until(() => other.stdout);
    await sh('sleep 100 &').exited;
    expect(living(pidsIn(other.stdout))).toHaveLength(1);
    other.abort('stop');
    await expect(other.exited).rejects.toBe('stop');
  });
});

describe.each(machines)('the owner, with $name', (machine) => {
  test.each(Object.keys(stubborn))('SIGKILL to its whole group ends %s', async (name) => {
    const owner = startOwner(machine, ...stubborn[name]);
    await until(() => owner.output);
    process.kill(-owner.pid, 'SIGKILL');
    await once(owner, 'close');
    await expect.poll(() => living(pidsIn(owner.output)), { timeout: 10_000 }).toEqual([]);
  });

  test('exits by itself once its call is done', async () => {
    const owner = startOwner(machine, 'sh', ['-c', 'sleep 100 &']);
    expect(await once(owner, 'close')).toEqual([0, null]);
  });
});

describe.runIf(hasKeeper)('a keeper', () => {
  const { run, sh } = useMachine(machines[0]);

  test('ends a quick double fork into a new session', async () => {
    const call = sh('setsid sleep 100 & echo $!');
    await call.exited;
    expect(living(pidsIn(call.stdout))).toEqual([]);
  });

  test('ends a double fork when the owner is killed', async () => {
    const owner = startOwner(machines[0], 'sh', ['-c', 'echo $(setsid sleep 100 >&2 & echo $!); sleep 100']);
    await until(() => owner.output);
    owner.kill('SIGKILL');
    await expect.poll(() => living(pidsIn(owner.output)), { timeout: 10_000 }).toEqual([]);
  });

  test('catches a process that keeps moving to a new id', async () => {
    const log = join(temporaryDirectory(), 'log');
    await run('sh', [fixture('keeps-moving.sh'), log, '0']).exited;
    const written = readFileSync(log, 'utf8');
    await sleep(200);
    expect(readFileSync(log, 'utf8')).toBe(written);
    expect(pidsIn(written).at(-1)).toBeLessThan(5000);
  });

  test('that is itself killed fails the call, and its family is ended', async () => {
    const call = sh('sleep 100 & echo $$ $!; kill -KILL $PPID; wait');
    await expect(call.exited).rejects.toMatchObject({ code: 'PROCESS_LOST' });
    expect(living(pidsIn(call.stdout))).toEqual([]);
  });
});

describe('tracking', () => {
  const { run } = useMachine(machines.at(-1));

  test('a daemon that got away with stdout does not hang the call', async () => {
    const call = run(process.execPath, [fixture('new-session.js'), 'leave']);
    onTestFinished(() => living(pidsIn(call.stdout)).forEach((pid) => process.kill(pid)));
    expect(await call.exited).toEqual({ exitCode: 0, signal: null });
  });

  const row = (pid, parent, leader, started = 'early') => ({ pid, parent, leader, started, zombie: false });

  test('an orphan stays known, and leads to its children', () => {
    const tree = ProcessTree.of(10);
    tree.refresh([row(10, 1, 10), row(11, 10, 11), row(20, 1, 20)]);
    expect(tree.refresh([row(11, 1, 11), row(12, 11, 12), row(20, 1, 20)])).toEqual([11, 12]);
  });

  test('a reused id is a stranger, and so are its children', () => {
    const strangers = [row(10, 1, 10, 'late'), row(11, 10, 10, 'late')];
    const [seen, reaped] = [ProcessTree.of(10), ProcessTree.of(10)];
    seen.refresh([row(10, 1, 10)]);
    reaped.noteReaped(10);
    expect([seen.refresh(strangers), reaped.refresh(strangers)]).toEqual([[], []]);
  });
});
