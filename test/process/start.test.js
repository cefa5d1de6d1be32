import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ancestorPids } from '../../src/process/ancestry.ts';
import { findProgram } from '../../src/process/which.ts';
import { machines, temporaryDirectory, useMachine } from './helpers.js';

const onLinux = process.platform === 'linux';
const huge = 'x'.repeat(3_000_000);

function directoryWith(name, text, mode = 0o755) {
  const path = temporaryDirectory();
  writeFileSync(join(path, name), text, { mode });
  return path;
}

describe.each(machines)('with $name', (machine) => {
  const { run, sh } = useMachine(machine);

  test('odd paths and arguments arrive as they are', async () => {
    const cwd = directoryWith('my tööl', `#!/bin/sh\npwd; printf '[%s]' "$@"`);
    const args = ['', '-e', '--', 'a b', '$(id) `id` "\'', 'two\nlines', '石'];
    const call = run('my tööl', args, { cwd, env: { PATH: cwd } });
    await call.exited;
    expect(call.stdout).toBe(`${cwd}\n${args.map((arg) => `[${arg}]`).join('')}`);
  });

  test.each([{}, { A: 'b=c', EMPTY: '', 'odd.name': '石', LC_ALL: 'xx_XX', PERL5OPT: '-Mmissing' }])(
    'the environment is exactly %j',
    async (env) => {
      const call = run('/usr/bin/env', [], { env: { ...env, UNSET: undefined } });
      await call.exited;
      const expected = Object.entries(env).map((pair) => pair.join('='));
      expect(call.stdout.split('\n').filter(Boolean).sort()).toEqual(expected.sort());
      expect(call.stderr).toBe('');
    },
  );

  test.runIf(onLinux)('open files, signals and privileges are those of a plain child', async () => {
    const script = 'ls /proc/self/fd; exec grep -E "^(Sig(Ign|Blk)|NoNewPrivs|Uid|CapEff|Umask)" /proc/self/status';
    const call = sh(script);
    await call.exited;
    expect(call.stdout).toBe(execFileSync('sh', ['-c', script], { encoding: 'utf8' }));
  });

  test.runIf(onLinux)('it leads its own group, outside our session and with no terminal', async () => {
    const call = sh(`ps -o pid=,pgid=,sid=,tty= -p $$; ps -o sid= -p ${process.pid}`);
    await call.exited;
    const [pid, group, session, terminal, ourSession] = call.stdout.trim().split(/\s+/);
    expect([group, terminal]).toEqual([pid, '?']);
    expect(session).not.toBe(ourSession);
  });

  test('an aborted signal starts nothing', async () => {
    const cwd = temporaryDirectory();
    await expect(sh('touch ran', { cwd, signal: AbortSignal.abort('no') }).exited).rejects.toBe('no');
    expect(existsSync(join(cwd, 'ran'))).toBe(false);
  });

  test.each([
    ['COMMAND_NOT_FOUND', '"no-such-tool": it was not found', () => run('no-such-tool', [], { stdin: huge })],
    ['COMMAND_NOT_FOUND', '"": it was not found', () => run('')],
    ['COMMAND_NOT_FOUND', '"echo a; true": it was not found', () => run('echo a; true')],
    ['CWD_NOT_FOUND', 'there is no directory /no/such', () => sh('true', { cwd: '/no/such' })],
    ['CWD_NOT_FOUND', 'there is no directory', () => sh('true', { cwd: process.execPath })],
    ['COMMAND_NOT_EXECUTABLE', 'not an executable', () => run('./a', [], { cwd: directoryWith('a', '', 0o644) })],
    ['COMMAND_NOT_EXECUTABLE', 'interpreter', () => run('./a', [], { cwd: directoryWith('a', '#!/bin/sh\r\n') })],
    ['INVALID_ARGUMENT', 'argument 2 holds a NUL', () => run('echo', ['a', 'b\0'])],
    ['INVALID_ARGUMENT', 'the variable "A" holds a NUL', () => sh('true', { env: { A: 'a\0B=b' } })],
    ['ARGUMENTS_TOO_LONG', 'larger than the system allows', () => run('echo', [huge])],
    ['ARGUMENTS_TOO_LONG', 'larger than the system allows', () => sh('true', { env: { A: huge } })],
  ])('%s: %s', async (code, message, call) => {
    await expect(call().exited).rejects.toMatchObject({
      code,
      message: expect.stringContaining(message),
      hint: expect.any(String),
    });
  });
});

test('findProgram searches the given PATH alone, for executable files', () => {
  const [plain, executable] = [directoryWith('tool', '', 0o644), directoryWith('tool', '')];
  expect(findProgram('tool', { PATH: `${plain}:${executable}` })).toBe(join(executable, 'tool'));
  expect(findProgram('sh', { PATH: plain })).toBeUndefined();
});

test('ancestorPids lists parents, nearest first', () => {
  const grandparent = Number(execFileSync('ps', ['-o', 'ppid=', '-p', `${process.ppid}`]));
  expect(ancestorPids().slice(0, 2)).toEqual([process.ppid, grandparent]);
});
