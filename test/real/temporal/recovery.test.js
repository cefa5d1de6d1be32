import { expect, test, vi } from 'vitest';
import { awaiting } from '../../executors/support.js';
import { range } from '../../support/harness.js';
import { isAlive, until } from '../../support/project.js';
import { createCluster, useServer } from './cluster.js';

const server = useServer();

test('200 steps survive the death of a worker, the coordinator and the server, with nothing lost or landed twice', async () => {
  const cluster = createCluster(
    server,
    `const work = (n) => {
       const begin = \`echo \${n} $WORKER $$ >> $SHARED/begun\`;
       const edit = \`mkdir -p out; echo \${n} >> out/\${n}\`;
       if (n === 60) return agent('x'.repeat(5e6) + '«return turn.prompt.length > 5e6 ? 60 : 0»').then(Number);
       if (n % 50 === 25) return worktree('w' + n, () => sh(edit)).then((change) => land(change, { check: () => sh('test -e out/' + n) })).then(() => n);
       const held = n % 50 === 5 && n < 150 ? \`\${edit}; until test -e $SHARED/go\${n}; do sleep 0.05; done\` : 'true';
       const shared = n % 10 === 1 ? \`perl -pi -e 's/^line \${n}$/$& done/' list\` : 'true';
       return sh(\`\${begin}; \${held}; \${n % 5 === 2 ? edit : shared}; echo \${n}\`).then(({ stdout }) => Number(stdout));
     };
     const all = [];
     for (let from = 0; from < 200; from += 50) all.push(...(await pipeline(Array.from({ length: 50 }, (_, n) => from + n), work)));
     return all;`,
    {
      files: {
        list: range(200)
          .map((n) => `line ${n}\n`)
          .join(''),
      },
    },
  );
  const args = ['--concurrency', '4'];
  const workers = Object.fromEntries(
    await Promise.all(['a', 'b', 'c'].map(async (name) => [name, await cluster.startWorker(name, { args })])),
  );
  const starts = (n) =>
    cluster
      .lines(cluster.shared('begun'))
      .map((line) => line.split(' '))
      .filter(([id]) => id === `${n}`);
  const begun = (n) => vi.waitUntil(() => starts(n)[0], { timeout: 150_000 });
  const release = (n) => cluster.write(cluster.shared(`go${n}`), '');
  const first = cluster.start('run', 'flow.mjs', '--id', 'r', '--concurrency', '12');

  const [, victim, pid] = await begun(5);
  workers[victim].kill('SIGKILL');
  await until(() => !isAlive(pid));
  release(5);
  await until(() => starts(5).length === 2);

  const [, , finishing] = await begun(55);
  first.kill('SIGKILL');
  await first.done;
  release(55);
  await until(() => !isAlive(finishing));
  const second = cluster.start('resume', 'r', '--json');

  await begun(105);
  await server.kill();
  await until(() => second.output.stderr.includes('does not answer'));
  release(105);
  await server.start();

  expect((await second.done).json).toMatchObject({ status: 'succeeded', output: range(200) });
  expect(range(50).filter((n) => starts(50 + n).length > 1)).toEqual([]);
  const edited = range(200).filter((n) => n % 5 === 2 || n % 50 === 25 || [5, 55, 105].includes(n));
  expect(edited.map((n) => cluster.read(`out/${n}`))).toEqual(edited.map((n) => `${n}\n`));
  expect(cluster.lines('list')).toEqual(range(200).map((n) => `line ${n}${n % 10 === 1 ? ' done' : ''}`));
  expect(cluster.git('log', '--format=', '--name-only', 'main~4..main').split('\n')).toEqual(
    [175, 125, 75, 25].map((n) => `out/${n}`),
  );
  expect([cluster.git('rev-list', '--count', 'main'), cluster.remoteRefs()]).toEqual(['5', '']);
}, 300_000);

