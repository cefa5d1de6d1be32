import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandLineOf } from '../../agents/play.js';
import { isAlive } from '../../support/project.js';
import { createCluster, useServer } from './cluster.js';

const server = useServer();

test('a worker keeps an agent warm until it stops, unless the run says not to', async () => {
  const cluster = createCluster(
    server,
    `const ask = (text) => agent(text, { using: 'copilot' }); return [await ask('a'), await ask('b')];`,
  );
  const script = `#!/bin/sh\nexec ${commandLineOf('copilot-server.mjs')} "$@"`;
  cluster.write(join(cluster.bin, 'copilot'), script, { mode: 0o755 });
  const worker = await cluster.startWorker('one');

  const [first, second] = (await cluster.json('run', 'flow.mjs')).output;
  expect([second, isAlive(first)]).toEqual([first, true]);
  cluster.write('cairn.config.json', { ...JSON.parse(cluster.read('cairn.config.json')), warm: false });
  cluster.git('commit', '--quiet', '--all', '--message', 'Keep none warm');
  expect((await cluster.json('run', 'flow.mjs')).output).toEqual(['alone', 'alone']);
  worker.kill('SIGTERM');
  await worker.done;
  expect(isAlive(first)).toBe(false);
});
