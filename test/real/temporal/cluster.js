import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll } from 'vitest';
import { flowProject } from '../../executors/support.js';
import { REPOSITORY, until } from '../../support/project.js';

const TEMPORAL = join(REPOSITORY, 'test/real/.conda/bin/temporal');

/** A Temporal server for all tests of a file. It keeps its state on disk, and so can be killed and started again. */
export function useServer() {
  const dir = mkdtempSync(join(tmpdir(), 'cairn-temporal-'));
  const env = { HOME: dir };
  let child;
  const server = {
    dir,
    cli: (...args) => promisify(execFile)(TEMPORAL, [...args, '--address', server.address], { env }),
    async start() {
      const flags = `--headless --ip 127.0.0.1 --port ${server.port} --db-filename state.db --namespace team
        --dynamic-config-value frontend.enableServerVersionCheck=false`;
      child = spawn(TEMPORAL, ['server', 'start-dev', ...flags.split(/\s+/)], { cwd: dir, env, stdio: 'ignore' });
      await until(() => server.cli('operator', 'namespace', 'describe', '--namespace', 'default').catch(() => false));
    },
    async kill() {
      if (child.kill('SIGKILL')) await once(child, 'exit');
    },
  };
  beforeAll(async () => {
    server.port = await freePort();
    server.address = `127.0.0.1:${server.port}`;
    await server.start();
  });
  afterAll(async () => {
    await server.kill();
    rmSync(dir, { recursive: true });
  });
  return server;
}

let clusters = 0;

/** A `flowProject` with a git remote and a queue of its own. Each of its workers has its own home and clone. */
export function createCluster({ address }, body, { config, ...options } = {}) {
  const queue = `queue-${++clusters}`;
  const project = flowProject(body, { ...options, config: { temporal: { address, queue }, ...config } });
  const origin = project.outside('origin.git');
  project.git('clone', '--quiet', '--bare', '.', origin);
  project.git('remote', 'add', 'origin', origin);
  return Object.assign(project, {
    queue,
    origin,
    remoteRefs: () => project.git('-C', origin, 'for-each-ref', '--format=%(refname)', 'refs/cairn'),
    /** All that the remote has ever been sent, whether or not a ref still holds it. */
    remoteObjects: () =>
      execFileSync('git', ['cat-file', '--batch', '--batch-all-objects'], { cwd: origin, encoding: 'latin1' }),
    async startWorker(name, { args = [], env } = {}) {
      const [home, cwd] = ['home', 'clone'].map((folder) => project.outside(`${name}/${folder}`));
      mkdirSync(home, { recursive: true });
      cpSync(join(project.home, '.gitconfig'), join(home, '.gitconfig'));
      project.git('clone', '--quiet', `file://${origin}`, cwd);
      const worker = project.start('worker', '--name', name, ...args, {
        cwd,
        env: { HOME: home, WORKER: name, ...env },
      });
      await until(() => worker.output.stderr.includes('takes up to') || worker.exitCode !== null);
      if (worker.exitCode !== null) throw new Error(worker.output.stderr);
      return Object.assign(worker, { cwd });
    },
  });
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await promisify(probe.close.bind(probe))();
  return port;
}