test("a frozen worker's late result is refused, and a dead worker's `once` step goes to reconciliation", async () => {
  const cluster = createCluster(
    server,
    `const slow = (name, options) => sh(\`echo $WORKER >> $SHARED/\${name}; ${awaiting('go')}; echo $WORKER >> \${name}\`, options);
     await Promise.all([slow('edit'), slow('deploy', { once: true, queue: 'deploys', label: 'deploy' })]);`,
  );
  const onDeploys = { args: ['--queue', 'deploys'] };
  const [frozen, killed] = await Promise.all([cluster.startWorker('frozen'), cluster.startWorker('killed', onDeploys)]);
  const running = cluster.start('run', 'flow.mjs', '--id', 'r', '--json');
  await until(() => cluster.exists(cluster.shared('edit')) && cluster.exists(cluster.shared('deploy')));
  // Its open poll would swallow the attempt once more.
  frozen.kill('SIGTERM');
  await until(() => frozen.output.stderr.includes('takes no more'));
  await until(async () => (await cluster.json('logs', 'r')).some(({ ticket }) => ticket?.worker === 'frozen'));
  frozen.kill('SIGSTOP');
  killed.kill('SIGKILL');
  cluster.write(cluster.shared('go'), '');
  await until(() => running.output.stderr.includes('frozen has dropped a step, which waits for a worker'));
  await Promise.all([cluster.startWorker('heir'), cluster.startWorker('spare', onDeploys)]);

  const { json, stderr } = await running.done;
  expect(json).toMatchObject({ status: 'waiting', waits: [{ kind: 'reconcile', label: 'deploy' }] });
  expect(stderr).toContain('heir took a step over from frozen');
  expect(cluster.lines(cluster.shared('deploy'))).toEqual(['killed']);
  frozen.kill('SIGCONT');
  await frozen.done;

  expect(await cluster.json('reconcile', 'r', 'deploy', '--retry', '--wait')).toMatchObject({ status: 'succeeded' });
  expect([cluster.read('edit'), cluster.read('deploy'), cluster.remoteRefs()]).toEqual(['heir\n', 'spare\n', '']);
});

test('a coordinator that dies between applying edits and journaling them repeats nothing, not even a `once` step', async () => {
  const cluster = createCluster(
    server,
    `
     const validate = (value) => (process.env.DIE ? process.kill(process.pid, 'SIGKILL') : { value });
     const schema = { '~standard': { version: 1, vendor: 'test', validate, jsonSchema: { input: () => ({ type: 'integer' }) } } };
     return agent(\`«fs.appendFileSync(env.SHARED + '/calls', 'call'); fs.appendFileSync(cwd + '/notes', 'mine');
       report({ type: 'usage', usage: { inputTokens: 5, outputTokens: 1, costUsd: 1 } }); return 1»\`, { schema, once: true });`,
    { files: { notes: 'old ' } },
  );
  await cluster.startWorker('one');
  expect(await cluster.cairn('run', 'flow.mjs', '--id', 'r', { env: { DIE: '1' } })).toMatchObject({
    signal: 'SIGKILL',
  });
  expect(cluster.read('notes')).toBe('old mine');
  cluster.write('notes', 'old ');

  expect(await cluster.json('resume', 'r')).toMatchObject({ status: 'succeeded', output: 1, usage: { costUsd: 1 } });
  expect([cluster.read('notes'), cluster.read(cluster.shared('calls'))]).toEqual(['old ', 'call']);
});

test('cancelling a run whose coordinator is dead ends its processes and removes its refs', async () => {
  const cluster = createCluster(server, `await sh('touch edit; echo $$ > $SHARED/pid; exec sleep 600');`);
  await cluster.startWorker('one');
  const running = cluster.start('run', 'flow.mjs', '--id', 'r');
  const pid = await until(() => cluster.lines(cluster.shared('pid'))[0]);
  running.kill('SIGKILL');
  await running.done;
  expect(cluster.remoteRefs()).toMatch(/^refs\/cairn\/r-\w+\/sent\/1\/\w+$/);

  expect(await cluster.json('cancel', 'r')).toMatchObject({ status: 'cancelled' });
  expect([isAlive(pid), cluster.remoteRefs()]).toEqual([false, '']);
});

test('an agent that goes on at another worker is told that it was interrupted, and finds its edits', async () => {
  const cluster = createCluster(
    server,
    `return agent(\`«if (heard.includes('interrup' + 'ted')) return [env.WORKER, fs.readFileSync(cwd + '/half')];
       report({ type: 'activity', text: 'at it' }); fs.appendFileSync(cwd + '/half', 'once');
       fs.writeFileSync(env.SHARED + '/begun', ''); await until('/never')»\`);`,
  );
  const first = await cluster.startWorker('first');
  const running = cluster.start('run', 'flow.mjs', '--id', 'r');
  await until(() => cluster.exists(cluster.shared('begun')));
  for (const child of [running, first]) child.kill('SIGTERM');
  await Promise.all([running.done, first.done, cluster.startWorker('second')]);
  expect(await cluster.json('resume', 'r')).toMatchObject({ status: 'succeeded', output: 'second,once' });
});
