import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, onTestFinished, vi } from 'vitest';
import { canKeep } from '../../src/process/keeper.ts';

export const hasKeeper = canKeep();

/** Each way of holding a family, with the machine that leads to it. */
export const machines = [
  ...(hasKeeper ? [{ name: 'a keeper', platform: 'linux', arch: process.arch }] : []),
  { name: 'tracking', platform: process.platform, arch: 'mips' },
];
export const machinesWithPs = [...machines, { name: 'tracking by ps', platform: 'darwin', arch: 'mips' }];

export const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
export const pidsIn = (text) => text.match(/\d+/g)?.map(Number) ?? [];
export const until = (check) => vi.waitUntil(check, { timeout: 20_000, interval: 10 });

export function living(pids) {
  const { stdout } = spawnSync('ps', ['-o', 'pid=', '-o', 'stat=', '-p', pids.join(',')], { encoding: 'utf8' });
  return pidsIn(stdout.replaceAll(/.*Z.*/g, ''));
}

export function temporaryDirectory() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'cairn prozeß ')));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

/** Loads the process layer afresh as that machine, for the tests of one suite. */
export function useMachine({ platform, arch }) {
  const real = { platform: process.platform, arch: process.arch };
  const become = (machine) => {
    for (const [name, value] of Object.entries(machine)) Object.defineProperty(process, name, { value });
  };
  let layer;
  beforeAll(async () => {
    become({ platform, arch });
    vi.resetModules();
    layer = await import('../../src/process/run.ts');
  });
  afterAll(() => become(real));

  const launch = (how, command, args = [], options = {}) => {
    const controller = new AbortController();
    onTestFinished(() => controller.abort());
    const call = { stdout: '', stderr: '', abort: (reason) => controller.abort(reason) };
    const started = layer[how]({
      command,
      args,
      cwd: tmpdir(),
      env: { PATH: process.env.PATH },
      signal: controller.signal,
      onStdout: (text) => (call.stdout += text),
      onStderr: (text) => (call.stderr += text),
      ...options,
    });
    return Object.assign(call, how === 'runProcess' ? { exited: started } : started);
  };
  return {
    run: (...given) => launch('runProcess', ...given),
    start: (...given) => launch('startProcess', ...given),
    sh: (script, options) => launch('runProcess', 'sh', ['-c', script], options),
  };
}
