import { getEventListeners } from 'node:events';
import { describe, expect, test } from 'vitest';
import { living, machines, pidsIn, until, useMachine } from './helpers.js';

const success = { exitCode: 0, signal: null };
const large = 'é🪨x'.repeat(750_000);

describe.each(machines)('with $name', (machine) => {
  const { run, sh, start } = useMachine(machine);

  test('gives both outputs and the exit code', async () => {
    const call = sh('echo out; echo err >&2; exit 143');
    expect(await call.exited).toEqual({ exitCode: 143, signal: null });
    expect(call).toMatchObject({ stdout: 'out\n', stderr: 'err\n' });
  });

  test.each(['TERM', 'KILL'])('names SIG%s when a program sends it to its own group', async (name) => {
    expect(await sh(`kill -${name} 0`).exited).toEqual({ exitCode: null, signal: `SIG${name}` });
  });

  test('5 MB pass through whole', async () => {
    const call = run('cat', [], { stdin: large });
    await call.exited;
    expect(call.stdout === large).toBe(true);
  });

  test('a character split across writes is intact', async () => {
    const call = sh(String.raw`printf '\360\237'; sleep 0.1; printf '\252\250'`);
    await call.exited;
    expect(call.stdout).toBe('🪨');
  });

  test.each(['true', 'exec <&-; sleep 0.1', 'head -c 1'])('unread input does not hang `%s`', async (script) => {
    expect(await sh(script, { stdin: large }).exited).toEqual(success);
  });

  test('many short calls on one signal lose nothing and leave no listener', async () => {
    const { signal } = new AbortController();
    const calls = Array.from({ length: 100 }, (_, index) => run('echo', [`${index}`], { signal }));
    await Promise.all(calls.map((call) => call.exited));
    expect(calls.map((call) => call.stdout)).toEqual(calls.map((_, index) => `${index}\n`));
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });

  test('a two-way process answers until it is aborted, and later writes are dropped', async () => {
    const call = start('cat');
    for (const word of ['one', 'two']) {
      call.stdin.write(word);
      await until(() => call.stdout.endsWith(word));
    }
    call.abort('enough');
    await expect(call.exited).rejects.toBe('enough');
    for (const text of [large, large]) await new Promise((resolve) => call.stdin.write(text, resolve));
  });

  test('a listener that throws ends the process and is not called again', async () => {
    const seen = [];
    const onStdout = (text) => {
      seen.push(text);
      throw new Error('disk full');
    };
    await expect(sh('while :; do echo $$; done', { onStdout }).exited).rejects.toThrow('disk full');
    expect(seen).toHaveLength(1);
    expect(living(pidsIn(seen[0]).slice(0, 1))).toEqual([]);
  });

  test('silence ends a process', async () => {
    await expect(sh('echo begun; sleep 100', { silenceMs: 200 }).exited).rejects.toMatchObject({
      code: 'STALLED',
      message: 'sh printed nothing for 0.2 s and was ended',
    });
  });

  test('output on stderr is no silence', async () => {
    const call = sh('for _ in $(seq 15); do echo . >&2; sleep 0.1; done', { silenceMs: 1000 });
    expect(await call.exited).toEqual(success);
  });

  test('a blocked event loop is no silence', async () => {
    const call = start('cat', [], { silenceMs: 1000 });
    call.stdin.write('ready');
    await until(() => call.stdout);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1200);
    await new Promise((resolve) => setTimeout(resolve, 10));
    call.stdin.end();
    expect(await call.exited).toEqual(success);
  });
});
